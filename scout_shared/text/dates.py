"""Dates as pages write them, and timestamps as Scout writes them."""

import re
import time
from datetime import date

FIRST_YEAR, LAST_YEAR = 1900, 2100

MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip

# How each month starts in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_STEMS = (
    "jan jän ene gen",
    "feb fév fev",
    "mar mär mrz maa",
    "apr avr abr",
    "may mai mag mei",
    "jun juin giu",
    "jul juil lug",
    "aug aoû ago",
    "sep set",
    "oct okt ott out",
    "nov",
    "dec dez déc dic",
)
_MONTH_NUMBERS = {stem: number for number, stems in enumerate(_MONTH_STEMS, 1) for stem in stems.split()}
_FORMS = [
    re.compile(form)
    for form in (
        r"(?<!\d)(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)(?!\d)",
        r"^(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?!\d)",
        r"(?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)? (?:de |of )?"
        r"(?P<month>[^\W\d]{3,10})[.,]? (?:de )?(?P<year>\d{4})",
        r"\b(?P<month>[^\W\d]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
        r"(?<![\d.])(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        r"(?<![\d/-])(?P<day>1[3-9]|[23]\d)[/-](?P<month>\d\d?)[/-](?P<year>\d{4})",
        r"(?<![\d/-])(?P<month>\d\d?)[/-](?P<day>1[3-9]|[23]\d)[/-](?P<year>\d{4})",
    )
]


def timestamp(epoch_seconds: float | None = None) -> str:
    """ISO 8601 in UTC, to the second. The default is now."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(epoch_seconds))


def iso_date(text: str) -> str | None:
    """The first date in a short text. `03/04/2020` gives none, since it could be either of two."""
    for form in _FORMS:
        for found in form.finditer(text):
            name = found["month"].lower()
            month = int(name) if name.isdecimal() else _MONTH_NUMBERS.get(name[:4]) or _MONTH_NUMBERS.get(name[:3], 0)
            try:
                day = date(int(found["year"]), month, int(found["day"]))
            except ValueError:
                continue
            if FIRST_YEAR <= day.year <= LAST_YEAR:
                return day.isoformat()
    return None
