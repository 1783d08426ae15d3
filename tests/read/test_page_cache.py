import asyncio
import threading
import time

import pytest

from tests.support.reading import ARTICLE, JINA_COPY, SHELL, THIN, failure, read, steps
from tests.support.web import Page, redirect

URL = "https://orchard.example.org/pruning"
HOST = "orchard.example.org"


async def test_another_instance_reads_the_same_page_without_a_fetch(web, make_engine):
    web[HOST] = ARTICLE
    first, second = await read(make_engine(), URL), await read(make_engine(), f"{URL}#plums")
    assert (first.cached, second.cached, steps(second), len(web.visits)) == (False, True, "cache:ok", 1)
    assert (first.text, first.content_hash, first.retrieved_at) == (
        second.text,
        second.content_hash,
        second.retrieved_at,
    )


@pytest.mark.parametrize("ending", ["?utm_source=feed", "/", "#!/plums", "#/plums"])
async def test_only_the_exact_address_is_the_same_page(web, make_engine, ending):
    web[HOST], engine = ARTICLE, make_engine()
    await read(engine, URL)
    assert not (await read(engine, URL + ending)).cached


async def test_fresh_replaces_the_copy(web, make_engine):
    web[HOST], engine = ARTICLE, make_engine()
    await read(engine, URL)
    web[HOST] = Page("The orchard has been sold.", "text/plain")
    assert steps(await read(engine, URL, fresh=True)) == "cache:skipped http:ok"
    assert (await read(engine, URL)).text == "The orchard has been sold."


async def test_a_copy_lasts_ten_minutes(web, make_engine, monkeypatch):
    web[HOST], engine, now = ARTICLE, make_engine(), time.time()
    await read(engine, URL)
    for later, cached in ((590, True), (660, False)):
        monkeypatch.setattr(time, "time", lambda later=later: now + later)
        assert (await read(engine, URL)).cached == cached


@pytest.mark.parametrize(
    ("answer", "first", "second", "method"),
    [
        (ARTICLE, {}, {"render": "always"}, "browser"),
        (ARTICLE, {"render": "always"}, {"render": "never"}, "html"),
        (THIN, {"render": "never"}, {}, "browser"),
        (SHELL, {"render": "never"}, {"jina_fallback": False}, "browser"),
    ],
)
async def test_a_copy_must_suit_the_request(web, make_engine, fake_browser, answer, first, second, method):
    web[HOST], engine = answer, make_engine()
    web["r.jina.ai"] = JINA_COPY if answer is SHELL else Page(status=429)
    await read(engine, URL, **first)
    reply = await read(engine, URL, **second)
    assert (reply.cached, reply.method) == (False, method)
    assert (await read(engine, URL, **second)).cached


async def test_a_thin_page_that_nothing_improves_is_cached(web, make_engine):
    web[HOST], engine = THIN, make_engine()
    assert [(await read(engine, URL)).cached for _ in range(2)] == [False, True]


@pytest.mark.parametrize("kind", ["signed", "password", "private", "redirect", "fragment"])
async def test_a_confidential_page_stays_in_this_process(web, make_engine, writes, kind):
    web[HOST], web["link.example.org"] = ARTICLE, redirect(f"{URL}?sig=9c1e")
    url = {
        "signed": f"{URL}?X-Goog-Signature=9c1e",
        "password": f"https://ada:hunter2@{HOST}/pruning",
        "private": web.direct("/wiki", ARTICLE),
        "redirect": "https://link.example.org/p",
        "fragment": f"{URL}#id_token=9c1e",
    }[kind]
    engine = make_engine(allow_origins=web.origin)
    replies = [await read(engine, url) for _ in range(2)]
    assert ([reply.cached for reply in replies], writes) == ([False, True], [])
    assert "hunter2" not in str([reply.body() for reply in replies])


async def test_a_page_behind_a_password_is_not_served_without_it(web, make_engine):
    web[HOST], engine = lambda visit: ARTICLE if "authorization" in visit.headers else Page(status=401), make_engine()
    await read(engine, f"https://ada:hunter2@{HOST}/pruning")
    assert (await failure(engine, URL)).code == "blocked"


@pytest.fixture
def gate(web):
    """Holds the article back until it is set."""
    opened = threading.Event()
    web[HOST] = lambda visit: opened.wait(30) and ARTICLE
    yield opened
    opened.set()


async def until_visits(web, count):
    while len(web.visits) < count:  # noqa: ASYNC110
        await asyncio.sleep(0.01)


async def test_simultaneous_reads_share_one_fetch_and_outlive_a_cancelled_one(web, make_engine, gate):
    engine = make_engine()
    first, *others = [asyncio.create_task(read(engine, URL, view=view)) for view in ("text", "text", "outline")]
    await until_visits(web, 1)
    first.cancel()
    await asyncio.sleep(0.01)
    gate.set()
    assert [reply.title for reply in await asyncio.gather(*others)] == ["Pruning", "Pruning"]
    assert len(web.visits) == 1


@pytest.mark.parametrize("hasty_first", [True, False])
async def test_a_short_deadline_fails_only_its_own_caller(web, make_engine, gate, hasty_first):
    engine = make_engine()
    calls = {"hasty": failure(engine, URL, seconds=0.4), "patient": read(engine, URL)}
    tasks = {name: asyncio.create_task(calls[name]) for name in sorted(calls, reverse=not hasty_first)}
    assert (await tasks["hasty"]).code == "timeout"
    gate.set()
    assert (await tasks["patient"]).title == "Pruning"
