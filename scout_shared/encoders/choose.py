"""Picks where the encoders run."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from scout_shared.deadline import Deadline
from scout_shared.encoders.base import ClaimPair, Encoders, Entailment, Unscored
from scout_shared.encoders.catalog import default_folder
from scout_shared.encoders.local import LocalEncoders
from scout_shared.settings import Settings


@dataclass(frozen=True, slots=True)
class NoEncoders:
    why: Unscored

    async def usable(self, deadline: Deadline) -> list[str]:
        return []

    async def warm(self, deadline: Deadline) -> None:
        pass

    async def rank(
        self, question: str, texts: Sequence[str], deadline: Deadline, *, accurate: bool = False
    ) -> list[float] | Unscored:
        return self.why if texts else []

    async def judge(self, pairs: Sequence[ClaimPair], deadline: Deadline) -> list[Entailment | Unscored]:
        return [self.why] * len(pairs)


def encoders_folder(settings: Settings) -> Path:
    return settings.encoders if isinstance(settings.encoders, Path) else default_folder()


def open_encoders(settings: Settings) -> Encoders:
    if settings.encoders == "off":
        return NoEncoders(Unscored("off", "The encoders are turned off. Unset SCOUT_ENCODERS to use them."))
    if settings.encoders_function:
        from scout_shared.encoders.remote import RemoteEncoders  # loads botocore

        return RemoteEncoders(settings.encoders_function)
    if settings.encoders is None and "AWS_LAMBDA_FUNCTION_NAME" in os.environ:
        return NoEncoders(Unscored("off", "This deployment has no encoders. `scout deploy Encoders=true` adds them."))
    if not find_spec("onnxruntime"):
        return NoEncoders(Unscored("missing", "The encoders need onnxruntime, which is not installed."))
    return LocalEncoders(encoders_folder(settings))
