"""Figures that mean something only together: the two sides of a score, and a weekday with its hours."""

import re
from collections.abc import Iterable, Iterator

from scout_shared.evidence.claims.case import Case, Objection
from scout_shared.evidence.claims.dates import CLOCK, WEEKDAY
from scout_shared.evidence.claims.statement import Term, keys_of
from scout_shared.evidence.claims.units import UnitOfMeasure

_PAIR = re.compile(r"(?<![\d.,:/–-])(\d{1,3})[-–](\d{1,3})(?![\d–-])")


def reversed_scores(case: Case) -> Iterator[Objection]:
    """The loser's score may be given first, so it is a contradiction only if nothing else differs."""
    for first, second in _PAIR.findall(case.claim.text):
        pairs = {pair: sentence for sentence in reversed(case.nearest) for pair in _PAIR.findall(sentence.reading)}
        if (first, second) not in pairs and (sentence := pairs.get((second, first))):
            reason = f'the claim says "{first}-{second}" where the evidence says "{second}-{first}"'
            in_order = iter(term.key for term in sentence.statement.terms)
            yield Objection(
                reason, sentence, all(term.key in in_order for term in case.claim.terms if not term.quantity)
            )


def other_hours(case: Case) -> Iterator[Objection]:
    """Finds one day's opening hours given for another."""
    days, times = _of(WEEKDAY, case.claim.terms), _of(CLOCK, case.claim.terms)
    if len(days) != 1 or len(times) != 2:
        return
    names = keys_of(term for term in case.claim.terms if term.is_name)
    stated = [
        (hours, sentence)
        for sentence in case.nearest
        for clause in sentence.statement.clauses.values()
        if names <= sentence.scope
        and keys_of(_of(WEEKDAY, clause)) == keys_of(days)
        and len(hours := _of(CLOCK, clause)) == 2
    ]
    if stated and not any(all(map(_is_same_time, times, hours)) for hours, _ in stated):
        (opens, closes), sentence = stated[0]
        yield Objection(
            f'for {days[0].text} the evidence says "{opens.text}" to "{closes.text}"', sentence, contradicts=True
        )


def _of(unit: UnitOfMeasure, terms: Iterable[Term]) -> list[Term]:
    return [term for term in terms if term.quantity and term.quantity.unit == unit]


def _is_same_time(one: Term, other: Term) -> bool:
    return bool(one.quantity and other.quantity and one.quantity.has_value_of(other.quantity))
