"""The one fetcher: every hop guarded, one deadline, capped sizes, and no state shared between calls.

Errors name the host and never the URL, which may hold a key.
"""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from urllib.parse import urljoin

import httpcore
import httpx

from scout_shared import urls
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.cookies import Cookies
from scout_shared.net.dial import open_pool
from scout_shared.net.guard import Guard, Route
from scout_shared.net.inflate import BadEncodingError, inflate
from scout_shared.net.messages import MAX_PAGE_BYTES, MEBIBYTE, FetchRequest, Response
from scout_shared.settings import Settings
from scout_shared.threads import Threads

MAX_REDIRECTS = 5
NETWORK_ERRORS = (httpcore.NetworkError, httpcore.ProtocolError, httpcore.ProxyError, OSError)

_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_HEADERS_FOR_ANY_HOST = frozenset({"accept", "accept-language", "user-agent"})
_STALE_CONNECTION = (httpcore.RemoteProtocolError, httpcore.ReadError, httpcore.WriteError)
_INFLATE = Threads("inflate", 4)

HopCheck = Callable[[str], Awaitable[None]]


@dataclass(frozen=True, slots=True)
class SizeLimit:
    """The most bytes that a body may have, before and after decompression. It may depend on how the body starts."""

    largest: int  # applies until the first `head_bytes` are known
    for_body: Callable[[bytes | bytearray], int]
    head_bytes: int
    text: str  # the limit as the error states it


_DEFAULT_LIMIT = SizeLimit(MAX_PAGE_BYTES, lambda body: MAX_PAGE_BYTES, 0, f"{MAX_PAGE_BYTES // MEBIBYTE} MB")


class Fetcher:
    def __init__(self, settings: Settings, guard: Guard | None = None) -> None:
        self.guard = guard or Guard(settings)
        self._settings = settings
        self._pools: dict[Route, httpcore.AsyncConnectionPool] = {}

    async def fetch(
        self,
        request: FetchRequest,
        deadline: Deadline,
        *,
        check_hop: HopCheck | None = None,
        limit: SizeLimit = _DEFAULT_LIMIT,
    ) -> Response:
        """The response, whatever its status. `check_hop` gets each URL before it is requested, and may raise.

        Raises `refused_url`, `timeout`, `too_large` or `upstream_error`.
        """
        host = urls.host_of(request.url)
        allowed = deadline.remaining
        try:
            async with asyncio.timeout(allowed):
                return await self._follow(request, check_hop, limit)
        except (TimeoutError, httpcore.TimeoutException):
            raise ScoutError("timeout", f"{host} did not finish answering in {allowed:.1f} s. Try later.") from None

    async def aclose(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].aclose()

    async def _follow(self, request: FetchRequest, check_hop: HopCheck | None, limit: SizeLimit) -> Response:
        cookies, on_redirect = Cookies(), request.on_redirect
        for _ in range(MAX_REDIRECTS + 1):
            route = self.guard.route(request.url, trusted=request.trusted)
            if check_hop:
                await check_hop(request.url)
            response = await self._request_once(request, route, cookies, limit)
            if not _will_redirect(request, response.status, response.headers):
                return response
            request = _redirected(request, response)
            if on_redirect:
                on_redirect(request.url, response.status in (301, 308))
        message = f"{urls.host_of(request.url)} redirected more than {MAX_REDIRECTS} times. Try another address."
        raise ScoutError("upstream_error", message, retryable=False)

    async def _request_once(self, request: FetchRequest, route: Route, cookies: Cookies, limit: SizeLimit) -> Response:
        host = urls.host_of(request.url)
        try:
            outgoing = self._encoded(request, cookies)
            incoming = await self._send(outgoing, route)
            try:
                headers = httpx.Headers(incoming.headers)
                will_redirect = _will_redirect(request, incoming.status, headers)
                body = b"" if will_redirect else await _body(incoming, headers, host, limit)
            finally:
                await incoming.aclose()
        except (httpx.InvalidURL, UnicodeError, httpcore.LocalProtocolError):
            raise ScoutError("refused_url", f"The address on {host} is malformed.") from None
        except BadEncodingError as error:
            raise ScoutError("upstream_error", f"{host} sent {error}. Try again.") from None
        except NETWORK_ERRORS as error:
            raise network_failure(host, route, error) from None
        if will_redirect:
            cookies.keep(outgoing.url, headers)
        return Response(str(outgoing.url.copy_with(userinfo=b"")), incoming.status, dict(headers.items()), body)

    def _encoded(self, request: FetchRequest, cookies: Cookies) -> httpx.Request:
        url = httpx.URL(request.url)
        url = url.copy_merge_params(request.params) if request.params else url
        # Two parsers have read this URL. The guard's check holds only if they found the same host.
        if url.raw_host.decode().lower().rstrip(".") != urls.host_of(request.url):
            raise httpx.InvalidURL("ambiguous host")
        headers = httpx.Headers(
            {"User-Agent": self._settings.agent, "Accept": "*/*", "Accept-Encoding": "gzip, br, zstd, deflate"}
        )
        if url.userinfo:
            headers["Authorization"] = "Basic " + base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
        headers.update(request.headers)
        if request.origin_headers:
            headers.update(request.origin_headers.for_url(request.url))
        if cookie := cookies.header_for(url, headers.get("cookie", "")):
            headers["Cookie"] = cookie
        return httpx.Request(
            request.method, url, headers=headers, content=request.content, data=request.form, json=request.json
        )

    async def _send(self, outgoing: httpx.Request, route: Route) -> httpcore.Response:
        if route not in self._pools:
            self._pools[route] = open_pool(self._settings, self.guard, route)
        pool, url = self._pools[route], outgoing.url
        target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        message = httpcore.Request(outgoing.method, target, headers=outgoing.headers.raw, content=outgoing.content)
        was_pooled = any(link.is_idle() and link.can_handle_request(target.origin) for link in pool.connections)
        try:
            return await pool.handle_async_request(message)
        except _STALE_CONNECTION:
            if not was_pooled:
                raise
        # The other end dropped an idle connection, as happens whenever Lambda has been frozen for a while.
        return await pool.handle_async_request(message)


