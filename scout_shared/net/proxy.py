"""An HTTP proxy on loopback that puts a browser behind the guard, since interception misses redirects and sockets.

It never writes an error page, which a browser would show as content. It disconnects, and adds the cause to `failures`.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable
from typing import Self
from urllib.parse import urlsplit

import h11
import httpcore

from scout_shared import urls
from scout_shared.errors import ScoutError
from scout_shared.net.dial import open_pool, open_tunnel
from scout_shared.net.fetch import NETWORK_ERRORS, network_failure
from scout_shared.net.guard import Guard, Route
from scout_shared.net.messages import MEBIBYTE
from scout_shared.settings import Settings

MAX_TRAFFIC_BYTES = 50 * MEBIBYTE  # in both directions, over the proxy's life
MAX_CONNECTIONS = 128

_CHUNK = 2**16
_MAX_HEAD_BYTES = 2**18
_TLS_HANDSHAKE = b"\x16"
_HOP_HEADERS = frozenset({b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization", b"upgrade"})

Headers = list[tuple[bytes, bytes]]


class GuardedProxy:
    """Serves one page, inside `async with`. `check` sees each origin that the guard has passed, and may refuse it."""

    def __init__(self, settings: Settings, guard: Guard, check: Callable[[str], None]) -> None:
        self.failures: dict[str, ScoutError] = {}  # by origin
        self._settings = settings
        self._guard = guard
        self._check = check
        self._traffic = 0
        self._pools: dict[Route, httpcore.AsyncConnectionPool] = {}
        self._clients: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        await _cancel(self._clients)
        for pool in self._pools.values():
            await pool.aclose()

    def check_traffic(self) -> None:
        """Raises `too_large` once the cap is passed."""
        if self._traffic > MAX_TRAFFIC_BYTES:
            message = f"The page moved more than {MAX_TRAFFIC_BYTES // MEBIBYTE} MB in the browser. Try render=never."
            raise ScoutError("too_large", message)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._clients) >= MAX_CONNECTIONS or not self._server.is_serving():
            writer.close()
            return
        task = asyncio.create_task(self._serve(_Client(reader, writer, self._count)))
        self._clients.add(task)
        task.add_done_callback(self._clients.discard)
        task.add_done_callback(lambda _: writer.close())

    def _count(self, data: bytes) -> None:
        self._traffic += len(data)
        self.check_traffic()

    async def _serve(self, client: "_Client") -> None:
        with contextlib.suppress(ScoutError, h11.ProtocolError, ValueError, OSError):
            request = await client.next_event()
            if not isinstance(request, h11.Request):
                return
            url, opening = request.target.decode(), b""
            if request.method == b"CONNECT":
                # Origins are allowed by scheme too, and only the first bytes tell TLS from a plain WebSocket.
                opening = await client.open_tunnel()
                url = f"{'https' if opening.startswith(_TLS_HANDSHAKE) else 'http'}://{url}"
                if not opening:
                    return
            origin = urls.origin_of(url)
            try:
                await self._relay(client, request, url, opening)
            except ScoutError as error:
                self.failures[origin] = error

    async def _relay(self, client: "_Client", request: h11.Request, url: str, opening: bytes) -> None:
        route = self._guard.route(url)
        self._check(urls.origin_of(url))
        try:
            if opening:
                await self._tunnel(client, url, route, opening)
            else:
                await self._forward(client, request, url, route)
        except NETWORK_ERRORS as error:
            raise network_failure(urls.host_of(url), route, error) from None

    async def _tunnel(self, client: "_Client", url: str, route: Route, opening: bytes) -> None:
        stream = await open_tunnel(self._settings, self._guard, route, urls.host_of(url), urlsplit(url).port or 443)
        try:
            await stream.write(opening)
            directions = [
                asyncio.create_task(_pump(client.read, stream.write)),
                asyncio.create_task(_pump(lambda: stream.read(_CHUNK), client.write)),
            ]
            try:
                await asyncio.wait(directions, return_when=asyncio.FIRST_COMPLETED)
            finally:
                await _cancel(directions)
        finally:
            await stream.aclose()

    async def _forward(self, client: "_Client", request: h11.Request, url: str, route: Route) -> None:
        """One request per connection, so that each is checked by its own URL."""
        if route not in self._pools:
            self._pools[route] = open_pool(self._settings, self._guard, route)
        parts = urlsplit(url)
        path = url.removeprefix(f"http://{parts.netloc}") or "/"
        target = httpcore.URL(scheme=parts.scheme, host=urls.host_of(url), port=parts.port, target=path)
        headers, body = _passed_on(request.headers.raw_items()), await client.body()
        async with self._pools[route].stream(request.method, target, headers=headers, content=body or None) as reply:
            if reply.status == 407:
                raise httpcore.ProxyError("407")
            await client.send(h11.Response(status_code=reply.status, headers=_passed_on(reply.headers)))
            async for chunk in reply.aiter_stream():
                await client.send(h11.Data(chunk))
            await client.send(h11.EndOfMessage())


class _Client:
    """The browser's end of one connection. Every byte is counted."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, count: Callable[[bytes], None]
    ) -> None:
        self._reader = reader
        self._writer = writer
        self._count = count
        self._http = h11.Connection(h11.SERVER, max_incomplete_event_size=_MAX_HEAD_BYTES)

    async def read(self) -> bytes:
        data = await self._reader.read(_CHUNK)
        self._count(data)
        return data

    async def write(self, data: bytes) -> None:
        self._count(data)
        self._writer.write(data)
        await self._writer.drain()

    async def next_event(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._http.receive_data(await self.read())
        return event

    async def body(self) -> bytes:
        chunks = []
        while isinstance(event := await self.next_event(), h11.Data):
            chunks.append(event.data)
        return b"".join(chunks)

    async def send(self, event: h11.Event) -> None:
        await self.write(self._http.send(event) or b"")

    async def open_tunnel(self) -> bytes:
        """Agrees to a CONNECT, and gives the first bytes sent through it."""
        await self.write(b"HTTP/1.1 200 OK\r\n\r\n")
        return self._http.trailing_data[0] or await self.read()


def _passed_on(headers: Headers) -> Headers:
    return [*((name, value) for name, value in headers if name.lower() not in _HOP_HEADERS), (b"Connection", b"close")]


async def _pump(read: Callable[[], Awaitable[bytes]], write: Callable[[bytes], Awaitable[None]]) -> None:
    while data := await read():
        await write(data)


async def _cancel(tasks: Iterable[asyncio.Task[None]]) -> None:
    tasks = list(tasks)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
