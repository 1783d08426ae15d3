import asyncio
import threading
import time

import pytest

from scout_shared.deadline import Deadline
from scout_shared.encoders.base import Unscored
from scout_shared.errors import ScoutError
from scout_shared.search import limits
from scout_shared.search.limits import TokenBucket
from scout_shared.search.provider import Rate
from scout_shared.store.base import StoreError, TimedStore
from scout_shared.store.sqlite import SqliteStore
from tests.search.fakes import (
    SEARXNG,
    SECRET,
    address,
    entry,
    feed,
    links,
    listing,
    news_link,
    outcomes,
    plenty,
    sample,
    search,
)
from tests.support.encoders import FakeEncoders
from tests.support.web import Page

DOWN = Page("Down", status=500)
THROTTLED = Page("Slow down", status=429)
SHOPPING = feed(("https://shop.example/", "Great deals"))


async def failure(engine, **fields):
    with pytest.raises(ScoutError) as caught:
        await search(engine, **fields)
    return caught.value


@pytest.mark.parametrize(
    ("bing", "news", "status"),
    [
        (sample("bing"), feed(), "ok"),
        (sample("bing"), DOWN, "partial"),
        (SHOPPING, sample("google_news"), "partial"),
        (feed(), feed(), "empty"),
        (feed(), DOWN, "empty"),
    ],
)
async def test_the_status_tells_what_was_reached(web, make_engine, bing, news, status):
    web[address("bing")], web[address("google_news")] = bing, news
    assert (await search(make_engine(providers="bing,google_news"))).status == status


async def test_no_hits_without_a_general_answer_is_unavailable_and_not_cached(web, make_engine):
    web[address("bing")], web[address("google_news")] = SHOPPING, feed()
    engine = make_engine(providers="bing,google_news")
    error = await failure(engine)
    assert (error.code, outcomes(error)) == ("unavailable", [("bing", "error"), ("google_news", "empty")])
    assert "TAVILY_API_KEY" in error.message
    web[address("bing")] = sample("bing")
    assert (await search(engine)).status == "ok"


async def test_a_named_provider_that_cannot_run_says_why(make_engine):
    error = await failure(make_engine(providers="brave"))
    assert ("brave needs BRAVE_API_KEY" in error.message, error.retryable) == (True, False)
    reply = await search(make_engine(providers="arxiv"))
    assert (reply.status, outcomes(reply)) == ("empty", [("arxiv", "skipped")])


async def test_variants_share_an_attempt_unless_they_end_differently(web, make_engine):
    web[address("searxng")] = lambda visit: (
        DOWN if visit.params["q"] == "c" else listing(f"https://{visit.params['q']}.org/")
    )
    reply = await search(make_engine(providers="searxng", **SEARXNG), "a", alternatives=["b", "c"])
    assert (reply.status, links(reply)) == ("partial", ["https://a.org/", "https://b.org/"])
    assert [(each.outcome, each.detail) for each in reply.attempts] == [("ok", "2 queries"), ("error", "HTTP 500")]


async def test_excluding_a_path_spares_the_rest_of_its_host_except_links_that_hide_their_path(web, make_engine):
    web[address("searxng")] = listing("https://a.example/forum/1", "https://a.example/forums")
    web[address("google_news")] = feed((news_link("hidden"), "Kiln firing news", "a.example"))
    reply = await search(make_engine(providers="searxng,google_news", **SEARXNG), exclude_domains="a.example/forum")
    assert links(reply) == ["https://a.example/forums"]


