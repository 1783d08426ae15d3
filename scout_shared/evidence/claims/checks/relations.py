"""A relation must run the way the evidence has it: who did what to whom, which came first, up or down."""

from collections.abc import Iterator

from scout_shared.evidence.claims.case import Case, Objection, same_as
from scout_shared.evidence.claims.grammar import BE, word_set
from scout_shared.evidence.claims.statement import Statement, Term
from scout_shared.evidence.claims.thesaurus import are_opposite, is_past_form, sense

LEAST_FIT = 0.7
PHRASE_TERMS = 3

_SYMMETRIC = """marry meet merge border equal resemble match join partner collaborate play face date divorce similar
near adjacent same different differ link associate relate combine mix tie draw agree friend sibling known called named"""
_ORDERS = word_set("before after above below")


def check(case: Case) -> Iterator[Objection]:
    symmetric = {sense(word) for word in _SYMMETRIC.split()}
    for term in case.claim.terms:
        if term.quantity:
            yield from _endpoints(case, term)
        elif term.key not in symmetric:
            yield from _reversed(case, term)
            yield from _opposed(case, term)


def _reversed(case: Case, term: Term) -> Iterator[Objection]:
    def is_swapped(other: Term, source: Statement) -> bool:
        return other.key == term.key and _swaps(term, case.claim, other, source)

    swapped = case.best(term, is_swapped)
    if swapped and swapped.fit >= LEAST_FIT:
        straight = case.best(term, lambda other, source: other.key == term.key and not is_swapped(other, source))
        if straight is None or straight.fit < swapped.fit:
            yield Objection(f'the evidence has "{term.text}" the other way round', swapped.sentence, contradicts=True)


def _opposed(case: Case, term: Term) -> Iterator[Objection]:
    def opposes(other: Term, source: Statement) -> bool:
        # "A came before B" is "B came after A", and "not safe" is "unsafe".
        return (
            are_opposite(term.key, other.key)
            and bool(term.denied) == bool(other.denied)
            and not _swaps(term, case.claim, other, source)
        )

    if rival := case.rival(term, same_as(term), opposes, LEAST_FIT):
        reason = f'the claim says "{term.text}" where the evidence says "{rival.term.text}"'
        yield Objection(reason, rival.sentence, contradicts=not term.denied)


def _endpoints(case: Case, term: Term) -> Iterator[Objection]:
    """A figure that is the start of a change in the claim, and its end in the evidence."""
    if term.preposition == "from" and (found := case.best(term, same_as(term))):
        starts = [other for other in found.sentence.statement.terms if other.quantity and other.preposition == "from"]
        if found.term.preposition == "to" and found.fit >= LEAST_FIT and any(s.key in case.claim.keys for s in starts):
            yield Objection(f'the evidence says "to {term.text}", not "from"', found.sentence, contradicts=True)


def _swaps(term: Term, claim: Statement, other: Term, source: Statement) -> bool:
    """Whether the two sides of `term` in the claim are the opposite sides of `other` in the source."""
    if not (term.is_verb or other.is_verb or term.word in _ORDERS) and _link(term, claim) != _link(other, source):
        return False
    (first, second), (their_first, their_second) = _sides(term, claim), _sides(other, source)
    crossed = first & their_second and second & their_first
    return bool(crossed) and not (first & their_first or second & their_second)


def _link(term: Term, statement: Statement) -> tuple[bool, str]:
    following = statement.beside(term, 1)
    return (bool(set(following.lead) & BE), following.preposition) if following else (False, "")


def _sides(term: Term, statement: Statement) -> tuple[set[str], set[str]]:
    """The words of the doer and of the one done to, whichever the voice, less those that both have."""
    clause = [other for other in statement.clause(term.clause) if not other.quantity]
    before = [other for other in clause if other.place < term.place]
    after = [other for other in clause if other.place > term.place]
    if not before:  # "Acme, which bought Beta", "Beta, bought by Acme"
        before = [other for other in statement.clause(term.clause - 1 - ("which" in term.lead or "who" in term.lead))]
    agent = next((at for at, other in enumerate(after) if other.preposition == "by"), None)
    passive = is_past_form(term.word) and agent is not None and (agent == 0 or bool(set(term.lead) & BE))
    left = {other.key for other in before[-PHRASE_TERMS:]}
    right = {other.key for other in after[agent if passive else 0 :][:PHRASE_TERMS]}
    return (right - left, left - right) if passive else (left - right, right - left)
