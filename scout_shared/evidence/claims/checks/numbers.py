"""Every number, date and unit of a claim must be in the evidence, and said of the same thing."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from scout_shared.evidence.claims.case import LEAST_FIT, SHORT_TERMS, Case, Mention, Objection
from scout_shared.evidence.claims.checks import pairs
from scout_shared.evidence.claims.checks.names import is_alias
from scout_shared.evidence.claims.dates import CALENDAR
from scout_shared.evidence.claims.quantities import ORDINAL, YEAR, Quantity
from scout_shared.evidence.claims.statement import Statement, Term, keys_of
from scout_shared.text.grammar import STAND_INS

SAME_MATTER = 3  # shared words that make a sentence one about the same thing


def check(case: Case) -> Iterator[Objection]:
    objections = {term: found for term in case.claim.terms if term.quantity and (found := _objection(case, term))}
    if _is_another_matter(case, [term for term, objection in objections.items() if objection.contradicts]):
        yield from (replace(objection, contradicts=False) for objection in objections.values())
    else:
        yield from objections.values()
    yield from pairs.reversed_scores(case)
    yield from pairs.other_hours(case)


def _is_another_matter(case: Case, disputed: list[Term]) -> bool:
    """Another amount in another year is no conflict, nor is one said of something that the evidence never names."""
    terms = case.claim.terms
    if not disputed or len(terms) > SHORT_TERMS:
        return False
    units = {term.quantity.unit for term in disputed if term.quantity}
    subject = terms[0]
    is_stranger = subject.key not in case.index.keys and not subject.quantity and subject.word not in STAND_INS
    return (YEAR in units and not units <= CALENDAR) or (
        is_stranger and subject.text[0].isupper() and not is_alias(case, subject)
    )


def is_stated(case: Case, term: Term) -> bool:
    """Whether the evidence gives this quantity, or near the claim gives one that it follows from."""
    quantity = term.quantity
    if quantity is None:
        return False
    if quantity.figure in case.index.figures:
        return True
    if quantity.unit in (None, YEAR) and term.key in case.index.keys:
        return True
    # The claim may convert a figure itself: "350 °F (175 °C)".
    own = (other.quantity for other in case.claim.terms if other.quantity and other.key in case.index.keys)
    if any(found.unit and found.unit != quantity.unit and _follows(quantity, found) for found in own):
        return True
    return bool(case.mentions(term, partial(_agrees, case, term)))


def _agrees(case: Case, term: Term, other: Term, source: Statement) -> bool:
    if term.quantity is None or other.quantity is None or not _follows(term.quantity, other.quantity):
        return False
    ours, theirs = _counted(term, case.claim), _counted(other, source)
    if term.quantity.unit not in (None, YEAR, ORDINAL):
        # "5%" is not "5 people", though a letter or two may be a unit that is not listed.
        return other.quantity.unit is not None or len(theirs) < 3 or theirs in case.claim.keys
    if ours and other.quantity.measure == "percent":
        return False
    return not ours or theirs in ("", ours) or ours not in _all_counted(source)


def _differs(case: Case, term: Term, other: Term, source: Statement) -> bool:
    ours, theirs = term.quantity, other.quantity
    if ours is None or theirs is None or _may_be_no_number(other, source):
        return False
    if other.denied and other.clause in source.denied_clauses and not term.denied:  # "not on Sundays"
        return False
    if theirs.unit != ours.unit and other.place and source.terms[other.place - 1].key == term.key:  # "8 km (5 miles)"
        return False
    if theirs.measure != ours.measure:
        return CALENDAR.isdisjoint((ours.unit, theirs.unit)) and ours.has_value_of(theirs)
    if ours.unit or _counted(term, case.claim) == _counted(other, source) != "":
        return True
    return _label(term, case.claim) == _label(other, source) != "" or case.claim.keys - source.keys == {term.key}


def _objection(case: Case, term: Term) -> Objection | None:
    differs = partial(_differs, case, term)
    if is_stated(case, term):
        rival = case.rival(term, partial(_agrees, case, term), differs)
        if rival and rival.term.key in case.claim.keys and _is_listed(case, term):
            return None
        return rival and _mismatch(term, rival, contradicts=case.restates(rival.sentence, term))
    if rival := next((found for found in case.mentions(term, differs) if _is_same_matter(case, term, found)), None):
        return _mismatch(term, rival, contradicts=True)
    return None if _may_be_no_number(term, case.claim) else Objection(f'"{term.text}" is not in the evidence')


def _is_listed(case: Case, term: Term) -> bool:
    """Whether it stands alone as an item or an alternative, so that the claim means both it and its rival."""
    return len(case.claim.clause(term.clause)) == 1 or "or" in term.lead


def _mismatch(term: Term, rival: Mention, *, contradicts: bool) -> Objection:
    reason = f'the claim says "{term.text}" where the evidence says "{rival.term.text}"'
    return Objection(reason, rival.sentence, contradicts)


def _is_same_matter(case: Case, term: Term, rival: Mention) -> bool:
    """A shared subject is not enough: when a ship was built does not contradict when it sank."""
    rest, source = case.claim.keys - {term.key}, rival.sentence.statement
    shared = rest & rival.sentence.scope
    if (term.word in ("one", "two") or _may_be_no_number(term, case.claim)) and len(rest - shared) > 1:
        return False
    counted = _counted(term, case.claim)
    same_things = bool(counted) and counted == _counted(rival.term, source)
    verbs = keys_of(other for other in case.claim.terms if other.is_verb)
    other_deed = bool(verbs) and verbs.isdisjoint(source.keys) and any(other.is_verb for other in source.terms)
    if other_deed and term.quantity and term.quantity.unit in CALENDAR and len(rest) <= SHORT_TERMS:
        return False
    if len(shared) >= SAME_MATTER or shared == rest:
        return bool(shared)
    return len(shared) > 1 and rival.fit >= (0.5 if same_things else LEAST_FIT)


def _follows(claimed: Quantity, source: Quantity) -> bool:
    if claimed.unit != source.unit and {claimed.unit, source.unit} & CALENDAR - {YEAR}:
        return False
    return claimed.follows_from(source)


def _may_be_no_number(term: Term, statement: Statement) -> bool:
    """As in "one of them", "first, ..." and "the two sides"."""
    if term.word == "one":
        return not _counted(term, statement)
    return term.word in ("first", "second", "third") or (term.word == "two" and term.lead[-1:] == ("the",))


def _counted(term: Term, statement: Statement) -> str:
    """The word that a number counts: "berths" in "12 berths"."""
    following = statement.beside(term, 1)
    is_range = following and (following.quantity or following.word in ("more", "fewer", "less"))
    if following and is_range and following.lead in (("to",), ("or",)):  # "4 to 6 berths", "4 or more berths"
        following = statement.beside(following, 1)
    return following.key if following and not following.lead and not following.quantity else ""


def _all_counted(statement: Statement) -> set[str]:
    return {_counted(term, statement) for term in statement.terms if term.quantity}


def _label(term: Term, statement: Statement) -> str:
    """The word that a number follows: "berth" in "berth 12"."""
    previous = statement.beside(term, -1)
    return previous.key if previous else ""
