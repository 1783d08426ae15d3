"""One result as a provider gave it, cleaned."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import NamedTuple, Self

from scout_shared import urls
from scout_shared.text.markup import one_line

MAX_TITLE_CHARS = 200
MAX_SNIPPET_CHARS = 500

_HIGHLIGHT = re.compile(r"<(b|strong|em|mark)>([^<]*)</\1>")
_AGO = re.compile(r"(\d{1,3}) (minute|min|hour|day|week|month|year)s? ago")
_UNIT_MINUTES = {"minute": 1, "min": 1, "hour": 60, "day": 1440, "week": 10_080, "month": 43_200, "year": 525_600}
_FIRST_YEAR = 1971  # earlier dates are some system's zero


class Result(NamedTuple):
    url: str
    title: str
    snippet: str
    published: datetime | None
    host: str  # the publisher's, where the link is opaque
    opaque: bool = False  # a redirect that does not show where it leads

    @classmethod
    def of(
        cls, url: object, title: object, snippet: object = None, published: object = None, *, publisher: object = None
    ) -> Self | None:
        """From values of any type. None unless `url` is a web address. Naming a `publisher` marks the link opaque."""
        if not (located := _located(url)):
            return None
        address, host = located[0], (_located(publisher) or located)[1]
        heading = _line(title, MAX_TITLE_CHARS) or host
        return cls(address, heading, _line(snippet, MAX_SNIPPET_CHARS), _moment(published), host, publisher is not None)


def _located(value: object) -> tuple[str, str] | None:
    """A web address and its host."""
    if not isinstance(value, str) or len(value) > urls.MAX_URL_CHARS:
        return None
    address = value.strip().replace(" ", "%20")
    if not address.lower().startswith(("http://", "https://")):
        return None
    try:
        address = urls.normalise(address)
    except ValueError:
        return None
    # A name before @ only ever serves to pass one site off as another.
    authority, host = address.split("/")[2], urls.host_of(address)
    return (address, host) if host and not any(mark in authority for mark in "@\\%") else None


def _line(value: object, most: int) -> str:
    return one_line(_HIGHLIGHT.sub(r"\2", value[: 8 * most]), most) if isinstance(value, str) else ""


def _moment(value: object) -> datetime | None:
    """From epoch seconds, ISO 8601, RFC 822 or display text. A date that cannot be true is no date."""
    now = datetime.now(UTC)
    try:
        if isinstance(value, int | float):
            moment = datetime.fromtimestamp(value, UTC)
        elif isinstance(value, str) and value:
            moment = _parsed(value.strip()[:100], now)
        else:
            return None
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        return None
    return moment if moment.year >= _FIRST_YEAR and moment < now + timedelta(days=1) else None


def _parsed(text: str, now: datetime) -> datetime:
    if ago := _AGO.fullmatch(text):
        return now - timedelta(minutes=int(ago[1]) * _UNIT_MINUTES[ago[2]])
    try:
        return datetime.fromisoformat(text) if text[:4].isdigit() else parsedate_to_datetime(text)
    except ValueError:
        from scout_shared.text.dates import iso_date

        return datetime.fromisoformat(iso_date(text) or "")
