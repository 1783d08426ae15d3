"""A claim must not be more sweeping, or more certain, than the evidence."""

import re
from collections.abc import Iterator

from scout_shared.evidence.claims.case import SHORT_TERMS, Case, Objection, same_as
from scout_shared.evidence.claims.index import Sentence
from scout_shared.evidence.claims.statement import Statement, Term
from scout_shared.text import grammar
from scout_shared.text.words import word_set

# A word on the left needs one from either side in the evidence.
_SWEEPING = [
    (word_set(claimed), word_set(f"{claimed} {also}"))
    for claimed, also in {
        "always invariably": "whenever constantly",
        "only sole solely exclusively": "just alone single unique one except but",
        "all every everyone everybody everything everywhere": "each any always entire whole both daily weekly per",
        "never": "not no none nor without ever",
        "entirely completely totally fully": "all entire complete total full whole thoroughly",
        "guarantees guaranteed definitely undoubtedly proves proved proven": "guarantee proof prove confirmed certain",
        "most majority": "mostly many largest best mainly",
        "best": "top finest greatest",
        "largest biggest": "greatest",
        "oldest newest highest tallest longest fastest smallest cheapest worst": "most least",
    }.items()
]
_ADVISES = word_set("may can could might optional optionally recommended recommends should")
_REQUIRES = word_set("must required requires mandatory")
_AMONG_THE_TOP = re.compile(r"\b(?:one of|among) the (\w{2,20}est|most|few|first|best)\b")
_CAUSES = word_set("cause causes caused leads lowers reduces raises increases improves prevents protects")
_CORRELATES = word_set("associated association linked link correlated correlates correlation")
_PROMISES = word_set("will does")
_PERMITS = word_set("can sometimes")
_TENTATIVE = grammar.HEDGES | grammar.SOFTENERS


def overclaiming(case: Case) -> Iterator[Objection]:
    said = frozenset[str]().union(*(sentence.statement.words for sentence in _sources(case)))
    for claimed, enough in _SWEEPING:
        if said and said.isdisjoint(enough):
            for word in sorted(claimed & case.claim.words):
                yield Objection(f'the claim says "{word}", and the evidence does not go so far')
    if case.nearest and len(case.claim.keys - case.nearest[0].scope) <= 1:
        yield from _singled_out(case.claim, case.nearest[0])


def _singled_out(claim: Statement, sentence: Sentence) -> Iterator[Objection]:
    """Finds "the first" where the evidence ranks nothing, and "the oldest" where it says "one of the oldest"."""
    ours, theirs = claim.text.lower(), sentence.reading.lower()
    if "the first " in ours and "#1" not in sentence.scope:
        yield Objection('the claim says "the first", and the evidence does not go so far')
    among = _AMONG_THE_TOP.search(theirs)
    if among and f"the {among[1]}" in ours and not _AMONG_THE_TOP.search(ours):
        yield Objection(f'the evidence says only "{among[0]}"', sentence)


def _sources(case: Case) -> list[Sentence]:
    """The sentences that the claim may have come from. A long claim may come from many."""
    if len(case.claim.terms) > SHORT_TERMS and len(case.supporting) > 1:
        return case.nearest
    held = [len(case.claim.keys & sentence.keys) for sentence in case.nearest]
    return case.supporting + [sentence for sentence, count in zip(case.nearest, held, strict=True) if count >= held[0]]


def upgrade(case: Case) -> Iterator[Objection]:
    said = case.nearest[0].statement.words if case.nearest else frozenset()
    for strong, weak in ((_CAUSES, _CORRELATES), (_REQUIRES, _ADVISES), (_PROMISES, _PERMITS)):
        if case.claim.words & strong and said & weak and not said & strong and not case.claim.words & weak:
            yield Objection(f'the claim says "{min(case.claim.words & strong)}" for "{min(said & weak)}"')
    if case.claim.words.isdisjoint(_TENTATIVE):
        for term in case.claim.terms:
            if not term.hedge and (objection := _hedged(case, term)):
                yield objection
                return


def _hedged(case: Case, term: Term) -> Objection | None:
    def is_plain(other: Term, _: object) -> bool:
        return other.key == term.key and (not other.hedge or other.hedge == other.word)

    if rival := case.rival(term, is_plain, same_as(term)):
        return Objection(
            f'the claim states as fact what the evidence qualifies with "{rival.term.hedge}"', rival.sentence
        )
    return None
