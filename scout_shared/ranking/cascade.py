"""Reranks texts with the fast encoder, and the best few again with the accurate one.

A budget is turned into a number of texts by their length, not by a clock, so a busy machine gives the same order.
"""

import asyncio
import math
import re
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from scout_shared.attempts import Attempt
from scout_shared.deadline import Deadline
from scout_shared.encoders.base import RankingEncoder, Unscored
from scout_shared.text.markup import plain
from scout_shared.text.words import key_words, stems

# A score is a log-odds. The place counts as well as the logit, since logits crowd together at both ends of their range.
LOGIT = 0.1
PLACE = -0.5  # times the log of a text's place in the fast encoder's order
CORRECTION = 0.25  # times what the accurate encoder adds to the fast one's logit
UNRELATED = -11.5  # the logit of a text that has nothing to do with the question
# Relevance is a logistic curve of the logit, flattened because the models are overconfident.
EVEN_LOGIT, LOGIT_SCALE = 2.0, 3.0

MAX_TEXT_CHARS = 700
MAX_LABEL_CHARS = 80
MAX_SECONDS = 5.0  # for a machine that is overloaded, or still loading a model
RESERVED_SECONDS = 0.5  # to finish by words alone

_NUMBERING = re.compile(r"\A[\d.]+ ")


class Budget(NamedTuple):
    """Milliseconds of CPU for each encoder, on the machine that benchmarks/passages.py was run on."""

    fast: float
    accurate: float = 0


class _Cost(NamedTuple):
    pair: float
    character: float


_FAST_COST = _Cost(0.6, 0.0042)
_ACCURATE_COST = _Cost(2.5, 0.07)


class Pair(NamedTuple):
    question: str  # of several wordings, the one whose words the text matches best
    text: str
    prior: float = 0.0  # its log-odds by words


class Verdict(NamedTuple):
    gain: float  # to add to the prior
    logit: float | None = None  # None if the budget did not reach it
    is_accurate: bool = False


class Reranker:
    """The encoders, and the time that one call has for them."""

    def __init__(self, encoder: RankingEncoder, deadline: Deadline) -> None:
        self._encoder = encoder
        self._deadline = deadline.less(RESERVED_SECONDS)
        self.fault: Attempt | None = None  # set when another try might rank better

    async def warm(self) -> None:
        await self._encoder.warm(self._deadline.within(MAX_SECONDS))

    async def rerank(self, pairs: Sequence[Pair], budget: Budget) -> list[Verdict] | None:
        """A verdict on each pair, or None if the fast encoder cannot score them, as outside English."""
        by_prior = sorted(range(len(pairs)), key=lambda number: -pairs[number].prior)
        if not (fast := await self._logits(pairs, _affordable(pairs, by_prior, _FAST_COST, budget.fast), False)):
            return None
        verdicts = [Verdict(_gain(UNRELATED, len(fast) + 1))] * len(pairs)
        ordered = sorted(fast.values(), reverse=True)
        for number, logit in fast.items():
            verdicts[number] = Verdict(_gain(logit, ordered.index(logit) + 1), logit)

        best = sorted(fast, key=lambda number: -pairs[number].prior - verdicts[number].gain)
        if accurate := await self._logits(pairs, _affordable(pairs, best, _ACCURATE_COST, budget.accurate), True):
            # Without the mean, a stricter model would push the texts that it read below those that it did not.
            mean = fmean(logit - fast[number] for number, logit in accurate.items())
            for number, logit in accurate.items():
                verdicts[number] = Verdict(
                    verdicts[number].gain + CORRECTION * (logit - fast[number] - mean), logit, True
                )
        return verdicts

    async def _logits(self, pairs: Sequence[Pair], numbers: list[int], accurate: bool) -> dict[int, float]:
        groups: dict[str, list[int]] = {}
        for number in numbers:
            groups.setdefault(pairs[number].question, []).append(number)
        deadline = self._deadline.within(MAX_SECONDS)
        outcomes = await asyncio.gather(
            *(
                self._encoder.rank(question, [pairs[each].text for each in group], deadline, accurate=accurate)
                for question, group in groups.items()
            )
        )
        logits: dict[int, float] = {}
        for group, outcome in zip(groups.values(), outcomes, strict=True):
            if isinstance(outcome, Unscored):
                if outcome.reason in ("cold", "late", "failed"):
                    self.fault = Attempt("rerank", "skipped", detail=outcome.message)
                return {}
            logits.update(zip(group, outcome, strict=True))
        return logits


def with_context(markdown: str, title: str, context: Sequence[str] = ()) -> str:
    """A text as an encoder reads it: without markup, after its title and its two nearest labels."""
    title, *labels = (_NUMBERING.sub("", label)[:MAX_LABEL_CHARS] for label in (title, *context))
    lead = " > ".join(filter(None, [title, *[label for label in labels if label != title][-2:]]))
    text = plain(markdown[: 10 * MAX_TEXT_CHARS])[:MAX_TEXT_CHARS]
    return f"{lead}: {text}" if lead else text


def relevance_of(pair: Pair, verdict: Verdict | None = None) -> float:
    """From 0 to 1, and from this pair alone, so that it can be compared between searches."""
    if verdict and verdict.logit is not None:
        return round(1 / (1 + math.exp((EVEN_LOGIT - verdict.logit) / LOGIT_SCALE)), 3)
    keys = key_words(pair.question).keys()
    return round(0.8 * (len(keys & set(stems(pair.text))) / max(1, len(keys))) ** 2, 3)


def _gain(logit: float, place: int) -> float:
    return LOGIT * logit + PLACE * math.log(place)


def _affordable(pairs: Sequence[Pair], numbers: Iterable[int], cost: _Cost, milliseconds: float) -> list[int]:
    chosen = []
    for number in numbers:
        milliseconds -= cost.pair + cost.character * (len(pairs[number].question) + len(pairs[number].text))
        if milliseconds < 0:
            break
        chosen.append(number)
    return chosen
