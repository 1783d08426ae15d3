"""A corpus that follows a site."""

import time

import pytest

from scout_shared.corpus import revise
from scout_shared.crawl import sync
from scout_shared.crawl.boilerplate import BlockCounts, without_boilerplate
from scout_shared.ingest import documents
from tests.support.site import ROOT, Site, page, urlset
from tests.support.web import Page, redirect

NOTICE = "<p>Our offices are closed on public holidays, when urgent questions go to the duty officer instead.</p>"


def changes(reply):
    return {name: count for name, count in reply.changes if count}


async def test_a_corpus_gains_replaces_and_loses_pages(web, scout):
    site = Site(web, {"/": ["/a", "/b", "/c"], "/a": [], "/b": [], "/c": []})
    mine = [{"id": "mine", "text": "A note."}, {"id": f"{ROOT}/other", "text": "Added by hand."}]
    await scout.call("PUT_CORPUS", name="site", documents=mine)
    assert changes((await scout.crawl(corpus="site"))[0]) == {"added": 4}
    site |= {"/": ["/a", "/c", "/d"], "/a": page("the new price"), "/b": Page(status=410), "/d": []}
    reply, _ = await scout.crawl(corpus="site")
    assert (reply.status, changes(reply)) == ("done", {"added": 1, "replaced": 1, "unchanged": 2, "removed": 1})
    corpus = await scout.corpus()
    assert (corpus.keys(), "the new price" in corpus["/a"]) == ({"mine", "/other", "/", "/a", "/c", "/d"}, True)


@pytest.mark.parametrize(
    "outage",
    [
        Page(status=503),
        Page(status=403),
        Page(status=404),
        redirect("/closed"),
        redirect("https://b.example.net/"),
        page("repairs"),
    ],
    ids=["503", "403", "404", "redirect", "redirect away", "notice"],
)
async def test_an_outage_removes_nothing(web, scout, outage):
    paths = ["/", "/a", "/b"]
    site = Site(web, dict.fromkeys(paths, paths))
    await scout.crawl(corpus="site")
    site |= dict.fromkeys(paths, outage) | {"/closed": []}
    await scout.crawl(corpus="site")
    assert (await scout.corpus()).keys() >= {*paths}


@pytest.mark.parametrize("limit", [{"max_pages": 1}, {"max_depth": 0}, {"exclude_paths": "/a"}])
async def test_a_limit_removes_nothing(web, scout, limit):
    Site(web, {"/": ["/a"], "/a": ["/b"], "/b": []})
    await scout.crawl(corpus="site")
    await scout.crawl(corpus="site", **limit)
    assert len(await scout.corpus()) == 3


async def test_a_page_that_moves_for_good_is_kept_under_its_new_url(web, scout):
    site = Site(web, {"/": ["/a", "/b", "/c"], "/a": [], "/b": [], "/c": []})
    await scout.crawl(corpus="site")
    site |= {"/": ["/a", "/b2", "/c"], "/a": redirect("/a2", 301), "/a2": page("/a"), "/b2": page("/b")}
    site["/c"] = redirect("https://b.example.net/", 308)
    await scout.crawl(corpus="site")
    assert (await scout.corpus()).keys() == {"/", "/a2", "/b2"}


async def test_an_unchanged_page_is_not_downloaded_yet_leads_to_the_pages_behind_it(web, scout):
    site = Site(
        web, {"/": ["/a", "/d"], "/a": ["/b", "/later"], "/b": [], "/d": redirect("/d/"), "/d/": []}, etags=True
    )
    await scout.crawl(corpus="site")
    site |= {"/b": page("the new price"), "/later": []}
    for expected in ({"added": 1, "replaced": 1, "unchanged": 3}, {"unchanged": 5}):
        site.sent.clear()
        reply, found = await scout.crawl(corpus="site")
        assert (changes(reply), "about /a" in found["/a"].text) == (expected, True)
    assert [path for path, status in site.sent if status == 200] == ["/"]


async def test_last_modified_is_asked_about(web, scout):
    date = "Fri, 01 Mar 2024 10:00:00 GMT"
    Site(web, {"/": ["/a"], "/a": Page(page("a").body, headers={"Last-Modified": date})})
    for _ in range(2):
        await scout.crawl(corpus="site")
    assert [visit.headers.get("if-modified-since") for visit in web.visits_to("/a")] == [None, date]


