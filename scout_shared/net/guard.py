"""Decides whether and by which route a URL may be fetched. There is no switch that turns it off."""

import ipaddress
import socket
from collections.abc import Awaitable, Callable
from typing import Literal
from urllib.parse import urlsplit

from scout_shared import urls
from scout_shared.errors import ScoutError
from scout_shared.net.addresses import is_public, literal_address, looks_public
from scout_shared.settings import Settings
from scout_shared.threads import Threads

Resolver = Callable[[str], Awaitable[list[str]]]
# public: dial only checked addresses. proxy: leave the name to SCOUT_PROXY. private: the operator vouched for it.
Route = Literal["public", "proxy", "private"]

_MAX_LABEL_CHARS = 63
_DNS = Threads("dns", 32)


async def system_resolver(host: str) -> list[str]:
    found = await _DNS.run(lambda: socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


class Guard:
    def __init__(self, settings: Settings, resolver: Resolver = system_resolver) -> None:
        self._allowed_origins = settings.allow_origins
        self._has_proxy = settings.proxy is not None
        self._resolver = resolver

    def route(self, url: str, *, trusted: bool = False) -> Route:
        """Raises `refused_url`. A `trusted` URL is a service that the operator named, and may be private."""
        try:
            scheme, origin = urlsplit(url).scheme, urls.origin_of(url)
        except ValueError:
            raise ScoutError("refused_url", "The address has a malformed host or port.") from None
        if scheme not in ("http", "https"):
            raise ScoutError("refused_url", f"Only http and https addresses can be read, not {scheme[:20]!r}.")
        if origin in self._allowed_origins:
            return "private"
        host = urls.host_of(url)
        if not all(0 < len(label) <= _MAX_LABEL_CHARS for label in host.split(".")):
            raise ScoutError("refused_url", "The address has a malformed host name. Check its dots and spelling.")
        if looks_public(host):
            return "proxy" if self._has_proxy else "private" if trusted else "public"
        if trusted:
            return "private"
        raise _refusal(host)

    async def addresses(self, host: str, route: Route) -> list[str]:
        """Resolves once. The caller must dial one of these, so that a second answer cannot differ from the first."""
        literal = literal_address(host)
        try:
            found = [str(literal)] if literal is not None else await self._resolver(host)
        except (OSError, UnicodeError) as error:
            passing = getattr(error, "errno", None) == socket.EAI_AGAIN
            message = f"The name {host} could not be resolved. Check its spelling, and the network."
            raise ScoutError("upstream_error", message, retryable=passing) from None
        if route == "public" and not all(is_public(ipaddress.ip_address(address)) for address in found):
            raise _refusal(host)
        return found


def _refusal(host: str) -> ScoutError:
    return ScoutError(
        "refused_url",
        f"{host[:100] or 'That host'} is a private, local or reserved address. Scout reads only the public web, "
        "and origins that the operator lists in SCOUT_ALLOW_ORIGINS.",
    )
