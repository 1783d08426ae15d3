"""Connection pools that dial only what the guard has checked.

The check sits under the pool, and not in the URL, so connections and certificates stay tied to their host name.
"""

import asyncio
import ssl
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import certifi
import httpcore
import httpx

from scout_shared.errors import ScoutError
from scout_shared.net.guard import Guard, Route
from scout_shared.settings import Settings

_MOST_ADDRESSES = 4
_SECONDS_BEFORE_NEXT_ADDRESS = 2.0


class GuardedBackend(httpcore.AsyncNetworkBackend):
    def __init__(self, guard: Guard, route: Route) -> None:
        self._guard = guard
        self._route = route

    async def connect_tcp(self, host: str, port: int, *args: Any, **kwargs: Any) -> httpcore.AsyncNetworkStream:
        """Ignores httpcore's timeout and socket options, which Scout never sets."""
        *earlier, last = _alternating(await self._guard.addresses(host, self._route))[:_MOST_ADDRESSES]
        for address in earlier:
            try:
                async with asyncio.timeout(_SECONDS_BEFORE_NEXT_ADDRESS):
                    return await httpcore.AnyIOBackend().connect_tcp(address, port)
            except (httpcore.ConnectError, TimeoutError):
                continue
        return await httpcore.AnyIOBackend().connect_tcp(last, port)


def open_pool(settings: Settings, guard: Guard, route: Route) -> httpcore.AsyncConnectionPool:
    tls = tls_context(settings.ssl_cert_file)
    return httpcore.AsyncConnectionPool(
        ssl_context=tls,
        proxy=_proxy(settings.proxy, tls) if route == "proxy" and settings.proxy else None,
        network_backend=GuardedBackend(guard, route),
        max_connections=None,
        max_keepalive_connections=32,
        keepalive_expiry=30,
    )


async def open_tunnel(
    settings: Settings, guard: Guard, route: Route, host: str, port: int
) -> httpcore.AsyncNetworkStream:
    """A raw stream to the host, through SCOUT_PROXY if that is its route."""
    backend = GuardedBackend(guard, route)
    if route != "proxy" or not settings.proxy:
        return await backend.connect_tcp(host, port)
    proxy = _proxy(settings.proxy, tls_context(settings.ssl_cert_file))
    target = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    url = httpcore.URL(scheme=proxy.url.scheme, host=proxy.url.host, port=proxy.url.port, target=target)
    link = httpcore.AsyncHTTPConnection(url.origin, ssl_context=proxy.ssl_context, network_backend=backend)
    headers = [(b"Host", target.encode()), *proxy.headers]
    reply = await link.handle_async_request(httpcore.Request("CONNECT", url, headers=headers))
    if not 200 <= reply.status < 300:
        await link.aclose()
        raise httpcore.ProxyError(str(reply.status))
    stream: httpcore.AsyncNetworkStream = reply.extensions["network_stream"]
    return stream


def _alternating(addresses: list[str]) -> list[str]:
    """IPv4 and IPv6 in turn, IPv4 first: Lambda and many laptops have no IPv6 route."""
    families = [a for a in addresses if ":" not in a], [a for a in addresses if ":" in a]
    return [address for address in chain.from_iterable(zip_longest(*families)) if address]


def _proxy(url: str, tls: ssl.SSLContext) -> httpcore.Proxy:
    proxy = httpx.Proxy(url)
    return httpcore.Proxy(str(proxy.url), auth=proxy.raw_auth, ssl_context=tls if url.startswith("https") else None)


@cache
def tls_context(bundle: Path | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=bundle or certifi.where())
    except OSError:
        raise ScoutError("unavailable", "SSL_CERT_FILE names no readable CA bundle.", retryable=False) from None
