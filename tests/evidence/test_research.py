import base64
import time

import pytest

from scout_shared.deadline import Call
from scout_shared.errors import ScoutError
from scout_shared.schemas.corpus import PutCorpusRequest
from scout_shared.schemas.read import ReadRequest
from scout_shared.schemas.research import ResearchRequest
from scout_shared.store.base import StoreError
from tests.support.markdown import filler
from tests.support.web import Page, json_page, redirect

QUESTION = "what gives tenmoku glaze its colour"
ANSWER = "Tenmoku glaze takes its dark colour from iron oxide."
GUIDE, DIARY = "https://guide.example.org/glazes", "https://diary.example.net/june"


def markdown(text):
    return Page(text, "text/markdown; charset=utf-8")


@pytest.fixture
def engine(web, make_engine):
    web["guide.example.org/glazes"] = markdown(
        f"# Guide\n\n{filler(60)}\n\n## Dark wares\n\n{ANSWER}\n\n{filler(60, 60)}"
    )
    web["diary.example.net/june"] = markdown("# Diary\n\n" + "We mixed a glaze and went home before the rain. " * 9)
    hits = [{"url": url, "title": "Tenmoku glaze", "content": "Its colour."} for url in (GUIDE, DIARY)]
    return make_engine(providers="searxng", searxng_url=web.direct("/searxng", json_page({"results": hits})))


async def research(engine, call=None, **fields):
    return await engine.researcher.research(ResearchRequest.parse({"query": QUESTION} | fields), call or Call())


async def test_the_best_passage_comes_first_and_every_one_leads_back_to_its_text(engine):
    reply = await research(engine, token_budget=100)
    assert (reply.status, reply.independent_sources, len(reply.variants)) == ("ok", 2, 4)
    assert (reply.passages[0].id, reply.passages[0].url, reply.passages[0].section) == ("E1", GUIDE, "Dark wares")
    assert ANSWER in reply.passages[0].text
    assert sum(len(passage.text) for passage in reply.passages) <= 400
    for passage in reply.passages:
        again = await engine.reader.read(ReadRequest(url=passage.url, offset=passage.offset), Call().deadline)
        assert again.text.startswith(passage.text)
        assert again.content_hash == passage.content_hash


async def test_search_filters_and_max_pages_apply(engine):
    assert [source.url for source in (await research(engine, exclude_domains="example.org")).sources] == [DIARY]
    assert len((await research(engine, max_pages=1)).sources) == 1


async def test_given_urls_are_read_once_each_without_a_search(engine, web):
    reply = await research(engine, urls=[GUIDE, GUIDE, DIARY], max_pages=1)
    assert [source.url for source in reply.sources] == [GUIDE]
    assert [(notice.code, DIARY in notice.message) for notice in reply.warnings] == [("not_read", True)]
    assert not web.visits_to("searxng")


async def test_failed_pages_are_named_and_stop_no_other(engine, web, monkeypatch):
    monkeypatch.setattr("scout_shared.evidence.research.PAGE_SECONDS", 1.5)
    web["slow.example.org"] = web.hang
    reply = await research(engine, urls=["https://slow.example.org/", "https://gone.example.org/", GUIDE])
    assert [(source.error or "").partition(":")[0] for source in reply.sources] == ["timeout", "not_found", ""]
    assert (reply.status, reply.independent_sources) == ("partial", 1)
    assert ANSWER in reply.passages[0].text


async def test_when_every_page_fails_the_reply_says_that_nothing_was_read(engine):
    reply = await research(engine, urls=["https://gone.example.org/"])
    assert (reply.status, reply.passages, reply.independent_sources) == ("partial", [], 0)
    assert [notice.code for notice in reply.warnings] == ["nothing_read"]
    assert [attempt.detail.count("gone.example.org") for attempt in reply.attempts] == [1, 1]


async def test_a_news_link_is_cited_as_its_publishers_page(engine):
    article = base64.urlsafe_b64encode(b"\x08\x13\x22" + bytes([len(GUIDE)]) + GUIDE.encode()).decode().rstrip("=")
    reply = await research(engine, urls=[f"https://news.google.com/rss/articles/{article}", GUIDE])
    assert {each.url for each in (*reply.passages, *reply.sources)} == {GUIDE}
    assert reply.independent_sources == 1


async def test_pages_that_say_nothing_of_the_question_are_empty(engine):
    reply = await research(engine, query="lunar basalt", urls=[GUIDE])
    assert (reply.status, reply.passages, [notice.code for notice in reply.warnings]) == ("empty", [], ["no_match"])


async def test_a_search_without_hits_is_empty_and_a_broken_one_is_an_error(engine, web):
    web.direct("/searxng", json_page({"results": []}))
    assert (await research(engine)).status == "empty"
    web.direct("/searxng", Page(status=500))
    with pytest.raises(ScoutError, match="unavailable"):
        await research(engine, fresh=True)


