"""`scout serve` with clients that stall or hang up."""

import asyncio
import contextlib

import pytest
import uvicorn

from scout_shared.engine import Engine
from scout_shared.settings import Settings
from scout_shared.surfaces import server
from scout_shared.surfaces.backends import LocalBackend
from scout_shared.surfaces.http.app import HttpApp
from scout_shared.surfaces.http.base import HttpResponse

REQUEST = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"


@pytest.fixture
async def running(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "SILENT_SECONDS", 0.5)
    monkeypatch.setattr(server, "TRANSFER_SECONDS", 1.5)
    app = server.AsgiApp(LocalBackend(Engine(Settings(home=tmp_path))), on_loopback=True)
    config = uvicorn.Config(app, port=0, http=server._TimedProtocol, ws="none", log_config=None)
    task = asyncio.create_task((running := uvicorn.Server(config)).serve())
    await until(lambda: running.started)
    yield running
    running.should_exit = True
    await task


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


@contextlib.asynccontextmanager
async def sending(running, data):
    reader, writer = await asyncio.open_connection(*running.servers[0].sockets[0].getsockname())
    with contextlib.closing(writer):
        writer.write(data)
        await until(lambda: running.server_state.connections)
        yield reader, writer


@pytest.mark.parametrize(
    "sent", [b"", REQUEST[:20], REQUEST + REQUEST[:20], b"POST /read HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{"]
)
async def test_a_silent_or_half_sent_request_is_dropped(running, sent):
    async with sending(running, sent):
        await until(lambda: not running.server_state.connections)


async def test_a_request_that_trickles_is_dropped(running):
    async with sending(running, REQUEST[:-2] + b"X: ") as (_, writer):
        await until(lambda: not running.server_state.connections or writer.write(b"x"))


async def test_a_slow_call_is_answered_and_a_reply_that_is_not_taken_is_dropped(running, monkeypatch):
    async def handle(*_):
        await asyncio.sleep(2)
        return HttpResponse(200, "x" * 30_000_000)

    monkeypatch.setattr(HttpApp, "handle", handle)
    async with sending(running, REQUEST) as (reader, _):
        assert await reader.readline() == b"HTTP/1.1 200 OK\r\n"
        await until(lambda: not running.server_state.connections)


async def test_a_call_is_cancelled_when_its_client_hangs_up(running, monkeypatch):
    calls = []

    async def handle(*_):
        calls.append(asyncio.current_task())
        await asyncio.sleep(60)

    monkeypatch.setattr(HttpApp, "handle", handle)
    async with sending(running, REQUEST):
        await until(lambda: calls)
    await until(calls[0].cancelled)
