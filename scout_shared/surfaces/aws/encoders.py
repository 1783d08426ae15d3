"""The encoders' function. An instance copies a model from S3 when it is first asked for it, and keeps it loaded."""

import asyncio
import logging
import os
import tempfile
from pathlib import Path
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from scout_shared.aws_clients import aws_client, error_code
from scout_shared.deadline import Deadline
from scout_shared.encoders.base import ClaimPair, Unscored, cold
from scout_shared.encoders.bucket import ModelBucket
from scout_shared.encoders.catalog import CLAIM_MODEL, RANKERS, EncoderModel, ranker
from scout_shared.encoders.local import LocalEncoders
from scout_shared.encoders.remote import ScoreReply, ScoreRequest
from scout_shared.surfaces.aws import end_cold_start

logger = logging.getLogger(__name__)


class EncodersFunction:
    def __init__(self) -> None:
        self._runner = asyncio.Runner()
        self._folder = Path(tempfile.gettempdir(), "encoders")
        self._bucket = ModelBucket(aws_client("s3"), os.environ["SCOUT_ENCODERS_BUCKET"])
        self._encoders = LocalEncoders(self._folder)
        end_cold_start()

    def __call__(self, event: Any, context: Any) -> dict[str, Any]:
        request = ScoreRequest.model_validate(event)
        own = Deadline.after(context.get_remaining_time_in_millis() / 1000).less(1)
        try:
            reply = self._runner.run(self._answer(request, own))
        except (BotoCoreError, ClientError) as error:
            logger.error("The models' bucket cannot be read: %s", error)
            message = f"The encoders could not be read from S3 ({error_code(error)}). Try again."
            reply = ScoreReply(unscored=Unscored("failed", message))
        return reply.model_dump()

    async def _answer(self, request: ScoreRequest, own: Deadline) -> ScoreReply:
        deadline = own.within(request.seconds)
        if request.task == "usable":
            return ScoreReply(usable=[model.name for model in self._bucket.models()])
        if request.task == "warm":
            for each in RANKERS:
                await self._prepare(each, own)
            return ScoreReply()
        model = CLAIM_MODEL if request.task == "judge" else ranker(request.accurate)
        if unscored := await self._prepare(model, own) or (cold(model) if deadline.expired else None):
            return ScoreReply(unscored=unscored)
        if request.task == "judge":
            pairs = [ClaimPair(*pair) for pair in request.pairs]
            return ScoreReply(judged=await self._encoders.judge(pairs, deadline))
        scores = await self._encoders.rank(request.question, request.texts, deadline, accurate=request.accurate)
        if isinstance(scores, Unscored):
            return ScoreReply(unscored=scores)
        return ScoreReply(scores=scores)

    async def _prepare(self, model: EncoderModel, own: Deadline) -> Unscored | None:
        """Goes on past the caller's deadline: Lambda freezes after the reply, and the next call would be cold too."""
        if not model.is_in(self._folder):
            if model not in self._bucket.models():
                return Unscored("missing", f"The {model.role} is not in the stack's bucket. Run `scout deploy` again.")
            self._bucket.download(model, self._folder)
        loaded = await self._encoders.load(model, own)
        return loaded if isinstance(loaded, Unscored) else None
