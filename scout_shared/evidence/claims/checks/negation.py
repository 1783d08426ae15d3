"""A claim must deny what the evidence denies, and nothing that it affirms."""

from collections.abc import Iterator

from scout_shared.evidence.claims.case import Case, Objection, same_as
from scout_shared.evidence.claims.statement import Statement, Term

LEAST_FIT = 0.7
# Further from its negator than this, a word is left unconfirmed but is not itself what is denied.
REACH = 3


def check(case: Case) -> Iterator[Objection]:
    for term in case.claim.terms:
        if term.denied == 1:
            yield from _added(case, term)
        elif not term.denied and term.clause not in case.claim.denied_clauses:
            yield from _dropped(case, term)


def _added(case: Case, term: Term) -> Iterator[Objection]:
    scope = {other.key for other in case.claim.clause(term.clause) if other.denied}

    def denies(other: Term, source: Statement) -> bool:
        in_scope = any(near.denied and near.key in scope for near in source.terms if near.clause >= other.clause)
        return other.key == term.key and (other.clause in source.denied_clauses or in_scope)

    if rival := case.rival(term, denies, same_as(term), LEAST_FIT):
        yield Objection(f'the claim denies "{term.text}", which the evidence affirms', rival.sentence, contradicts=True)


def _dropped(case: Case, term: Term) -> Iterator[Objection]:
    rival = case.rival(term, lambda other, _: other.key == term.key and not other.denied, same_as(term), LEAST_FIT)
    if rival and not any(other.denied for other in case.claim.clause(term.clause)):
        reason = f'the claim affirms "{term.text}", which the evidence negates'
        head = rival.sentence.statement.terms[rival.term.place - rival.term.denied + 1]
        if head.key in case.claim.keys or rival.term.denied <= REACH:
            yield Objection(reason, rival.sentence, contradicts=head.key in case.claim.keys)