async def test_progress_names_each_step(engine):
    lines = []
    await research(engine, Call(progress=lines.append))
    assert [line.split()[0] for line in lines] == ["Searching", "Reading", "Reading", "Choosing"]


async def test_a_packet_opens_on_any_instance_to_its_maker_for_fifteen_minutes(engine, make_engine, monkeypatch):
    reply = await research(engine, Call(caller="ana"), urls=[GUIDE])
    packets = make_engine().packets
    assert await packets.load(reply.packet_id, Call(caller="ana")) == reply.passages
    with pytest.raises(ScoutError, match="not_found"):
        await packets.load(reply.packet_id, Call(caller="ben"))
    later = time.time() + 15 * 60 + 1
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(ScoutError, match="not_found"):
        await packets.load(reply.packet_id, Call(caller="ana"))


@pytest.mark.parametrize("url", [f"{GUIDE}?sig=1", "https://short.example.org/"])
async def test_a_packet_that_quotes_a_confidential_page_stays_in_the_process(engine, make_engine, web, url):
    web["short.example.org"] = redirect(f"{GUIDE}?sig=1")
    reply = await research(engine, urls=[url])
    assert [(notice.code, "signed" in notice.message) for notice in reply.warnings] == [("packet_not_stored", True)]
    assert await engine.packets.load(reply.packet_id, Call()) == reply.passages
    with pytest.raises(ScoutError, match="not_found"):
        await make_engine().packets.load(reply.packet_id, Call())


async def test_a_packet_that_was_not_stored_is_reported(engine, monkeypatch):
    async def broken(*_, **__):
        raise StoreError("the disk is full")

    monkeypatch.setattr(engine.store, "put", broken)
    reply = await research(engine, urls=[GUIDE])
    assert [notice.code for notice in reply.warnings] == ["packet_not_stored"]
    assert ANSWER in reply.passages[0].text


async def test_a_corpus_is_researched_without_the_web(engine, web):
    documents = [{"id": "a", "text": ANSWER}, {"id": "b", "text": filler(3)}]
    await engine.corpora.put(PutCorpusRequest.parse({"name": "notes", "documents": documents}), Call().deadline)
    reply = await research(engine, corpus="notes")
    assert ([passage.text for passage in reply.passages], reply.independent_sources) == ([ANSWER], 1)
    assert reply.passages[0].document_id == "a"
    assert not web.visits
    with pytest.raises(ScoutError, match=r"invalid_request.*only one"):
        await research(engine, corpus="notes", urls=[GUIDE])


LANGUAGE_LINKS = {
    "normalized": [{"from": "kilns", "to": "Kilns"}, {"from": "wood ash", "to": "Wood ash"}],
    "redirects": [{"from": "Kilns", "to": "Kiln"}],
    "pages": {
        "1": {"title": "Kiln", "langlinks": [{"lang": "de", "*": "Brennofen (Keramik)"}]},
        "2": {"title": "Wood ash", "langlinks": [{"lang": "de", "*": "Holzasche"}]},
        "3": {"title": "Wood", "langlinks": [{"lang": "de", "*": "Holz"}]},
        "-1": {"title": "Anagama", "missing": ""},
    },
}


async def test_translated_terms_are_searched_and_find_passages_in_that_language(engine, web):
    web["en.wikipedia.org/w/api.php"] = json_page({"query": LANGUAGE_LINKS})
    web["guide.example.org/glazes"] = markdown(f"{filler(30)}\n\nIm Brennofen schmilzt die Holzasche.")
    reply = await research(engine, query="is there wood ash in anagama kilns", language="de-AT")
    assert reply.variants[1] == "Holzasche anagama Brennofen"
    assert web.visits_to("langlinks")[0].params["lllang"] == "de"
    assert any("Holzasche" in visit.params["q"] for visit in web.visits_to("searxng"))
    assert "Holzasche" in reply.passages[0].text


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (Page(status=429), "throttled"),
        (Page("<html>"), "error"),
        (json_page({"query": {"pages": []}}), "error"),
        (json_page({"query": {"pages": {}}}), "empty"),
    ],
)
async def test_research_goes_on_without_a_translation(engine, web, answer, outcome):
    web["en.wikipedia.org"] = answer
    reply = await research(engine, language="de")
    assert (reply.attempts[0].name, reply.attempts[0].outcome, reply.status) == ("wikipedia_langlinks", outcome, "ok")


async def test_a_password_in_a_url_reaches_neither_the_reply_nor_the_progress(engine):
    lines = []
    reply = await research(engine, Call(progress=lines.append), urls=[GUIDE.replace("//", "//ana:hunter2@")])
    assert reply.passages[0].url == GUIDE
    assert "hunter2" not in f"{reply.body()} {lines}"
