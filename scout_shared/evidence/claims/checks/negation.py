"""A claim must deny what the evidence denies, and nothing that it affirms."""

from collections.abc import Iterator

from scout_shared.evidence.claims.case import SHORT_TERMS, Case, Mention, Objection, same_as
from scout_shared.evidence.claims.statement import Statement, Term
from scout_shared.evidence.claims.thesaurus import are_opposite, opposites, sense

# Further from its negator than this, a word is not taken to be what is denied.
REACH = 3

_NEGATIVE = frozenset(map(sense, ("ban", "prevent", "reject", "stop", "absent")))


def check(case: Case) -> Iterator[Objection]:
    denying = {term.clause for term in case.claim.terms if term.denied}
    for term in case.claim.terms:
        if term.denied == 1:
            yield from _added(case, term)
        elif term.clause not in denying:
            yield from _dropped(case, term)


def _added(case: Case, term: Term) -> Iterator[Objection]:
    scope = {other.key for other in case.claim.clause(term.clause) if other.denied}

    def denies(other: Term, source: Statement) -> bool:
        if are_opposite(term.key, other.key):
            return not other.denied
        in_scope = any(near.denied and near.key in scope for near in source.terms)
        return other.key == term.key and (other.clause in source.denied_clauses or in_scope)

    if rival := case.rival(term, denies, same_as(term)):
        reason = f'the claim denies "{term.text}", which the evidence affirms'
        yield Objection(reason, rival.sentence, contradicts=_is_flat(case, term, rival))
    elif _is_unfounded(case, term):
        yield Objection(f'the claim denies "{term.text}", and the nearest evidence denies nothing')


def _is_flat(case: Case, term: Term, rival: Mention) -> bool:
    """A plain yes against a plain no, rather than a claim that has the word both ways."""
    once = sum(other.key == term.key for other in case.claim.terms) == 1
    return once and case.restates(rival.sentence, term)


def _is_unfounded(case: Case, term: Term) -> bool:
    """A denial that rests on sentences which deny nothing."""
    theirs = [other for sentence in case.supporting for other in sentence.statement.terms]
    negative = any(other.denied or other.key in _NEGATIVE or are_opposite(term.key, other.key) for other in theirs)
    is_plain = len(case.claim.terms) <= SHORT_TERMS or any(case.restates(found, term) for found in case.nearest[:1])
    return term.clause in case.claim.denied_clauses and is_plain and not negative


def _dropped(case: Case, term: Term) -> Iterator[Objection]:
    rival = case.rival(term, lambda other, _: other.key == term.key and not other.denied, same_as(term))
    if rival is None:
        return
    ours, theirs = ({t.key for t in said.terms if t.denied} for said in (case.claim, rival.sentence.statement))
    says_the_opposite = any(opposites(key) & case.claim.keys for key in theirs)  # "banned" for "not allowed"
    if rival.term.denied <= REACH and ours.isdisjoint(theirs) and not says_the_opposite:
        is_head = rival.term.denied == 1 and rival.term.clause in rival.sentence.statement.denied_clauses
        reason = f'the claim affirms "{term.text}", which the evidence negates'
        yield Objection(reason, rival.sentence, contradicts=is_head and _is_flat(case, term, rival))
