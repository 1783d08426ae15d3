"""One claim set against the evidence, and the question most checks ask: does the evidence put something else here?"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from operator import ge
from typing import NamedTuple

from scout_shared.evidence.claims.dates import CLOCK, WEEKDAY
from scout_shared.evidence.claims.index import Index, Sentence
from scout_shared.evidence.claims.statement import Statement, Term, keys_of
from scout_shared.text.grammar import HAVING

NEAREST = 12
MAX_SUPPORTING = 3
MAX_MENTIONS = 30
# What a word counts for when the sentence has it in another clause, or only implies it.
ELSEWHERE = 0.75
LEAST_FIT = 0.65
SHORT_TERMS = 7
PLAIN_TERMS = 12
# A clause this long says something of its own; a shorter one is an aside or an item in a list.
FULL_CLAUSE = 3


@dataclass(frozen=True, slots=True)
class Objection:
    reason: str
    sentence: Sentence | None = None
    contradicts: bool = False


class Mention(NamedTuple):
    """A term of the evidence, and how closely it is attended by each word that attends a term of the claim."""

    term: Term
    sentence: Sentence
    closeness: tuple[float, ...]

    @property
    def fit(self) -> float:
        return sum(self.closeness) / max(len(self.closeness), 1)

    def outdoes(self, other: "Mention") -> bool:
        """Closer to some word of the claim and further from none, or attended by all of them as `other` is not."""
        if self.fit > ELSEWHERE and all(self.closeness) and not all(other.closeness):
            return True
        return self.closeness != other.closeness and all(map(ge, self.closeness, other.closeness))


Test = Callable[[Term, Statement], bool]


@dataclass(frozen=True)
class Case:
    claim: Statement
    index: Index
    is_entry: bool  # a list item, or a statement after a label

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

    def mentions(self, term: Term, test: Test) -> list[Mention]:
        """The counterparts of `term` that pass `test`; first those that stand most as it does in the claim."""
        context = self.context(term)
        found = (
            Mention(other, sentence, _closeness(context, other, sentence))
            for sentence in self.nearest
            for other in sentence.statement.counterparts(term)[:MAX_MENTIONS]
            if test(other, sentence.statement)
        )
        return sorted(islice(found, MAX_MENTIONS), key=lambda mention: -mention.fit)

    def rival(self, term: Term, agrees: Test, differs: Test) -> Mention | None:
        """A term that `differs`, where it fits the claim well and outdoes every one that `agrees`."""
        rivals = self.mentions(term, lambda other, source: differs(other, source) and not agrees(other, source))
        if not rivals or not self.is_close(term, rivals[0]):
            return None
        rival, context = rivals[0], keys_of(self.context(term))
        for ally in self.mentions(term, agrees):
            says_it_too = ally.sentence is not rival.sentence and context <= ally.sentence.keys
            if says_it_too or not rival.outdoes(ally):
                return None
        return rival

    def is_close(self, term: Term, mention: Mention) -> bool:
        """A longer claim draws on several sentences, so there only a whole clause repeated will do."""
        if len(self.claim.terms) <= SHORT_TERMS:
            return mention.fit >= LEAST_FIT
        repeated = all(mention.closeness) and len(mention.closeness) >= FULL_CLAUSE and mention.fit > ELSEWHERE
        return repeated or (mention.fit >= LEAST_FIT and self.restates(mention.sentence, term))

    def context(self, term: Term) -> list[Term]:
        """The rest of the term's clause, or of the claim if that is too little to go by."""
        rest = [other for other in self.claim.terms if other is not term and other.word not in HAVING]
        clause = [other for other in rest if other.clause == term.clause]
        return clause if len(clause) > 1 else rest

    @cached_property
    def verbatim(self) -> Sentence | None:
        """The sentence of the evidence that the claim repeats whole, if there is one."""
        claim = self.claim.text.rstrip(". ").casefold()
        return next((found for found in self.nearest if found.reading.rstrip(". ").casefold() == claim), None)

    def restates(self, sentence: Sentence, apart_from: Term) -> bool:
        """Whether the claim is so plainly this sentence again that a difference in grammar is one in meaning."""
        rest = keys_of(term for term in self.claim.terms if term.word not in HAVING) - {apart_from.key}
        clauses = sum(len(terms) >= FULL_CLAUSE for terms in self.claim.clauses.values())
        reworded = 1 if clauses == 1 and len(rest) > FULL_CLAUSE else 0
        is_short = len(self.claim.terms) <= PLAIN_TERMS and len(sentence.statement.terms) <= 2 * PLAIN_TERMS
        return is_short and clauses <= 2 and len(rest - sentence.scope) <= reworded


def same_as(term: Term) -> Test:
    return lambda other, _: other.key == term.key


def _closeness(context: list[Term], term: Term, sentence: Sentence) -> tuple[float, ...]:
    clause = sentence.statement.clause(term.clause)
    # A clause of figures alone ("In 2019, ...", the last of a list) belongs to the whole sentence.
    # A weekday with its hours, though, says something of its own.
    units = {near.quantity.unit for near in clause if near.quantity}
    is_bare = all(near is term or near.quantity for near in clause) and not {WEEKDAY, CLOCK} <= units
    close = sentence.keys if is_bare else keys_of(near for near in clause if near is not term)
    if not any(near.is_verb for near in clause):  # "the pier was built in 1902 and the light in 1911"
        close |= keys_of(near for near in sentence.statement.terms[: term.place] if near.is_verb)
    return tuple(1 if word.key in close else ELSEWHERE if word.key in sentence.scope else 0 for word in context)
