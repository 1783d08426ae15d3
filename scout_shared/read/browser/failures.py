"""What went wrong in the browser, in Scout's words. Messages name the host and never the URL, which may hold a key."""

from collections.abc import Mapping

from scout_shared import urls
from scout_shared.errors import ScoutError

_NOT_THE_WEB = ("ERR_UNSAFE_REDIRECT", "ERR_UNSAFE_PORT", "ERR_UNKNOWN_URL_SCHEME", "ERR_DISALLOWED_URL_SCHEME")


def unreachable(url: str, reason: str, proxy_failures: Mapping[str, ScoutError]) -> ScoutError:
    """`reason` is Chromium's name for the error. If the proxy hung up, it knows better."""
    host = urls.host_of(url)
    if reason in _NOT_THE_WEB or not url.startswith(("http://", "https://")):
        return ScoutError("refused_url", f"The page led to a scheme or port that the browser may not open ({reason}).")
    if reason.startswith("ERR_CERT_"):
        message = f"The TLS certificate of {host} is not trusted ({reason}). For a private CA, set SSL_CERT_FILE."
        return ScoutError("upstream_error", message, retryable=False)
    message = f"The browser could not load {host} ({reason or 'no reason given'}). Try later."
    return proxy_failures.get(urls.origin_of(url)) or ScoutError("upstream_error", message)


def not_a_page(url: str) -> ScoutError:
    message = f"{urls.host_of(url)} sent the browser a file or nothing, and no page. Try render=never."
    return ScoutError("unsupported_content", message)


def crashed(url: str) -> ScoutError:
    return ScoutError("unavailable", f"The browser crashed or closed on {urls.host_of(url)}. Try again.")


def late(url: str, seconds: float) -> ScoutError:
    return ScoutError("timeout", f"The browser did not finish {urls.host_of(url)} in {seconds:.1f} s. Try later.")