async def test_keyless_tavily_is_the_last_resort(web, make_engine):
    web[address("bing")], web[address("tavily")] = sample("bing"), plenty()
    assert outcomes(await search(make_engine(providers="bing,tavily"))) == [("bing", "ok"), ("tavily", "skipped")]
    web[address("bing")] = DOWN
    assert (await failure(make_engine(providers="bing"))).code == "unavailable"
    assert not web.visits_to("tavily")
    reply = await search(make_engine(providers="bing,tavily"), fresh=True)
    assert (reply.status, outcomes(reply)) == ("partial", [("bing", "error"), ("tavily", "ok")])
    (visit,) = web.visits_to("tavily")
    assert (visit.headers["x-tavily-access-mode"], visit.headers.get("authorization")) == ("keyless", None)


async def test_duckduckgo_gets_one_retry(web, make_engine):
    answers = iter([THROTTLED, sample("duckduckgo"), THROTTLED, THROTTLED])
    web[address("duckduckgo")] = lambda _: next(answers)
    engine = make_engine(providers="duckduckgo")
    assert (await search(engine)).status == "ok"
    assert outcomes(await failure(engine, fresh=True)) == [("duckduckgo", "throttled")]
    assert len(web.visits) == 4


async def test_the_one_retry_goes_to_whichever_wording_was_throttled(web, make_engine):
    answers = iter([THROTTLED])
    web[address("duckduckgo")] = lambda visit: (
        next(answers, sample("duckduckgo")) if b"raku" in visit.body else sample("duckduckgo")
    )
    reply = await search(make_engine(providers="duckduckgo"), alternatives=["raku"])
    assert (reply.status, len(web.visits)) == ("ok", 3)


async def test_the_last_resort_does_not_wait_for_a_narrow_source(web, make_engine, hurry):
    hurry("google_news")
    web[address("bing")], web[address("google_news")], web[address("tavily")] = DOWN, web.hang, plenty()
    reply = await search(make_engine(providers="bing,google_news,tavily"))
    assert outcomes(reply) == [("bing", "error"), ("tavily", "ok"), ("google_news", "timeout")]
    assert "went on without it" in reply.attempts[-1].detail


async def test_the_reddit_pass_is_no_answer_from_the_web_at_large(web, make_engine):
    web[address("bing")] = lambda visit: feed() if "reddit" in visit.params["q"] else SHOPPING
    assert (await failure(make_engine(providers="bing"), reddit_bias="on")).code == "unavailable"


@pytest.mark.parametrize(("reply", "status"), [(sample("bing"), "partial"), (feed(), "empty")])
async def test_a_search_that_the_web_has_answered_does_not_sit_out_a_hang(web, make_engine, hurry, reply, status):
    hurry(hung := "google_news")
    web[address(hung)], web[address("bing")] = web.hang, reply
    found = await search(make_engine(providers="bing,google_news"))
    (late,) = (attempt for attempt in found.attempts if attempt.name == hung)
    assert (found.status, late.detail) == (status, "too slow; the search went on without it")


async def test_a_throttled_provider_rests_on_every_instance_then_gets_one_trial(web, make_engine, advance):
    web[address("bing")] = THROTTLED
    first, second = make_engine(providers="bing"), make_engine(providers="bing")
    await failure(first)
    advance(170)
    assert outcomes(await failure(second)) == [("bing", "skipped")]
    advance(20)
    web[address("bing")] = sample("bing")
    assert (await search(second, alternatives=["firing a kiln"])).status == "ok"
    assert len(web.visits) == 2
    assert (await search(first, fresh=True)).status == "ok"


async def test_a_backoff_beside_an_answer_is_obeyed(web, make_engine, advance):
    web[address("stackexchange")] = Page(sample("stackexchange").body.replace(b"quota_remaining", b"backoff"))
    assert (await search(make_engine(providers="stackexchange"), intent="technical")).status == "ok"
    other = make_engine(providers="stackexchange")
    assert outcomes(await failure(other, intent="technical", fresh=True)) == [("stackexchange", "skipped")]
    advance(300)
    assert (await search(other, intent="technical", fresh=True)).status == "ok"


