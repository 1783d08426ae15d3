"""A fact must be tied to what the evidence ties it to, not to something else in the same place."""

from collections.abc import Iterator

from scout_shared.evidence.claims.case import Case, Objection, same_as
from scout_shared.evidence.claims.checks.names import is_known
from scout_shared.evidence.claims.grammar import DISCOURSE, STAND_INS
from scout_shared.evidence.claims.statement import Statement, Term
from scout_shared.evidence.claims.thesaurus import are_opposite

LEAST_FIT = 0.85
# With this many other words in place, a verb that the evidence lacks is taken for a paraphrase.
PARAPHRASE_CONTEXT = 4


def check(case: Case) -> Iterator[Objection]:
    if len(case.claim.terms) < 2:
        return
    for term in case.claim.terms:
        if not term.quantity and term.word not in STAND_INS | DISCOURSE and (objection := _displaced(case, term)):
            yield objection


def _displaced(case: Case, term: Term) -> Objection | None:
    if term.key not in case.index.keys:
        if term.is_name and is_known(case, term):
            return None
        if term.is_verb and len(case.claim.terms) > PARAPHRASE_CONTEXT:
            return None
    own_clause = {other.key for other in case.claim.clause(term.clause)}

    def takes_its_place(other: Term, source: Statement) -> bool:
        if other.key in own_clause or other.quantity or other.word in STAND_INS or are_opposite(term.key, other.key):
            return False
        if any(near.key == term.key for near in source.clause(other.clause)) and _is_same_phrase(term, other, source):
            return False
        if _is_agent(term, case.claim) and _is_agent(other, source):
            return True
        return term.is_verb == other.is_verb and any(case.shares_neighbour(term, other, source, s) for s in (-1, 1))

    rival = case.rival(term, same_as(term), takes_its_place, LEAST_FIT)
    if rival is None:
        return None
    reason = f'the evidence says this of "{rival.term.text}", not "{term.text}"'
    return Objection(reason, rival.sentence, contradicts=term.is_name and rival.term.is_name)


def _is_same_phrase(term: Term, other: Term, source: Statement) -> bool:
    """Whether the source has both words with no verb between them, as in "Ada Byron" or "port of Hull"."""
    places = [near.place for near in source.clause(other.clause) if near.key == term.key]
    return any(
        not any(between.is_verb for between in source.terms[min(place, other.place) + 1 : max(place, other.place)])
        for place in places
    )


def _is_agent(term: Term, statement: Statement) -> bool:
    following = statement.beside(term, 1)
    return term.preposition == "by" or (following is not None and following.is_verb and not following.lead)