def _will_redirect(request: FetchRequest, status: int, headers: Mapping[str, str]) -> bool:
    return request.follow and status in _REDIRECTS and bool(headers.get("location"))


def _redirected(request: FetchRequest, response: Response) -> FetchRequest:
    try:
        target = urljoin(request.url, response.headers["location"].strip())
        same_origin = urls.origin_of(target) == urls.origin_of(request.url)
    except ValueError:
        message = f"{urls.host_of(request.url)} redirected to a malformed address."
        raise ScoutError("upstream_error", message, retryable=False) from None
    if same_origin and response.status in (307, 308):
        return replace(request, url=target, params={})
    headers = {
        name: value for name, value in request.headers.items() if same_origin or name.lower() in _HEADERS_FOR_ANY_HOST
    }
    return FetchRequest(
        target, headers=headers, origin_headers=request.origin_headers, trusted=request.trusted and same_origin
    )


async def _body(incoming: httpcore.Response, headers: httpx.Headers, host: str, limit: SizeLimit) -> bytes:
    def check_size(size: int, most: int) -> None:
        if size > most:
            raise ScoutError("too_large", f"{host} sent more than Scout reads ({limit.text}). Look for a smaller copy.")

    encoding = headers.get("content-encoding", "")
    length = headers.get("content-length", "")
    declared = int(length) if length.isdecimal() else 0
    raw = bytearray()
    async for chunk in incoming.aiter_stream():
        raw += chunk
        is_head_known = not encoding and len(raw) >= limit.head_bytes
        check_size(max(declared, len(raw)), limit.for_body(raw) if is_head_known else limit.largest)
    body = await _INFLATE.run(inflate, bytes(raw), encoding, limit.largest) if encoding else bytes(raw)
    check_size(max(len(raw), len(body)), limit.for_body(body))
    return body


def network_failure(host: str, route: Route, error: Exception) -> ScoutError:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        message = f"The TLS certificate of {host} is not trusted. If a private CA signed it, set SSL_CERT_FILE."
        return ScoutError("upstream_error", message, retryable=False)
    if isinstance(error, httpcore.ProxyError):
        return ScoutError("upstream_error", f"The proxy would not connect to {host} (status {str(error)[:3]}).")
    if isinstance(error, httpcore.ConnectError):
        through = " through SCOUT_PROXY" if route == "proxy" else ""
        return ScoutError("upstream_error", f"Could not connect to {host}{through}. Try later.")
    return ScoutError("upstream_error", f"{host} broke off its answer or did not speak HTTP. Try again.")