@pytest.mark.parametrize("reply", [SHOPPING, Page("Bad query", status=400)])
async def test_odd_queries_cannot_open_a_breaker_for_everyone(web, make_engine, reply):
    web[address("bing")] = reply
    engine = make_engine(providers="bing")
    assert [outcomes(await failure(engine)) for _ in range(5)] == [[("bing", "error")]] * 5


@pytest.mark.parametrize("hits", [5, 1])
async def test_repeated_lateness_opens_the_breaker(web, make_engine, hurry, hits):
    hurry("bing")
    web[address("bing")], web[address("searxng")] = web.hang, plenty(hits)
    engine = make_engine(providers="searxng,bing", **SEARXNG)
    attempts = [(await search(engine, fresh=True)).attempts[1] for _ in range(4)]
    assert [attempt.outcome for attempt in attempts] == ["timeout"] * 3 + ["skipped"]
    assert ("too slow" in attempts[0].detail, "resting" in attempts[-1].detail) == (True, True)


async def test_a_provider_without_a_fair_chance_is_not_blamed(web, make_engine):
    web[address("bing")] = web.hang
    engine = make_engine(providers="bing")
    assert [outcomes(await failure(engine, seconds=0.1)) for _ in range(4)] == [[("bing", "timeout")]] * 4


@pytest.mark.parametrize(("slow", "hits"), [("bing", 0), ("reddit", 5)])
async def test_a_slow_provider_is_awaited_when_it_is_needed(web, make_engine, hurry, slow, hits):
    hurry("bing")
    web[address("searxng")] = plenty(hits)
    web[address(slow)] = lambda _: time.sleep(0.4) or sample(slow)
    reply = await search(make_engine(providers=f"searxng,{slow}", **SEARXNG), "r/pottery kiln firing", intent="generic")
    assert reply.status == "ok"


async def test_the_daily_cap_holds_across_racing_instances(web, make_engine, advance):
    web[address("brave")] = sample("brave")
    engines = [make_engine(providers="brave", brave_api_key=SECRET, daily_cap=3) for _ in range(2)]
    await asyncio.gather(*(search(engine, fresh=True) for engine in engines * 4), return_exceptions=True)
    assert len(web.visits) == 3
    assert "SCOUT_DAILY_CAP" in (await failure(engines[0], fresh=True)).attempts[0].detail
    advance(86_400)
    assert (await search(engines[0], fresh=True)).status == "ok"


async def test_with_the_store_down_search_goes_on_under_a_small_cap(web, make_engine, monkeypatch):
    def fail(*_, **__):
        raise StoreError("down")

    for method in ("get", "put", "add", "list"):
        monkeypatch.setattr(SqliteStore, method, fail)
    monkeypatch.setattr(limits, "UNSHARED_DAILY_CAP", 2)
    web[address("brave")], web[address("bing")] = sample("brave"), sample("bing")
    engine = make_engine(providers="brave,bing", brave_api_key=SECRET)
    assert [(await search(engine, fresh=True)).status for _ in range(3)] == ["ok", "ok", "partial"]


def test_a_rate_limit_allows_a_burst_then_queues_then_refuses():
    bucket = TokenBucket(Rate(2, 0.01))
    assert [bucket.reserve(150) for _ in range(4)] == [0, 0, pytest.approx(100, abs=5), None]


async def test_the_cache_serves_any_length_and_says_that_it_did(web, make_engine):
    web[address("searxng")] = listing(*(entry(f"https://s{n}.example/", content="kiln " * 90) for n in range(9)))
    first = await search(make_engine(providers="searxng", **SEARXNG), max_results=2, snippet_chars=80)
    second = await search(make_engine(providers="searxng", **SEARXNG), max_results=9, snippet_chars=300)
    assert (first.cached, second.cached, len(web.visits), len(second.hits)) == (False, True, 1, 9)
    assert len(first.hits[0].snippet) <= 80 < len(second.hits[0].snippet) <= 300
    assert [(each.ms, each.detail[:6]) for each in second.attempts] == [(0, "cached")]


