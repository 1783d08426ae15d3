"""What a search provider is: a `Provider` declaration with two functions, neither of which does I/O.

`build(lookup, settings)` returns the HTTP request. `parse(response, lookup)` returns a `ParsedReply` of `Result`s, or
raises `ProviderError`. Sending, rate limits, retries and circuit breakers are in `fanout.py`.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Literal, NamedTuple, Self

from scout_shared import urls
from scout_shared.net.messages import FetchRequest, Response
from scout_shared.schemas.search import Intent
from scout_shared.search.lookup import Lookup
from scout_shared.settings import ProviderName, Settings, variable_names
from scout_shared.text.dates import iso_date
from scout_shared.text.markup import one_line

MAX_TITLE_CHARS = 200
MAX_SNIPPET_CHARS = 500

_HIGHLIGHT = re.compile(r"<(b|strong|em|mark)>([^<]*)</\1>")
_AGO = re.compile(r"(\d{1,3}) (minute|min|hour|day|week|month|year)s? ago")
_UNIT_MINUTES = {"minute": 1, "min": 1, "hour": 60, "day": 1440, "week": 10_080, "month": 43_200, "year": 525_600}
_FIRST_YEAR = 1971  # earlier dates are placeholders, such as the Unix epoch

# `rejected` is an error that this one query may have caused, so it does not count against the provider.
Failure = Literal["throttled", "blocked", "error", "rejected"]


class Result(NamedTuple):
    """One result as a provider gave it, cleaned."""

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
        """From values of any type. None unless `url` is an HTTP URL. Naming a `publisher` marks the link opaque."""
        if not (located := _url_and_host(url)):
            return None
        address, host = located[0], (_url_and_host(publisher) or located)[1]
        heading = _line(title, MAX_TITLE_CHARS) or host
        return cls(
            address, heading, _line(snippet, MAX_SNIPPET_CHARS), _published(published), host, publisher is not None
        )


class ProviderError(Exception):
    """The provider's reply is a failure. `wait` is the pause, in seconds, that its body asks for."""

    def __init__(self, failure: Failure, detail: str, wait: float | None = None) -> None:
        super().__init__(detail)
        self.failure = failure
        self.wait = wait


class ParsedReply(NamedTuple):
    results: list[Result]
    wait: float | None = None  # seconds that the provider asks for before the next call
    quota_left: int | None = None

    @classmethod
    def of(cls, entries: Iterable[Result | None], *, wait: float | None = None, quota_left: int | None = None) -> Self:
        """An entry that could not be read is dropped. If none could, the layout has changed."""
        listed = list(entries)
        results = [result for result in listed if result]
        if listed and not results:
            raise ProviderError("error", "none of its results had a web address; its layout may have changed")
        return cls(results, wait, quota_left)


class Rate(NamedTuple):
    burst: int
    per_second: float


@dataclass(frozen=True, slots=True)
class Provider:
    name: ProviderName
    build: Callable[[Lookup, Settings], FetchRequest]
    parse: Callable[[Response, Lookup], ParsedReply]

    # When it is called
    general: bool = False  # it searches the whole web
    intents: tuple[Intent, ...] = ()  # empty means all
    suits: Callable[[Lookup], bool] = lambda _: True
    needs: tuple[str, ...] = ()  # required settings
    site: str | None = None  # the one site that all its results are on
    takes_alternatives: bool = True  # it is called for each wording of the query
    searches_reddit: bool = False  # it gets a second call, limited to reddit.com, when opinions are wanted
    fallback: "Provider | None" = None  # another mode of it, called when no general provider answers
    mode: str | None = None  # names such a mode, which has its own circuit breaker

    # How it is called
    sign: Callable[[FetchRequest], FetchRequest] | None = None  # completes the request; may block on credentials
    paid: bool = False  # its calls count against the daily cap
    rate: Callable[[Settings], Rate] = lambda _: Rate(300, 10)
    timeout: float = 4.0
    min_wait: float = 1.5  # seconds that it gets even when the search has enough hits; more if it is usually slower
    retries_throttle: bool = False  # one retry per search after a 429

    # How its results are treated
    preference: float = 0.0  # 0 to 1: a small ranking bonus
    index: str | None = None  # whose index it searches, if not its own; agreement within one index counts once
    news_only: bool = False
    opaque_links: bool = False  # its links are redirects that hide the publisher's URL
    may_ignore_query: bool = False  # it sometimes returns results for another query, so each reply is checked

    @property
    def breaker(self) -> str:
        return f"{self.name}.{self.mode}" if self.mode else self.name

    def missing(self, settings: Settings) -> list[str]:
        """The required environment variables that are unset."""
        return [variable_names(name)[-1] for name in self.needs if not getattr(settings, name)]

    def is_on(self, settings: Settings) -> bool:
        return (not settings.providers or self.name in settings.providers) and not self.missing(settings)

    def serves(self, lookup: Lookup) -> bool:
        is_routed = not self.intents or (lookup.intent in self.intents and bool(lookup.keywords(1)))
        return is_routed and self.suits(lookup) and (not self.site or lookup.may_allow_part_of(self.site))


class ProviderCall(NamedTuple):
    provider: Provider
    lookup: Lookup


def _url_and_host(value: object) -> tuple[str, str] | None:
    if not isinstance(value, str) or len(value) > urls.MAX_URL_CHARS:
        return None
    address = value.strip().replace(" ", "%20")
    if not address.lower().startswith(("http://", "https://")):
        return None
    try:
        address = urls.normalise(address)
    except ValueError:
        return None
    # Userinfo in a result's URL only serves to disguise its host.
    authority, host = address.split("/")[2], urls.host_of(address)
    return (address, host) if host and not any(mark in authority for mark in "@\\%") else None


def _line(value: object, most: int) -> str:
    return one_line(_HIGHLIGHT.sub(r"\2", value[: 8 * most]), most) if isinstance(value, str) else ""


def _published(value: object) -> datetime | None:
    """From epoch seconds, ISO 8601, RFC 822 or display text. None for an impossible date."""
    now = datetime.now(UTC)
    try:
        if isinstance(value, int | float):
            moment = datetime.fromtimestamp(value, UTC)
        elif isinstance(value, str) and value:
            moment = _parse_date(value.strip()[:100], now)
        else:
            return None
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        return None
    return moment if moment.year >= _FIRST_YEAR and moment < now + timedelta(days=1) else None


def _parse_date(text: str, now: datetime) -> datetime:
    if ago := _AGO.fullmatch(text):
        return now - timedelta(minutes=int(ago[1]) * _UNIT_MINUTES[ago[2]])
    try:
        return datetime.fromisoformat(text) if text[:4].isdigit() else parsedate_to_datetime(text)
    except ValueError:
        return datetime.fromisoformat(iso_date(text) or "")
