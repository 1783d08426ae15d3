"""Every number, date and unit of a claim must be in the evidence, and said of the same thing."""

from collections.abc import Iterator

from scout_shared.evidence.claims.case import Case, Objection
from scout_shared.evidence.claims.dates import CALENDAR
from scout_shared.evidence.claims.quantities import ORDINAL, YEAR, Quantity
from scout_shared.evidence.claims.statement import Statement, Term

LEAST_FIT = 0.6
LEAST_FIT_IF_STATED = 0.8

_OFTEN_NO_NUMBER = ("one", "first", "second")


def check(case: Case) -> Iterator[Objection]:
    for term in case.claim.terms:
        if term.quantity and (objection := _objection(case, term, term.quantity)):
            yield objection


def _objection(case: Case, term: Term, quantity: Quantity) -> Objection | None:
    counted = _counted(term, case.claim)

    def agrees(other: Term, source: Statement) -> bool:
        if other.quantity is None or not _follows(quantity, other.quantity):
            return False
        # "5 per cent" is not "5 people".
        measured = quantity.unit is not None and quantity.unit != YEAR and quantity.unit != ORDINAL
        return not (measured and other.quantity.unit is None and _counted(other, source))

    def differs(other: Term, source: Statement) -> bool:
        if other.quantity is None or other.word in _OFTEN_NO_NUMBER and not counted:
            return False
        if other.quantity.measure != quantity.measure:
            dated = quantity.unit in CALENDAR or other.quantity.unit in CALENDAR
            return not dated and bool(quantity.unit) and quantity.has_value_of(other.quantity)
        return (
            bool(quantity.unit) or counted == _counted(other, source) or case.shares_neighbour(term, other, source, -1)
        )

    stated = is_stated(case, term)
    if rival := case.rival(term, agrees, differs, LEAST_FIT_IF_STATED if stated else LEAST_FIT):
        reason = f'the claim says "{term.text}" where the evidence says "{rival.term.text}"'
        return Objection(reason, rival.sentence, contradicts=True)
    if not stated and term.word not in _OFTEN_NO_NUMBER:
        return Objection(f'"{term.text}" is not in the evidence')
    return None


def is_stated(case: Case, term: Term) -> bool:
    """Whether the evidence gives this quantity, or near the claim gives one that it follows from."""
    near = (found for sentence in case.nearest for found in sentence.quantities)
    return term.key in case.index.keys or any(term.quantity and _follows(term.quantity, found) for found in near)


def _follows(claimed: Quantity, source: Quantity) -> bool:
    if claimed.unit != source.unit and {claimed.unit, source.unit} & CALENDAR - {YEAR}:
        return False
    return claimed.follows_from(source)


def _counted(term: Term, statement: Statement) -> str:
    """The word that a number counts: "berths" in "12 berths"."""
    following = statement.beside(term, 1)
    return following.key if following and not following.lead and not following.quantity else ""
