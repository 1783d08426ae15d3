"""What real Chromium returns, and what it may reach."""

import asyncio
import gzip
import json
import socket
import ssl
import time

import pytest
import trustme

from scout_shared.errors import ScoutError
from scout_shared.read.browser.renderer import Payload
from tests.support import web as fake_web
from tests.support.web import RESET, Page, Web, json_page, redirect

pytestmark = pytest.mark.asyncio(loop_scope="module")

PROSE = "The lighthouse keeper trimmed the wick each evening before the boats came home. " * 6


def app(script, body=""):
    return Page(f"<title>App</title><main id=root>{body}</main><script>{script}</script>")


async def failure(rendering):
    with pytest.raises(ScoutError) as caught:
        await rendering
    return caught.value


@pytest.fixture
def private():
    with Web() as private:
        private.direct("/", Page("The payroll"))
        yield private


async def test_a_script_built_page_comes_with_its_json(render, web):
    web["app.example.org/start"] = redirect("/story")
    web["app.example.org/story"] = app(
        "fetch('/api/big'); fetch('/api/missing');"
        "fetch('/api/story?id=7&token=hush').then(r => r.json()).then(story => root.textContent = story.text)"
    )
    web["app.example.org/api/story"] = lambda _: time.sleep(0.8) or json_page({"text": PROSE})
    web["app.example.org/api/big"] = json_page("x" * 3_000_000)
    page = await render("https://app.example.org/start", user_agent="Tester/1")
    endpoint = "https://app.example.org/api/story?id=&token="
    assert (page.url, page.status) == ("https://app.example.org/story", 200)
    assert f'<main id="root">{PROSE}</main>' in page.html
    assert page.payloads == (Payload(endpoint, json.dumps({"text": PROSE})),)
    assert set(page.api_endpoints) == {endpoint, "https://app.example.org/api/big"}
    assert {visit.headers["user-agent"] for visit in web.visits} == {"Tester/1"}
    assert all("app.example.org" in visit.url for visit in web.visits)


async def test_shadow_trees_are_flattened_and_heavy_files_are_not_loaded(render, web):
    web["app.example.org/page"] = app(
        "root.attachShadow({mode: 'open'}).innerHTML = '<h1>Tides \\ud800</h1><slot></slot>'; alert('Hello')",
        f"<p>{PROSE}</p><noscript>Turn scripts on</noscript><img src=/a.png><video src=/a.mp4 autoplay></video>"
        "<style>@font-face {font-family: a; src: url(/a.woff)} p {font-family: a}</style>",
    )
    page = await render("http://app.example.org/page")
    assert f"<h1>Tides \ufffd</h1><slot><p>{PROSE}</p>" in page.html
    assert "Turn scripts on" not in page.html
    assert [visit.url for visit in web.visits] == ["http://app.example.org/page"]


async def test_a_page_that_polls_for_ever_is_returned_as_it_stands(render, web, monkeypatch):
    monkeypatch.setattr("scout_shared.read.browser.tab._BUSY_SECONDS", 0.5)
    web["app.example.org/page"] = app("fetch('/wait'); setInterval(() => fetch('/poll'), 200)", PROSE)
    web["app.example.org/wait"] = web.hang
    assert PROSE in (await render("https://app.example.org/page")).html


async def test_a_script_redirect_is_followed_and_nothing_carries_over_to_the_next_page(render, web):
    web["app.example.org/one"] = app("document.cookie = 'seen=1'; setTimeout(() => location = '/two', 300)")
    web["app.example.org/two"] = Page(PROSE, status=403)
    page = await render("https://app.example.org/one")
    assert (page.url, page.status) == ("https://app.example.org/two", 403)
    await render("https://app.example.org/two")
    assert [visit.headers.get("cookie") for visit in web.visits_to("/two")] == ["seen=1", None]


