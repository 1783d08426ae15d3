"""One claim set against the evidence, and the question most checks ask: does the evidence put something else here?"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from scout_shared.evidence.claims.index import Index, Sentence
from scout_shared.evidence.claims.statement import Statement, Term

NEAREST = 12
MAX_SUPPORTING = 3

# What a word of the claim is worth when it stands in another clause than the word in question, on either side.
FAR_IN_CLAIM = 0.3
FAR_IN_SOURCE = 0.75
SAME_NEIGHBOUR = 0.12
MARGIN = 0.1


@dataclass(frozen=True, slots=True)
class Objection:
    reason: str
    sentence: Sentence | None = None
    contradicts: bool = False


class Mention(NamedTuple):
    """A term of the evidence, and how like the claim its surroundings are: about 1 for the same words."""

    term: Term
    sentence: Sentence
    fit: float


Test = Callable[[Term, Statement], bool]


@dataclass(frozen=True)
class Case:
    claim: Statement
    index: Index

    @cached_property
    def nearest(self) -> list[Sentence]:
        return self.index.nearest(self.claim.keys, NEAREST)

    @cached_property
    def supporting(self) -> list[Sentence]:
        """The few sentences that between them hold most of the claim, the nearest first."""
        chosen = self.nearest[:1]
        left = self.claim.keys.difference(*(sentence.keys for sentence in chosen))
        while chosen and len(chosen) < MAX_SUPPORTING:
            best = max(self.nearest, key=lambda sentence: len(left & sentence.keys))
            if not left & best.keys:
                break
            chosen.append(best)
            left -= best.keys
        return chosen

    def best(self, term: Term, test: Test) -> Mention | None:
        """Of the evidence's terms that pass `test`, the one that stands most as `term` does in the claim."""
        return max(self._mentions(term, test), key=lambda mention: mention.fit, default=None)

    def rival(self, term: Term, agrees: Test, differs: Test, least_fit: float) -> Mention | None:
        """A term that `differs`, where it fits the claim well and clearly better than any that `agrees`."""
        rival = self.best(term, lambda other, source: differs(other, source) and not agrees(other, source))
        if rival is None or rival.fit < least_fit:
            return None
        ally = self.best(term, agrees)
        return rival if ally is None or rival.fit > ally.fit + MARGIN else None

    def _mentions(self, term: Term, test: Test) -> Iterator[Mention]:
        for sentence in self.nearest:
            for other in sentence.statement.terms:
                if test(other, sentence.statement):
                    yield Mention(other, sentence, self._fit(term, other, sentence))

    def _fit(self, term: Term, other: Term, sentence: Sentence) -> float:
        source = sentence.statement
        close = {near.key for near in source.clause(other.clause) if near is not other}
        found = total = 0.0
        for context in self.claim.terms:
            if context is not term:
                weight = 1.0 if context.clause == term.clause else FAR_IN_CLAIM
                total += weight
                if context.key in close or (context.clause != term.clause and context.key in source.keys):
                    found += weight
                elif context.key in source.keys or context.key in sentence.topic:
                    found += weight * FAR_IN_SOURCE
        neighbours = sum(self.shares_neighbour(term, other, source, step) for step in (-1, 1))
        return found / max(total, 1) * (1 + SAME_NEIGHBOUR * neighbours)

    def shares_neighbour(self, term: Term, other: Term, source: Statement, step: int) -> bool:
        """Whether the same word comes just before (-1) or after (1) both terms, joined by the same preposition."""
        ours, theirs = self.claim.beside(term, step), source.beside(other, step)
        if ours is None or theirs is None or ours.key != theirs.key:
            return False
        return ours.preposition == theirs.preposition if step > 0 else term.preposition == other.preposition


def same_as(term: Term) -> Test:
    return lambda other, _: other.key == term.key
