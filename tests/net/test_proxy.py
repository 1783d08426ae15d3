"""The loopback proxy, driven by an ordinary HTTP client."""

import asyncio
import base64
import socket
import ssl
from contextlib import asynccontextmanager

import httpx
import pytest

from scout_shared.errors import ScoutError
from scout_shared.net.guard import Guard
from scout_shared.net.proxy import GuardedProxy
from scout_shared.settings import Settings
from tests.support.web import Page


async def to_loopback(_):
    return ["127.0.0.1"]


@asynccontextmanager
async def proxied(web, check=lambda _: None, /, **overrides):
    settings = Settings.load(web.env, **overrides)
    tls = ssl.create_default_context(cafile=settings.ssl_cert_file)
    async with (
        GuardedProxy(settings, Guard(settings, to_loopback), check) as proxy,
        httpx.AsyncClient(proxy=proxy.url, verify=tls) as client,
    ):
        yield proxy, client


async def hung_up(proxy, client, url):
    with pytest.raises((httpx.TransportError, ssl.SSLError)):
        await client.get(url)
    return proxy.failures[url]


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_requests_pass_through_the_operators_proxy(web, scheme):
    web["example.org"] = lambda visit: Page([b"got ", visit.body], status=201)
    async with proxied(web) as (_, client):
        reply = await client.post(f"{scheme}://example.org/form?a=%2F", content=b"tea")
    assert (reply.status_code, reply.text) == (201, "got tea")
    assert web.visits[0].url == f"{scheme}://example.org/form?a=%2F"


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_the_operators_proxy_gets_its_credentials_and_its_refusal_is_no_page(web, scheme):
    heads = []

    async def refuse(reader, writer):
        heads.append(await reader.readuntil(b"\r\n\r\n"))
        writer.write(b"HTTP/1.1 407 Sign in\r\nContent-Length: 0\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1", 0) as upstream:
        address = f"http://ann:p%40ss@127.0.0.1:{upstream.sockets[0].getsockname()[1]}"
        async with proxied(web, proxy=address) as (proxy, client):
            assert "status 407" in (await hung_up(proxy, client, f"{scheme}://example.org")).message
    assert b"Proxy-Authorization: Basic " + base64.b64encode(b"ann:p@ss") in heads[0]


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "resolves-to-loopback.example.org"])
async def test_a_private_address_is_never_dialled(web, scheme, host):
    with socket.create_server(("127.0.0.1", 0)) as private:
        private.setblocking(False)
        async with proxied(web, proxy=None) as (proxy, client):
            assert (await hung_up(proxy, client, f"{scheme}://{host}:{private.getsockname()[1]}")).code == "refused_url"
        with pytest.raises(BlockingIOError):
            private.accept()


async def test_an_allowed_origin_is_exact_in_its_scheme(web):
    url = web.direct("/wiki", Page("Minutes"))
    async with proxied(web, allow_origins=web.origin) as (proxy, client):
        assert (await client.get(url)).text == "Minutes"
        assert (await hung_up(proxy, client, web.origin.replace("http", "https"))).code == "refused_url"


async def test_the_callers_check_can_refuse(web):
    def refuse(origin):
        raise ScoutError("refused_url", origin)

    async with proxied(web, refuse) as (proxy, client):
        assert (await hung_up(proxy, client, "https://example.org")).message == "https://example.org"
    assert not web.visits


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_an_endless_body_is_cut_off(web, scheme, monkeypatch):
    monkeypatch.setattr("scout_shared.net.proxy.MAX_TRAFFIC_BYTES", 200_000)
    web["example.org"] = Page(iter(lambda: b"x" * 10_000, None), headers={"Content-Length": str(10**12)})
    async with proxied(web) as (proxy, client):
        with pytest.raises(httpx.TransportError):
            await client.get(f"{scheme}://example.org/")
        with pytest.raises(ScoutError, match="too_large"):
            proxy.check_traffic()


@pytest.mark.parametrize(
    "head", [b"\x00\xff", b"GET / HTTP/1.1\r\nHost: a", b"GET http://example.org:x/ HTTP/1.1\r\nHost: a"]
)
async def test_nonsense_gets_no_answer(web, head, caplog):
    async with proxied(web) as (proxy, _):
        reader, writer = await asyncio.open_connection("127.0.0.1", httpx.URL(proxy.url).port)
        writer.write(head + b"\r\n\r\n")
        assert await reader.read() == b""
        writer.close()
    assert not web.visits
    assert not caplog.records
