import base64
import gzip

import httpcore
import pytest

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.fetch import Fetcher
from scout_shared.net.guard import Guard
from scout_shared.net.messages import MEBIBYTE, FetchRequest, Response
from scout_shared.settings import Settings
from tests.support.web import RESET, Page, Web, redirect


@pytest.fixture
async def fetch(web):
    fetcher = Fetcher(Settings.load(web.env, allow_origins=web.origin))

    async def fetch(url, seconds=20, **fields):
        return await fetcher.fetch(FetchRequest(url, **fields), Deadline.after(seconds))

    yield fetch
    await fetcher.aclose()


async def test_a_request_arrives_as_it_was_described(web, fetch):
    web["api.example.org"] = Page(gzip.compress(b"fine"), headers={"Content-Encoding": "gzip"})
    response = await fetch("https://api.example.org/a b?x=1", method="POST", params={"q": "é&=\r\n"}, form={"f": "1 2"})
    assert (response.status, response.body) == (200, b"fine")
    assert web.visits[0].url.startswith("https://api.example.org/a%20b?x=1&")
    assert web.visits[0].params == {"x": "1", "q": "é&=\r\n", "f": "1 2"}


async def test_five_redirects_are_followed_and_a_sixth_is_not(web, fetch):
    for hop in range(1, 7):
        web[f"a.example.org/{hop}"] = redirect(f"/{hop - 1}")
    web["a.example.org/0"] = Page("end")
    assert (await fetch("https://a.example.org/5")).url == "https://a.example.org/0"
    with pytest.raises(ScoutError, match="redirected more than 5"):
        await fetch("https://a.example.org/6")


@pytest.mark.parametrize("trusted", [False, True])
async def test_a_redirect_to_a_private_service_is_refused(web, fetch, trusted):
    with Web() as private:
        start = web.direct("/bounce", redirect(private.direct("/secret", Page("secret"))))
        with pytest.raises(ScoutError, match="refused_url"):
            await fetch(start, trusted=trusted)
        assert private.visits == []


async def test_the_checked_address_is_the_one_dialled(web, monkeypatch):
    answers, dialled = iter([["93.184.216.34"], ["127.0.0.1"]]), []
    connect = httpcore.AnyIOBackend.connect_tcp

    async def rebinding_resolver(host):
        return next(answers)

    async def connect_to_the_fake_web(self, host, port):
        dialled.append(host)
        return await connect(self, "127.0.0.1", web.server_port)

    monkeypatch.setattr(httpcore.AnyIOBackend, "connect_tcp", connect_to_the_fake_web)
    web["rebind.example.org"] = Page("public", headers={"Connection": "close"})
    fetcher = Fetcher(Settings(), Guard(Settings(), rebinding_resolver))
    assert (await fetcher.fetch(FetchRequest("http://rebind.example.org/"), Deadline.after(20))).body == b"public"
    with pytest.raises(ScoutError, match="refused_url"):
        await fetcher.fetch(FetchRequest("http://rebind.example.org/"), Deadline.after(20))
    assert dialled == ["93.184.216.34"]


async def test_cookies_and_credentials_stay_with_one_origin_and_one_fetch(web, fetch):
    web["a.example.org/in"] = redirect("/set", headers={"Set-Cookie": "seen=1"})
    web["a.example.org/set"] = redirect("https://b.example.org/out")
    await fetch("https://ann:p%40ss@a.example.org/in", headers={"X-Key": "k", "Accept": "text/html"})
    await fetch("https://a.example.org/later")
    _, same, other, later = (visit.headers for visit in web.visits)
    assert same["cookie"] == "seen=1"
    assert same["authorization"] == "Basic " + base64.b64encode(b"ann:p@ss").decode()
    assert other["accept"] == "text/html"
    assert not {"cookie", "authorization", "x-key"} & (other.keys() | later.keys())


@pytest.mark.parametrize(
    ("cookie", "setter", "target", "is_sent"),
    [
        ("Domain=example.org", "https://id.example.org/", "https://www.example.org/", True),
        ("Domain=.example.org; Secure", "https://a.id.example.org/", "https://example.org/", True),
        ("Domain=example.org", "https://ann:pw@id.example.org/", "https://www.example.org/", True),
        ("", "https://example.org/", "https://www.example.org/", False),
        ("Domain=example.net", "https://id.example.org/", "https://www.example.net/", False),
        ("Domain=example.org", "https://id.example.org/", "https://badexample.org/", False),
        ("Domain=co.uk", "https://one.co.uk/", "https://two.co.uk/", False),
        ("Domain=github.io", "https://one.github.io/", "https://two.github.io/", False),
        ("Domain=example.org; Secure", "https://id.example.org/", "http://www.example.org/", False),
        ("Domain=example.org; Path=/account", "https://id.example.org/", "https://www.example.org/", False),
        ("Domain=example.org; Max-Age=0", "https://id.example.org/", "https://www.example.org/", False),
    ],
)
async def test_a_cookie_goes_where_its_attributes_allow(web, fetch, cookie, setter, target, is_sent):
    web[setter.partition("://")[2].rpartition("@")[2]] = redirect(target, headers={"Set-Cookie": f"seen=1; {cookie}"})
    await fetch(setter)
    assert web.visits[1].headers.get("cookie") == ("seen=1" if is_sent else None)


async def test_a_request_with_a_key_is_not_redirected(web, fetch):
    web["api.example.org"] = redirect("https://elsewhere.example.net/")
    assert (await fetch("https://api.example.org/", follow=False)).status == 302
    assert len(web.visits) == 1


async def test_the_deadline_covers_the_whole_body(web, fetch):
    web["slow.example.org"] = lambda _: Page(b"drip" for _ in iter(lambda: web.closing.wait(0.02), True))
    with pytest.raises(ScoutError, match="timeout"):
        await fetch("https://slow.example.org/", seconds=0.5)


async def test_a_body_past_the_default_limit_is_refused(web, fetch):
    web["a.example.org"] = Page(bytes(11 * MEBIBYTE))
    with pytest.raises(ScoutError, match=r"too_large.*\(10 MB\)"):
        await fetch("http://a.example.org/")


@pytest.mark.parametrize("page", [RESET, Page(iter([b"half"]), headers={"Content-Length": "99"})])
async def test_a_broken_answer_names_the_host_and_not_the_url(web, fetch, page):
    web["api.example.org"] = page
    with pytest.raises(ScoutError, match=r"upstream_error: api\.example\.org") as caught:
        await fetch("https://api.example.org/?key=hush")
    assert "hush" not in caught.value.message


async def test_a_connection_that_went_stale_is_tried_once_more(web, fetch):
    pages = iter([Page("one"), RESET, Page("two")])
    web["a.example.org"] = lambda _: next(pages)
    assert [(await fetch("https://a.example.org/")).body for _ in range(2)] == [b"one", b"two"]


async def test_an_untrusted_certificate_is_named(web):
    with pytest.raises(ScoutError, match="certificate"):
        await Fetcher(Settings(proxy=web.origin)).fetch(FetchRequest("https://a.example.org/"), Deadline.after(20))


@pytest.mark.parametrize(
    ("value", "seconds"), [("120", 120), ("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("soon", None), ("-1", None), ("", None)]
)
def test_retry_after(value, seconds):
    assert Response("", 429, {"retry-after": value}, b"").retry_after == seconds