@pytest.mark.parametrize("change", ["removed", "fresh", "options"])
async def test_a_page_is_downloaded_if_the_corpus_may_not_have_it_as_asked(web, scout, change):
    site = Site(web, {"/": ["/a"], "/a": []}, etags=True)
    await scout.crawl(corpus="site")
    if change == "removed":
        await scout.call("REMOVE_CORPUS", name="site")
    await scout.crawl(corpus="site", fresh=change == "fresh", link_urls=change != "options")
    assert (site.sent.count(("/a", 200)), len(await scout.corpus())) == (2, 2)


async def test_a_page_dropped_from_a_sitemap_is_removed_once_it_is_gone(web, scout):
    site = Site(web, {"/all.xml": urlset(*(ROOT + path for path in ("/a", "/b", "/c"))), "/a": [], "/b": [], "/c": []})
    await scout.crawl("/all.xml", corpus="site")
    site |= {"/all.xml": urlset(f"{ROOT}/a"), "/b": Page(status=404)}
    await scout.crawl("/all.xml", corpus="site")
    assert (await scout.corpus()).keys() == {"/a", "/c"}


async def test_boilerplate_stays_out_even_when_only_one_page_is_downloaded(web, scout, monkeypatch):
    monkeypatch.setattr(sync, "WRITE_CHARS", 1)
    paths = ["/", *(f"/{letter}" for letter in "abcde")]
    site = Site(web, {path: page(path, paths, NOTICE) for path in paths}, etags=True)
    _, found = await scout.crawl(corpus="site")
    assert all("public holidays" in each.text for each in found.values())
    site["/a"] = page("the new price", paths, NOTICE)
    assert changes((await scout.crawl(corpus="site"))[0]) == {"replaced": 1, "unchanged": 5}
    assert not any("public holidays" in text for text in (await scout.corpus()).values())


def test_labels_and_code_are_kept_while_they_have_a_use():
    def text(name):
        return (
            f"# {name}\n\n[Next](/{name})\n\n## Reference\n\n### Usage\n\n```\npip install it\n```\n\nAll about {name}."
            "\n\n## Was this helpful?\n\nTell us what you think."
        )

    counts = BlockCounts()
    for name in "abcde":
        counts.add("a.org", text(name))
    kept = "# a\n\n## Reference\n\n### Usage\n\n```\npip install it\n```\n\nAll about a."
    assert without_boilerplate("a.org", text("a"), counts.common(1)) == kept
    assert without_boilerplate("b.org", text("a"), counts.common(1)) == text("a")
    assert counts.common(0.4) == frozenset()


async def test_the_parts_of_a_large_page_go_when_it_shrinks(web, scout, monkeypatch):
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 300)
    monkeypatch.setattr(documents, "PART_CHARS", 200)
    site = Site(web, {"/": page("much", text=NOTICE + NOTICE.replace("closed", "shut") + NOTICE.replace("Our", "The"))})
    await scout.crawl(corpus="site")
    assert "/#2" in await scout.corpus()
    site["/"] = []
    await scout.crawl(corpus="site")
    assert list(await scout.corpus()) == ["/"]


async def test_a_full_corpus_fails_the_crawl_and_says_why(web, scout, monkeypatch):
    monkeypatch.setattr(revise, "MAX_CHARS", 10)
    Site(web, {"/": []})
    reply, found = await scout.crawl(corpus="site")
    assert (reply.status, reply.error.code, list(found)) == ("failed", "too_large", ["/"])


async def test_a_schedule_repeats_under_one_id_until_it_is_replaced_or_cancelled(web, scout, monkeypatch):
    site, now = Site(web, {"/": []}), time.time

    async def sweep_after(hours):
        monkeypatch.setattr(time, "time", lambda: now() + 3600 * hours)
        await scout.engine.crawl_worker.sweep()

    first, _ = await scout.crawl(corpus="site", every_hours=200)
    site["/"] = page("the new price")
    await sweep_after(199)
    waiting = await scout.until(first.id)
    assert (waiting.started_at, waiting.pages, site.fetches("/")) == (first.started_at, [], 1)
    await sweep_after(201)
    assert changes(await scout.until(first.id)) == {"replaced": 1}

    second, _ = await scout.crawl(corpus="site", every_hours=2)
    listed = (await scout.call("LIST_CRAWLS")).crawls
    assert [(each.id, bool(each.next_run_at)) for each in listed] == [(second.id, True), (first.id, False)]
    cancelled = await scout.call("CANCEL_CRAWL", id=second.id)
    await sweep_after(204)
    assert (cancelled.status, cancelled.next_run_at, await scout.engine.crawls.jobs.active()) == ("done", None, [])
    await sweep_after(400)
    assert (await scout.call("LIST_CRAWLS")).crawls == []
