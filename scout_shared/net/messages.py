"""A request and its response, free of any HTTP library."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from scout_shared import urls

MEBIBYTE = 2**20
MAX_PAGE_BYTES = 10 * MEBIBYTE


@dataclass(frozen=True, slots=True, repr=False)
class OriginHeaders:
    """A caller's headers. They go with every request to `origin`, and with no other."""

    origin: str
    headers: Mapping[str, str]  # names in lower case

    def for_url(self, url: str) -> Mapping[str, str]:
        return self.headers if urls.origin_of(url) == self.origin else {}


@dataclass(frozen=True, slots=True, repr=False)  # no repr, since any part may hold a key
class FetchRequest:
    url: str
    method: str = "GET"
    params: Mapping[str, str | int | list[str]] = field(default_factory=dict)  # added to the URL's query
    headers: Mapping[str, str] = field(default_factory=dict)
    origin_headers: OriginHeaders | None = None  # these win over `headers`
    form: Mapping[str, str] | None = None
    json: Any = None
    content: bytes | None = None  # a body that must be sent exactly so, because it is signed
    # False returns a redirect as the response. Every request that carries a key must say False.
    follow: bool = True
    # True for a service that the operator named, which may be private. Its redirects to other origins may not be.
    trusted: bool = False
    # Gets the target of each redirect, and whether it is permanent, before it is followed. It may raise.
    on_redirect: Callable[[str, bool], None] | None = None


@dataclass(frozen=True, slots=True)
class Response:
    url: str = field(repr=False)  # after redirects
    status: int
    headers: Mapping[str, str]  # names in lower case
    body: bytes = field(repr=False)

    @property
    def content_type(self) -> str | None:
        return self.headers.get("content-type")

    @property
    def text(self) -> str:
        """For APIs, which speak UTF-8. Pages go through `extraction`."""
        return self.body.decode("utf-8-sig", "replace")

    def json(self) -> Any:
        """Raises ValueError if the body is not JSON."""
        try:
            return json.loads(self.text)
        except RecursionError:
            raise ValueError("JSON nested too deeply") from None

    @property
    def retry_after(self) -> float | None:
        """The Retry-After header in seconds, whether it came as a count or as a date."""
        value = self.headers.get("retry-after", "").strip()
        if value.isdecimal():
            return float(value[:9])
        try:
            date = parsedate_tz(value)
            return max(0.0, mktime_tz(date) - time.time()) if date else None
        except (ValueError, OverflowError):
            return None
