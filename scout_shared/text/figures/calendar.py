"""Finds dates and times in folded text. A date becomes up to three quantities, so that each part is checked."""

import re
from collections.abc import Iterator

from scout_shared.text.dates import MONTHS
from scout_shared.text.figures.quantities import YEAR, Found, Quantity
from scout_shared.text.figures.units import UnitOfMeasure

DAY = UnitOfMeasure("day of the month")
MONTH = UnitOfMeasure("calendar month")
WEEKDAY = UnitOfMeasure("weekday")
CLOCK = UnitOfMeasure("time of day")
CALENDAR = frozenset({YEAR, MONTH, DAY, WEEKDAY, CLOCK})

_MONTHS = tuple(month[:3] for month in MONTHS)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_PLAIN_MONTH = "|".join(month for month in MONTHS if month not in ("march", "may"))  # those two are also verbs
_MONTH = rf"(?:{_PLAIN_MONTH}|march|may|(?:sept|{'|'.join(_MONTHS)})\b\.?)"
_BEFORE_A_MONTH = "|".join(
    rf"(?<=\b{word} )" for word in ("in", "to", "last", "from", "until", "since", "early", "late")
)
_DAY, _TH, _YEAR = r"(?:3[01]|[12]\d|0?[1-9])", "(?:st|nd|rd|th)?", r"[12]\d{3}"
# Most numbers are followed by nothing that could make them a date, and are not worth trying each spelling on.
_CANDIDATE = re.compile(rf"\b(?:\d{{1,4}}+(?=[-/.:a-z]| [a-z])|{'|'.join(_MONTHS)}|{'|'.join(_WEEKDAYS)})")
_SPELLINGS = [
    re.compile(rf"{spelling}(?![a-z\d])")
    for spelling in (
        rf"(?P<year>{_YEAR})[-/](?P<month>1[0-2]|0?[1-9])[-/](?P<day>{_DAY})(?:t[\d:.]{{5,15}}z?)?",
        rf"(?P<first>{_DAY})[-/.](?P<second>{_DAY})[-/.](?P<year>{_YEAR})",
        rf"(?P<day>{_DAY}){_TH}\.?[ -](?:of )?(?P<month>{_MONTH})(?:,?[ -](?P<year>{_YEAR}))?",
        rf"(?P<month>{_MONTH}) (?:the )?(?P<day>{_DAY}){_TH}(?![.,:]\d{{1,3}}\b)(?:,? ?(?P<year>{_YEAR}))?",
        rf"(?P<month>{_MONTH}),? (?:of )?(?P<year>{_YEAR})",
        rf"(?P<month>{_PLAIN_MONTH}|(?:{_BEFORE_A_MONTH})(?:march|may))",
        rf"(?P<weekday>{'|'.join(_WEEKDAYS)})s?",
        r"(?P<hour>1[0-2]|0?[1-9])(?:[:.](?P<minute>[0-5]\d))? ?(?P<half>[ap])\.?m\b\.?",
        r"(?P<hour>2[0-3]|[01]?\d):(?P<minute>[0-5]\d)",
    )
]


def dates(text: str) -> Iterator[Found]:
    """(start, end, part) for the day, month and year of each date in lower-case `text`, always in that order."""
    position = 0
    while candidate := _CANDIDATE.search(text, position):
        position = candidate.end()
        for spelling in _SPELLINGS:
            if match := spelling.match(text, candidate.start()):
                position = match.end()
                yield from ((*match.span(), part) for part in _parts(match.groupdict()))
                break


def _parts(fields: dict[str, str | None]) -> Iterator[Quantity]:
    if weekday := fields.get("weekday"):
        yield Quantity(_WEEKDAYS.index(weekday), WEEKDAY)
    if hour := fields.get("hour"):
        yield _clock(int(hour), int(fields["minute"] or 0), fields.get("half"))
    if (first := fields.get("first")) and (second := fields.get("second")):
        month, day = sorted((int(first), int(second)))
        yield Quantity(day, DAY, other_reading=month if day <= 12 else None)
        yield Quantity(month, MONTH, other_reading=day if day <= 12 else None)
    if day_number := fields.get("day"):
        yield Quantity(int(day_number), DAY)
    if name := fields.get("month"):
        yield Quantity(int(name) if name.isdigit() else _MONTHS.index(name[:3]) + 1, MONTH)
    if year := fields.get("year"):
        yield Quantity(int(year), YEAR)


def _clock(hour: int, minute: int, half: str | None) -> Quantity:
    if half:
        return Quantity((hour % 12 + 12 * (half == "p")) * 60 + minute, CLOCK)
    return Quantity(hour * 60 + minute, CLOCK, other_reading=(hour + 12) * 60 + minute if hour < 12 else None)
