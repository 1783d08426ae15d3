"""Scores by invoking the encoders' function on Lambda, and defines the messages to and from it."""

import asyncio
import json
from bisect import bisect
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

from botocore.exceptions import BotoCoreError, ClientError
from pydantic import BaseModel, ConfigDict, Field

from scout_shared.aws_clients import aws_client, error_code
from scout_shared.deadline import CALL_SECONDS, Deadline
from scout_shared.encoders.base import ClaimPair, Entailment, Unscored, clipped, late
from scout_shared.encoders.catalog import CLAIM_MODEL, ranker
from scout_shared.threads import Threads

MAX_TEXT_BYTES = 5_900_000  # Lambda takes 6 MB, which is more than a model can read in one call

_RETURN_SECONDS = 0.15  # for the invocation and its reply
_STATUS_SECONDS = 5
_INVOCATIONS = Threads("encoder-call", 16)


class ScoreRequest(BaseModel):
    version: Literal[1] = 1
    task: Literal["usable", "warm", "rank", "judge"]
    seconds: float = Field(CALL_SECONDS, ge=0)
    accurate: bool = False
    question: str = ""
    texts: list[str] = []
    pairs: list[tuple[str, str]] = []


class ScoreReply(BaseModel):
    """The field for the request's task, or why nothing was scored."""

    model_config = ConfigDict(extra="forbid")

    version: Literal[1] = 1
    unscored: Unscored | None = None
    usable: list[str] = []
    scores: list[float] = []
    judged: list[Entailment | Unscored] = []


class RemoteEncoders:
    def __init__(self, function: str) -> None:
        self._function = function
        self._is_warmed = False

    async def usable(self, deadline: Deadline) -> list[str]:
        reply = await self._call(ScoreRequest(task="usable"), deadline.within(_STATUS_SECONDS))
        return [] if isinstance(reply, Unscored) else reply.usable

    async def warm(self, deadline: Deadline) -> None:
        """Only once, since each invocation is paid for, and later calls keep the function warm."""
        if not self._is_warmed:
            self._is_warmed = True
            await self._call(ScoreRequest(task="warm"), deadline)

    async def rank(
        self, question: str, texts: Sequence[str], deadline: Deadline, *, accurate: bool = False
    ) -> list[float] | Unscored:
        if not texts:
            return []
        sent = [clipped(text) for text in texts]
        if deadline.remaining <= _RETURN_SECONDS or _how_many_fit(sent) < len(sent):
            return late(ranker(accurate))
        request = ScoreRequest(task="rank", accurate=accurate, question=clipped(question), texts=sent)
        reply = await self._call(request, deadline)
        return reply if isinstance(reply, Unscored) else reply.scores

    async def judge(self, pairs: Sequence[ClaimPair], deadline: Deadline) -> list[Entailment | Unscored]:
        judged: list[Entailment | Unscored] = []
        if pairs and deadline.remaining > _RETURN_SECONDS:
            sent = [(clipped(premise), clipped(claim)) for premise, claim in pairs]
            reply = await self._call(ScoreRequest(task="judge", pairs=sent[: _how_many_fit(sent)]), deadline)
            judged = [reply] * len(pairs) if isinstance(reply, Unscored) else reply.judged
        return judged + [late(CLAIM_MODEL)] * (len(pairs) - len(judged))

    async def _call(self, request: ScoreRequest, deadline: Deadline) -> ScoreReply | Unscored:
        try:
            async with asyncio.timeout(deadline.remaining):
                return await _INVOCATIONS.run(self._invoke, request, deadline.less(_RETURN_SECONDS))
        except TimeoutError:  # once it has started, the function keeps to the deadline itself
            return Unscored("cold", "The encoders' function was still starting. Try again in a moment.")

    def _invoke(self, request: ScoreRequest, deadline: Deadline) -> ScoreReply | Unscored:
        try:
            client = self._client
            payload = request.model_copy(update={"seconds": deadline.remaining}).model_dump_json()
            response = client.invoke(FunctionName=self._function, Payload=payload)
            reply = ScoreReply.model_validate_json(response["Payload"].read())
        except (ClientError, BotoCoreError) as error:
            cause = error_code(error)
            advice = (
                "Try later" if cause == "TooManyRequestsException" else "Check SCOUT_ENCODERS_FUNCTION and the role"
            )
            return Unscored("failed", f"The encoders' function was not reached ({cause}). {advice}.")
        except ValueError:  # Lambda's report of a crash is no ScoreReply either
            return Unscored("failed", "The encoders' function crashed, or is from another release. See its log.")
        return reply.unscored or reply

    @cached_property
    def _client(self) -> Any:
        return aws_client("lambda", read_seconds=CALL_SECONDS + 1)


def _how_many_fit(items: Sequence[str | tuple[str, str]]) -> int:
    sizes = (len(json.dumps(item, ensure_ascii=False).encode()) + 1 for item in items)
    return bisect(list(accumulate(sizes)), MAX_TEXT_BYTES)
