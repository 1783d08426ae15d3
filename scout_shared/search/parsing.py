"""Helpers that providers share for parsing a response. None assumes that it has the expected shape."""

import html
import re
import time
from typing import Any
from urllib.parse import parse_qs
from xml.etree.ElementTree import Element

from pydantic import SecretStr
from selectolax.lexbor import LexborHTMLParser

from scout_shared.extraction.formats.feed_xml import FeedError, feed_entries, is_feed, parse_feed
from scout_shared.net.messages import Response
from scout_shared.search.provider import Failure, ProviderError
from scout_shared.text.markup import visible

MAX_FRAGMENT_CHARS = 4000

Fields = dict[str, Any]

_FAILURES: dict[int, Failure] = {
    400: "rejected",
    401: "blocked",
    402: "blocked",
    403: "blocked",
    414: "rejected",
    422: "rejected",
    429: "throttled",
}
_BLOCK_END = re.compile(r"(?=<(?:/?p|br|/li|/div|/pre|/h\d|/td)\b)")


def key_value(key: SecretStr | None) -> str:
    return key.get_secret_value() if key else ""


def require_success(response: Response, message: object = None) -> None:
    """Raises for any status but 200. `message` is the service's own error message."""
    if response.status != 200:
        raise failed(_FAILURES.get(response.status, "error"), response, message)


def failed(failure: Failure, response: Response, message: object, wait: float | None = None) -> ProviderError:
    reason = f": {message}" if message and isinstance(message, str) else ""
    return ProviderError(failure, f"HTTP {response.status}{reason}", wait)


def json_fields(response: Response) -> Fields:
    """The reply's JSON object. Empty for an error status that has none."""
    try:
        body = response.json()
    except ValueError:
        body = None
    if response.status == 200 and not isinstance(body, dict):
        raise ProviderError("error", "its reply is not the JSON expected")
    return fields(body)


def fields(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def records(value: object) -> list[Fields]:
    if not isinstance(value, list):
        raise ProviderError("error", "its reply has no list of results; its layout may have changed")
    return [fields(item) for item in value]


def whole_number(value: object) -> int | None:
    """From a JSON number or a header."""
    digits = str(value).partition(".")[0]
    return int(digits) if digits.isdecimal() and len(digits) < 16 else None


def rate_limit(response: Response) -> tuple[int | None, float | None]:
    """From X-RateLimit headers: the calls left and, if there are none, the seconds until there are more."""
    left, reset = (whole_number(response.headers.get(f"x-ratelimit-{name}")) for name in ("remaining", "reset"))
    if left != 0 or reset is None:
        return left, None
    is_epoch = reset > 10**9
    return left, reset - time.time() if is_epoch else reset


def is_web_page(response: Response) -> bool:
    start = response.body[:1024].lower()
    return b"<html" in start or b"<!doctype html" in start


def feed_items(response: Response) -> list[Element]:
    """The entries of an RSS or Atom response."""
    require_success(response)
    text = response.text
    if not is_feed(text):
        if is_web_page(response):
            raise ProviderError("blocked", "it sent a web page in place of its feed")
        raise ProviderError("error", "its reply is not a feed")
    try:
        root = parse_feed(text)
    except FeedError:
        raise ProviderError("error", "its feed is cut short or malformed") from None
    if root.tag == "rss" and root.find("channel") is None:
        raise ProviderError("error", "its feed has no channel")
    return feed_entries(root)


def html_text(value: object) -> str:
    """The text of an HTML fragment."""
    fragment = value[:MAX_FRAGMENT_CHARS] if isinstance(value, str) else ""
    if "<" not in fragment:
        return html.unescape(fragment)
    tree = LexborHTMLParser(_BLOCK_END.sub(" ", visible(fragment)))
    tree.strip_tags(["script", "style"])
    return tree.body.text() if tree.body else ""


def redirect_target(link: str, parameter: str) -> str:
    """The URL that a redirecting link carries in `parameter`."""
    return parse_qs(link.partition("?")[2]).get(parameter, [""])[0]
