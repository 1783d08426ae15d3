import time

from scout_shared.errors import ScoutError
from scout_shared.store.base import TimedStore
from scout_shared.store.profiles import RETEST_SECONDS
from tests.support.reading import ARTICLE, BOT_CHECK, JINA_COPY, SHELL, read, steps
from tests.support.web import Page, redirect

HOST = "app.example.org"
SITE = f"https://{HOST}"


async def test_the_second_page_of_a_script_only_site_goes_straight_to_the_browser(
    web, make_engine, fake_browser, writes
):
    web[HOST], web["docs.example.org"] = SHELL, ARTICLE
    await read(make_engine(), f"{SITE}/1")
    other_instance = make_engine()
    assert steps(await read(other_instance, f"{SITE}/2")) == "cache:empty browser:ok http:skipped"
    assert steps(await read(other_instance, "https://docs.example.org/")) == "cache:empty http:ok"
    assert (len(web.visits_to(HOST)), writes.count("profile")) == (1, 1)


async def test_a_lesson_is_tested_again_and_dropped(web, make_engine, fake_browser, monkeypatch):
    web[HOST], engine, now = SHELL, make_engine(), time.time()
    await read(engine, f"{SITE}/1")
    web[HOST] = ARTICLE
    monkeypatch.setattr(time, "time", lambda: now + RETEST_SECONDS + 60)
    assert [(await read(engine, f"{SITE}/{page}")).method for page in (2, 3)] == ["html", "html"]


async def test_a_shortcut_that_fails_or_does_not_fit_falls_back_to_http(web, make_engine, fake_browser):
    web[HOST], engine = SHELL, make_engine()
    await read(engine, f"{SITE}/1")
    web[HOST], web[f"{HOST}/notes.txt"] = ARTICLE, Page("Plain notes.", "text/plain")
    assert steps(await read(engine, f"{SITE}/notes.txt")) == "cache:empty http:ok"
    fake_browser.html = ScoutError("unavailable", "Crashed.")
    assert steps(await read(engine, f"{SITE}/2")) == "cache:empty browser:error http:ok"
    assert steps(await read(engine, f"{SITE}/3")) == "cache:empty http:ok"


async def test_a_site_that_turns_the_browser_away_is_not_rendered_again(web, make_engine, fake_browser):
    web[HOST], web["r.jina.ai"], fake_browser.html, engine = Page(status=403), JINA_COPY, BOT_CHECK, make_engine()
    await read(engine, f"{SITE}/1")
    assert steps(await read(engine, f"{SITE}/2")) == "cache:empty http:blocked browser:skipped jina:ok"


async def test_a_host_that_is_no_discourse_is_asked_once(web, make_engine):
    web[HOST], engine = ARTICLE, make_engine()
    assert steps(await read(engine, f"{SITE}/t/apples/1")) == "cache:empty discourse:error http:ok"
    assert steps(await read(engine, f"{SITE}/t/plums/2")) == "cache:empty discourse:skipped http:ok"


async def test_nothing_is_learnt_from_a_short_link_or_a_signed_address(web, make_engine, fake_browser, writes):
    web[HOST], web["link.example.org"], engine = SHELL, redirect(f"{SITE}/1"), make_engine()
    await read(engine, f"{SITE}/2?token=9c1e")
    fake_browser.ends_at = f"{SITE}/1"
    await read(engine, "https://link.example.org/1")
    assert writes == ["page"]


async def test_patterns_seen_on_a_site_show_for_its_other_pages(web, make_engine, fake_browser):
    web[HOST], engine = ARTICLE, make_engine()
    fake_browser.extras = {"api_endpoints": (f"{SITE}/api/notes/41?user=ada",)}
    await read(engine, f"{SITE}/1", render="always")
    assert (await read(engine, f"{SITE}/2", view="data")).data.api_endpoints == [SITE + "/api/notes/{id}?user="]


async def test_an_ordinary_read_costs_two_store_reads_and_one_write_and_a_warm_one_none(
    web, make_engine, writes, monkeypatch
):
    reads, get = [], TimedStore.get
    monkeypatch.setattr(TimedStore, "get", lambda self, group, *rest: reads.append(group) or get(self, group, *rest))
    web[HOST], engine = ARTICLE, make_engine()
    for _ in range(3):
        await read(engine, f"{SITE}/1")
    assert ([group.partition("/")[0] for group in reads], writes) == (["page", "profile"], ["page"])