async def test_whatever_changes_the_result_misses_the_cache(web, make_engine):
    web[address("bing")] = sample("bing")
    engine = make_engine(providers="bing")
    await search(engine)
    for fields in ({"fresh": True}, {"language": "de"}, {"rerank": False}, {"exclude_domains": "x.org"}):
        assert not (await search(engine, **fields)).cached
    assert not (await search(make_engine(providers="bing,google_news"))).cached


@pytest.mark.parametrize(
    ("bing", "news", "seconds"),
    [(sample("bing"), DOWN, 900), (feed(), feed(), 900), (DOWN, sample("google_news"), 60), (feed(), DOWN, 60)],
)
async def test_a_search_that_a_failure_left_thin_is_cached_briefly(web, make_engine, advance, bing, news, seconds):
    web[address("bing")], web[address("google_news")] = bing, news
    engine = make_engine(providers="bing,google_news")
    await search(engine)
    advance(seconds - 10)
    assert (await search(engine)).cached
    advance(20)
    assert not (await search(engine)).cached


async def test_a_healthy_search_writes_only_its_cache_entry(web, make_engine, monkeypatch):
    written = []
    monkeypatch.setattr(TimedStore, "kind", "dynamodb")
    monkeypatch.setattr(SqliteStore, "put", lambda _, group, *__, **___: written.append(group.partition("/")[0]))
    web[address("bing")] = sample("bing")
    await search(make_engine(providers="bing"))
    assert written == ["search"]


async def test_a_news_link_is_traced_by_its_headline(web, make_engine):
    headline = "Village relights its bottle kiln after 40 years"
    web[address("google_news")] = feed(
        (news_link("shown"), headline, "bugle.example"), (news_link("unshown"), "Teapots", "b.example")
    )
    web[address("searxng")] = lambda visit: listing(
        entry("https://wire.example/copy", f"{headline} | Wire"),
        entry("https://blog.example/take", "Why a village relights its bottle kiln after 40 years"),
        entry("https://bugle.example/older", headline.replace("40", "30")),
        entry("https://www.bugle.example/story?utm_source=x", "Village relights its bottle kiln after 4..."),
    )
    await search(make_engine(providers="google_news"), "bottle kiln", max_results=1)
    searcher = make_engine(providers="google_news,searxng", **SEARXNG).searcher
    found = await searcher.find_story("https://news.google.com/articles/shown", Deadline.after(9))
    assert found == ["https://www.bugle.example/story", "https://wire.example/copy"]
    assert await searcher.find_story(news_link("unshown"), Deadline.after(9)) == []
    assert (len(web.visits_to("news.google")), len(web.visits_to("searx"))) == (1, 1)


async def test_the_rankers_load_while_the_providers_are_awaited(web, make_engine):
    asked, warming = threading.Event(), threading.Event()

    class Slow(FakeEncoders):
        async def warm(self, deadline):
            warming.set()
            assert await asyncio.to_thread(asked.wait, 20)

    web["www.bing.com"] = lambda visit: asked.set() or (sample("bing") if warming.wait(20) else DOWN)
    engine = make_engine(providers="bing")
    engine.encoders = Slow()
    assert (await search(engine)).status == "ok"


@pytest.mark.parametrize(("reason", "is_passing"), [("cold", True), ("off", False)])
async def test_a_rankers_passing_fault_is_named_and_soon_tried_again(web, make_engine, advance, reason, is_passing):
    web["www.bing.com"] = sample("bing")
    engine = make_engine(providers="bing")
    engine.encoders = FakeEncoders(rank=lambda question, text: Unscored(reason, "Why."))
    reply = await search(engine)
    assert (reply.status, "Why." in [attempt.detail for attempt in reply.attempts]) == ("ok", is_passing)
    advance(120)
    assert (await search(engine)).cached != is_passing
