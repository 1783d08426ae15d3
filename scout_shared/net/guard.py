"""Decides whether and by which route a URL may be fetched. There is no switch that turns it off."""

import ipaddress
import re
import socket
from collections.abc import Awaitable, Callable
from ipaddress import IPv4Address, IPv6Address
from typing import Literal
from urllib.parse import urlsplit

from scout_shared import urls
from scout_shared.errors import ScoutError
from scout_shared.settings import Settings
from scout_shared.threads import Threads

Resolver = Callable[[str], Awaitable[list[str]]]
# public: dial only checked addresses. proxy: leave the name to SCOUT_PROXY. private: the operator allowed it.
Route = Literal["public", "proxy", "private"]

_MAX_LABEL_CHARS = 63
_DNS = Threads("dns", 32)

_GLOBAL_UNICAST_V6 = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Listed here because `ipaddress.is_global` passes NAT64, 6to4, mapped CGNAT and multicast addresses.
_NOT_PUBLIC = [
    ipaddress.ip_network(network)
    for network in (
        "0.0.0.0/8",  # this host
        "10.0.0.0/8",
        "100.64.0.0/10",  # carrier-grade NAT
        "127.0.0.0/8",
        "168.63.129.16/32",  # Azure's host services
        "169.254.0.0/16",  # link-local, with the clouds' metadata services
        "172.16.0.0/12",
        "192.0.0.0/24",  # protocol assignments
        "192.0.2.0/24",  # documentation
        "192.88.99.0/24",  # 6to4 relays
        "192.168.0.0/16",
        "198.18.0.0/15",  # benchmarking
        "198.51.100.0/24",  # documentation
        "203.0.113.0/24",  # documentation
        "224.0.0.0/3",  # multicast, reserved and broadcast
        "2001::/23",  # protocol assignments, with Teredo
        "2001:db8::/32",  # documentation
        "2002::/16",  # 6to4
        "3fff::/20",  # documentation
    )
]
_LOCAL_SUFFIXES = frozenset(
    {"localhost", "localdomain", "local", "internal", "intranet", "private", "corp", "home", "lan", "arpa", "onion"}
)
_NUMERIC_LABEL = re.compile(r"\d+|0x[0-9a-f]*")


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
            temporary = getattr(error, "errno", None) == socket.EAI_AGAIN
            message = f"The name {host} could not be resolved. Check its spelling, and the network."
            raise ScoutError("upstream_error", message, retryable=temporary) from None
        if route == "public" and not all(is_public(ipaddress.ip_address(address)) for address in found):
            raise _refusal(host)
        return found


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if address not in _GLOBAL_UNICAST_V6:
            return False
    return not any(address in network for network in _NOT_PUBLIC)


def literal_address(host: str) -> IPv4Address | IPv6Address | None:
    """The address that `host` spells, read as libc reads it: 127.1, 0x7f000001 and 2130706433 are all loopback."""
    try:
        return IPv6Address(host) if ":" in host else IPv4Address(socket.inet_aton(host))
    except (OSError, ValueError):
        return None


def looks_public(host: str) -> bool:
    """The checks that need no DNS lookup. `host` is as `urls.host_of` gives it."""
    if (address := literal_address(host)) is not None:
        return is_public(address)
    *labels, last = host.split(".")
    # A proxy might decode a percent sign, or read a numeric name that libc rejects.
    is_ambiguous = "%" in host or ":" in host or bool(_NUMERIC_LABEL.fullmatch(last))
    return bool(labels) and last not in _LOCAL_SUFFIXES and not is_ambiguous


def _refusal(host: str) -> ScoutError:
    return ScoutError(
        "refused_url",
        f"{host[:100] or 'That host'} is a private, local or reserved address. Scout reads only the public web, "
        "and origins that the operator lists in SCOUT_ALLOW_ORIGINS.",
    )
