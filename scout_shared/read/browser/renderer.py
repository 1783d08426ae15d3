"""The interface between the read chain and a browser, and its errors, which name the host and never the URL."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from scout_shared import urls
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError

_NOT_THE_WEB = ("ERR_UNSAFE_REDIRECT", "ERR_UNSAFE_PORT", "ERR_UNKNOWN_URL_SCHEME", "ERR_DISALLOWED_URL_SCHEME")


@dataclass(frozen=True, slots=True)
class Payload:
    """A JSON response that the page loaded."""

    url: str  # without query values
    body: str  # as sent, so it may not parse


@dataclass(frozen=True, slots=True)
class Rendered:
    url: str  # after redirects, a script's included
    status: int
    html: str
    payloads: tuple[Payload, ...] = ()
    api_endpoints: tuple[str, ...] = ()  # without query values


class Renderer(Protocol):
    async def render(self, url: str, deadline: Deadline) -> Rendered:
        """The page, whatever its status. Raises ScoutError."""

    async def aclose(self) -> None: ...


def load_error(url: str, reason: str, proxy_failures: Mapping[str, ScoutError]) -> ScoutError:
    """`reason` is Chromium's name for the error. The proxy's own error, if it has one, is more exact."""
    host = urls.host_of(url)
    if reason in _NOT_THE_WEB or not url.startswith(("http://", "https://")):
        return ScoutError("refused_url", f"The page led to a scheme or port that the browser may not open ({reason}).")
    if reason.startswith("ERR_CERT_"):
        message = f"The TLS certificate of {host} is not trusted ({reason}). For a private CA, set SSL_CERT_FILE."
        return ScoutError("upstream_error", message, retryable=False)
    message = f"The browser could not load {host} ({reason or 'no reason given'}). Try later."
    return proxy_failures.get(urls.origin_of(url)) or ScoutError("upstream_error", message)


def not_a_page_error(url: str) -> ScoutError:
    message = f"{urls.host_of(url)} sent the browser a file or nothing, and no page. Try render=never."
    return ScoutError("unsupported_content", message)


def crash_error(url: str) -> ScoutError:
    return ScoutError("unavailable", f"The browser crashed or closed on {urls.host_of(url)}. Try again.")


def timeout_error(url: str, seconds: float) -> ScoutError:
    return ScoutError("timeout", f"The browser did not finish {urls.host_of(url)} in {seconds:.1f} s. Try later.")
