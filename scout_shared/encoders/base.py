"""What the rest of Scout may ask of the encoders. No method raises, or returns later than its deadline.

    scores = await encoders.rank("default port", passages, deadline)
    if isinstance(scores, Unscored):
        ...  # go on without them, and pass on scores.message

A model reads 512 tokens of a pair, and drops the end of the longer text. A pair's score does not depend on the other
pairs in the call.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, Self

from scout_shared.deadline import Deadline
from scout_shared.encoders.catalog import EncoderModel

MAX_TEXT_CHARS = 4000  # more than 512 tokens of prose, so cutting here first only saves work


@dataclass(frozen=True, slots=True)
class Unscored:
    """Why a model gave no score."""

    reason: Literal["off", "missing", "cold", "late", "language", "failed"]
    message: str  # whole sentences that say why, and what to do


FOREIGN = Unscored("language", "The text is not in English, the only language that the encoders know.")


def cold(model: EncoderModel) -> Unscored:
    return Unscored("cold", f"The {model.role} was still loading. Try again in a moment.")


def late(model: EncoderModel) -> Unscored:
    return Unscored("late", f"The {model.role} ran out of time. Try again, or send less at once.")


class ClaimPair(NamedTuple):
    premise: str
    claim: str


@dataclass(frozen=True, slots=True)
class Entailment:
    """Probabilities that sum to 1."""

    entailment: float
    neutral: float
    contradiction: float

    @classmethod
    def from_logits(cls, logits: Sequence[float]) -> Self:
        weights = [math.exp(logit - max(logits)) for logit in logits]
        return cls(*(weight / sum(weights) for weight in weights))


class RankingEncoder(Protocol):
    async def rank(
        self, question: str, texts: Sequence[str], deadline: Deadline, *, accurate: bool = False
    ) -> list[float] | Unscored:
        """A logit for each text, from about -11 (unrelated) to 11 (answers the question), or none at all.

        The accurate model is about ten times slower than the fast one, and either may be missing.
        """

    async def warm(self, deadline: Deadline) -> None:
        """Loads both models. Run it while waiting for the texts, so that a first `rank` does not wait again."""


class EntailmentEncoder(Protocol):
    async def judge(self, pairs: Sequence[ClaimPair], deadline: Deadline) -> list[Entailment | Unscored]:
        """An outcome for each pair. They are started in order, so put first those that matter most."""


class Encoders(RankingEncoder, EntailmentEncoder, Protocol):
    async def usable(self, deadline: Deadline) -> list[str]:
        """The names of the models that can be run."""


def clipped(text: str) -> str:
    """The part of a text that a model may read, without lone surrogates, which no tokenizer takes."""
    return text[:MAX_TEXT_CHARS].encode(errors="replace").decode()
