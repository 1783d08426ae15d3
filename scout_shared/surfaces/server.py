"""`scout serve`: the HTTP app under uvicorn."""

import asyncio
import ctypes
import ipaddress
import logging
import platform
import socket
import sys
import time
from collections.abc import Awaitable, Callable
from typing import Any

import h11
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from scout_shared.deadline import CALL_SECONDS, Deadline
from scout_shared.engine import Engine
from scout_shared.errors import ScoutError
from scout_shared.settings import Settings
from scout_shared.surfaces.backends import LocalBackend
from scout_shared.surfaces.http.app import HttpApp
from scout_shared.surfaces.http.base import MAX_BODY_BYTES, HttpRequest, HttpResponse
from scout_shared.surfaces.http.routes import error_response, loggable_path

logger = logging.getLogger(__name__)

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

MAX_CONNECTIONS = 500
MAX_HEAD_BYTES = 2**20  # the URL and the headers
SILENT_SECONDS = 10.0  # for a client that neither sends its request nor takes its reply
TRANSFER_SECONDS = 120.0  # for one that does so slowly
# How long a computing thread may keep the interpreter from a waiting one. A light call waits for it some 50 times.
_SWITCH_SECONDS = 0.0002
_MOST_DISCARDED_BYTES = 64 * 2**20
_CLIENT_GONE = 499  # for the log, as nginx has it
_M_ARENA_MAX = -8  # from malloc.h


class AsgiApp:
    def __init__(self, backend: LocalBackend, *, on_loopback: bool) -> None:
        self._backend = backend
        self._app = HttpApp(lambda: backend, on_loopback=on_loopback)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._lifespan(receive, send)
        elif (body := await _read_body(receive)) is not None:
            await self._respond(scope, body, receive, send)

    async def _lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        engine = self._backend.engine
        if engine.settings.crawl_queue is None and engine.crawls.runner:
            engine.crawls.runner.run_all()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await self._backend.aclose()
        await send({"type": "lifespan.shutdown.complete"})

    async def _respond(self, scope: Message, body: bytes, receive: Receive, send: Send) -> None:
        started = time.monotonic()
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        query = scope["query_string"].decode(errors="replace")
        raw_path = scope["raw_path"].decode(errors="replace")
        request = HttpRequest(scope["method"], scope["path"], query, headers, body, raw_path)
        handling = asyncio.create_task(self._app.handle(request, Deadline.after(CALL_SECONDS)))
        hangup = asyncio.ensure_future(receive())  # after the body, the only message is that the client has gone
        hangup.add_done_callback(lambda _: handling.cancel())
        try:
            response = await handling
        except asyncio.CancelledError:  # which uvicorn would report as a crash
            stopped = error_response(ScoutError("unavailable", "The server is stopping. Try again."), request)
            response = HttpResponse(_CLIENT_GONE) if hangup.done() else stopped
        finally:
            hangup.cancel()
        content = response.body.encode(errors="replace")
        named = response.all_headers() | {"Content-Length": str(len(content))}
        encoded = [(name.encode(), value.encode()) for name, value in named.items()]
        await send({"type": "http.response.start", "status": response.status, "headers": encoded})
        await send({"type": "http.response.body", "body": content})
        # The query string stays out of the log: it holds what people search for, and perhaps a key.
        path = self._backend.engine.settings.scrubbed(loggable_path(request.path))[:100]
        logger.info("%s %a %d %.0f ms", request.method, path, response.status, 1000 * (time.monotonic() - started))


class _TimedProtocol(H11Protocol):
    """Drops a client that stalls. uvicorn times only the pause after a reply, so such clients could fill it."""

    _timer: asyncio.TimerHandle | None = None
    _waiting_since: float | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._restart_timer()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._restart_timer()

    def on_response_complete(self) -> None:
        self._waiting_since = None
        super().on_response_complete()
        self._restart_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._timer:
            self._timer.cancel()

    def _restart_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        now, unsent = self.loop.time(), self.transport.get_write_buffer_size()
        self._waiting_since = self._waiting_since or now
        ends_at = min(now + SILENT_SECONDS, self._waiting_since + TRANSFER_SECONDS)
        self._timer = self.loop.call_at(ends_at, self._check, unsent, ends_at < now + SILENT_SECONDS)

    def _check(self, unsent_before: int, is_last: bool) -> None:
        unsent = self.transport.get_write_buffer_size()
        has_request = self.cycle and not self.cycle.response_complete and self.conn.their_state is not h11.SEND_BODY
        if has_request and not unsent:
            return  # the call's own deadline applies, and its reply restarts the timer
        if unsent < unsent_before and not is_last:
            self._restart_timer()
        else:
            self.transport.abort()


async def _read_body(receive: Receive) -> bytes | None:
    """None if the client disconnected. Bytes past the limit are read and dropped, so that the client gets the 413."""
    body, seen = bytearray(), 0
    while (message := await receive())["type"] == "http.request":
        seen += len(message["body"])
        body += message["body"] if len(body) <= MAX_BODY_BYTES else b""
        if not message["more_body"] or seen > _MOST_DISCARDED_BYTES:
            return bytes(body)
    return None


async def serve(settings: Settings, host: str, port: int) -> None:
    _require_whole_oauth(settings)
    with _bind(host, port) as listener:
        address, port = listener.getsockname()[:2]
        on_loopback = ipaddress.ip_address(address).is_loopback
        credentials = {"a key": settings.api_keys or settings.admin_keys, "an access token": settings.oauth_issuer}
        needed = " or ".join(name for name, is_set in credentials.items() if is_set)
        if not (on_loopback or needed):
            message = f"Other machines could reach {host}, so set SCOUT_API_KEYS to a long random key first."
            raise ScoutError("invalid_request", message)
        _share_one_heap()
        sys.setswitchinterval(_SWITCH_SECONDS)
        config = uvicorn.Config(
            AsgiApp(LocalBackend(Engine(settings)), on_loopback=on_loopback),
            http=_TimedProtocol,
            h11_max_incomplete_event_size=MAX_HEAD_BYTES,
            ws="none",
            lifespan="on",
            access_log=False,
            log_level="warning",
            server_header=False,
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=3,
        )
        logger.setLevel(logging.INFO)
        shown = f"[{address}]" if ":" in address else address
        keys = f"{needed} is needed" if needed else "no key needed"
        print(f"Scout is at http://{shown}:{port} ({keys}). Ctrl-C stops it.", file=sys.stderr, flush=True)
        await uvicorn.Server(config).serve([listener])


def _require_whole_oauth(settings: Settings) -> None:
    if settings.oauth_issuer and not settings.oauth_audience:
        raise ScoutError("invalid_request", "Set SCOUT_OAUTH_AUDIENCE too, to the audience of tokens meant for Scout.")
    if not settings.oauth_issuer and (settings.oauth_audience or settings.oauth_users or settings.oauth_scopes):
        raise ScoutError("invalid_request", "The other SCOUT_OAUTH settings do nothing without SCOUT_OAUTH_ISSUER.")


def _share_one_heap() -> None:
    """glibc gives each thread a heap of its own, and under load each slowly grows to hold the largest page."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _bind(host: str, port: int) -> socket.socket:
    """Binds without listening, so that nobody can connect before `serve` has checked the address."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        if sys.platform != "win32":  # where it would let two servers share the port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host.strip("[]"), port))
    except (OSError, OverflowError, TypeError) as error:
        listener.close()
        message = f"Cannot listen on {host}:{port}: {error}. Try another --host or --port."
        raise ScoutError("invalid_request" if isinstance(error, OverflowError) else "unavailable", message) from None
    return listener