async def test_no_kind_of_request_reaches_a_private_or_denied_host(render, web, private):
    with socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind(("127.0.0.1", 0))
        stun.setblocking(False)
        reach = f"fetch('{private.origin}'); new WebSocket('{private.origin.replace('http', 'ws')}');"
        web["app.example.org/worker.js"] = Page(reach + "fetch('/from-worker')", "text/javascript")
        web["app.example.org/bounce"] = redirect(private.origin)
        web["app.example.org/page"] = app(
            f"""{reach} fetch('/bounce'); new Worker('/worker.js'); navigator.sendBeacon('{private.origin}', 'x');
            fetch('https://cdn.tracker.example/'); new WebSocket('ws://app.example.org/socket');
            const call = new RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.1:{stun.getsockname()[1]}'}}]}});
            call.createDataChannel('x'); call.setLocalDescription(); fetch('/tried')""",
            f"{PROSE}<iframe src={private.origin}></iframe>",
        )
        expected = ("/from-worker", "/socket", "/bounce", "/tried")

        def once_all_were_tried(_):
            while not all(map(web.visits_to, expected)) and not web.closing.wait(0.05):
                pass
            return Page()

        web["app.example.org/tried"] = once_all_were_tried
        assert PROSE in (await render("http://app.example.org/page", deny_domains="tracker.example")).html
        with pytest.raises(BlockingIOError):
            stun.recv(1)
    assert all(map(web.visits_to, expected))
    assert not private.visits
    assert all("app.example.org" in visit.url for visit in web.visits)


async def test_the_page_cannot_be_led_to_a_refused_address(render, web, private, tmp_path):
    ways = [
        redirect(private.origin),
        app(f"location = '{private.origin}'"),
        redirect(tmp_path.as_uri()),
        redirect("https://denied.example.org/"),
        redirect("https://unlisted.example.net/"),
    ]
    for number, way in enumerate(ways):
        web[f"app.example.org/{number}"] = way
    policy = {"allow_domains": "example.org", "deny_domains": "denied.example.org"}
    urls = [*(f"http://app.example.org/{number}" for number in range(len(ways))), "chrome://version", tmp_path.as_uri()]
    errors = await asyncio.gather(*(failure(render(url, **policy)) for url in urls))
    assert [error.code for error in errors] == ["refused_url"] * len(urls)
    assert not private.visits
    assert all("app.example.org" in visit.url for visit in web.visits)


async def test_an_allowed_origin_renders_and_opens_no_other_port(render, web, private):
    url = web.direct("/wiki", app(f"fetch('{private.origin}')", PROSE))
    assert PROSE in (await render(url, allow_origins=web.origin, proxy=None)).html
    assert not private.visits


async def test_certificates_are_still_checked_with_a_private_authority(render, web, monkeypatch):
    stranger = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("forged.example.org").configure_cert(stranger)
    contexts = {"forged.example.org": stranger, "misnamed.example.org": fake_web.tls_for("other.example.org")}
    monkeypatch.setattr(fake_web, "tls_for", contexts.get)
    forged, misnamed = await asyncio.gather(*(failure(render(f"https://{host}/")) for host in contexts))
    assert "ERR_CERT_AUTHORITY_INVALID" in forged.message
    assert "ERR_CERT_COMMON_NAME_INVALID" in misnamed.message
    assert not web.visits


async def test_a_status_without_a_page_is_returned_as_such(render, web):
    web["app.example.org/gone"] = Page("Gone", "text/plain", 410)
    web["app.example.org/login"] = Page("Who are you?", status=401, headers={"WWW-Authenticate": 'Basic realm="x"'})
    pages = await asyncio.gather(render("https://app.example.org/gone"), render("https://app.example.org/login"))
    assert [(page.status, page.html) for page in pages] == [(410, ""), (401, "")]


async def test_what_is_no_page_is_an_error_and_never_the_browsers_own_page(render, web):
    answers = [
        (RESET, "upstream_error"),
        (Page(b"PK", "application/zip"), "unsupported_content"),
        (json_page(PROSE), "unsupported_content"),
        (Page(b"%PDF-1.4", "application/pdf"), "unsupported_content"),
        (Page(gzip.compress(b"<!--" + b" " * 11 * 2**20), headers={"Content-Encoding": "gzip"}), "too_large"),
    ]
    for number, (answer, _) in enumerate(answers):
        web[f"app.example.org/{number}"] = answer
    errors = await asyncio.gather(*(failure(render(f"http://app.example.org/{n}")) for n in range(len(answers))))
    assert [error.code for error in errors] == [code for _, code in answers]


async def test_a_script_that_never_yields_costs_one_call(render, web):
    web["app.example.org/stuck"] = app("for (;;);")
    web["app.example.org/fine"] = Page(PROSE)
    assert (await failure(render("https://app.example.org/stuck", seconds=1.5))).code == "timeout"
    assert PROSE in (await render("https://app.example.org/fine")).html
