import pytest

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.search.health import PROBE_QUERY
from tests.search.fakes import SEARXNG, SECRET, address, entry, feed, listing, plenty, sample, search
from tests.support.web import Page

GOOD = listing(entry("https://a.example/", PROBE_QUERY))


async def probe(engine):
    return {attempt.name: attempt.outcome for attempt in await engine.searcher.monitor.probe(Deadline.after(9))}


async def health(engine):
    return {each.name: each for each in await engine.searcher.monitor.report(Deadline.after(9))}


@pytest.mark.parametrize("broken", [plenty(), Page('{"renamed": []}')], ids=["junk", "new layout"])
async def test_the_probe_opens_and_closes_a_breaker_for_every_instance(web, make_engine, broken):
    prober, other = (make_engine(providers="searxng", **SEARXNG) for _ in range(2))
    web[address("searxng")] = broken
    assert await probe(prober) == {"searxng": "error"}
    standing = (await health(other))["searxng"]
    assert (standing.state, bool(standing.last_error), bool(standing.retry_at)) == ("open", True, True)
    web[address("searxng")] = GOOD
    assert await probe(prober) == {"searxng": "ok"}
    everyone = await health(other)
    assert (everyone["searxng"].state, everyone["searxng"].retry_at, everyone["bing"].state) == ("closed", None, "off")
    assert everyone["searxng"].latency_ms is not None


async def test_another_process_sees_how_the_last_search_went(web, make_engine):
    web[address("bing")], web[address("searxng")] = feed(("https://shop.example/", "Deals")), sample("searxng")
    await search(make_engine(providers="searxng,bing", **SEARXNG))
    seen = await health(make_engine(providers="searxng,bing", **SEARXNG))
    assert (seen["bing"].state, seen["bing"].last_error) == ("closed", "its results do not match the query")
    assert seen["searxng"].latency_ms is not None


async def test_a_provider_that_keeps_finding_nothing_is_caught(web, make_engine):
    web[address("bing")] = feed()
    engine, states = make_engine(providers="bing"), []
    for _ in range(3):
        await probe(engine)
        states.append((await health(engine))["bing"].state)
    assert states == ["closed", "closed", "open"]


async def test_the_probe_obeys_retry_after(web, make_engine):
    web[address("bing")] = Page(status=429, headers={"Retry-After": "5000"})
    engine = make_engine(providers="bing")
    assert [await probe(engine) for _ in range(2)] == [{"bing": "throttled"}, {"bing": "skipped"}]


@pytest.mark.parametrize(("allowed", "outcome", "left"), [(False, "skipped", 10), (True, "ok", 9)])
async def test_the_probe_spends_paid_quota_only_when_told_to(web, make_engine, allowed, outcome, left):
    web[address("tavily")] = GOOD
    engine = make_engine(providers="tavily", tavily_api_key=SECRET, daily_cap=10, probe_paid=allowed)
    assert await probe(engine) == {"tavily": outcome}
    assert ((await health(engine))["tavily"].quota_left, len(web.visits)) == (left, 10 - left)


@pytest.mark.parametrize("key", [SECRET, None], ids=["paid", "keyless"])
async def test_a_provider_on_trial_is_probed_once_and_then_shows_no_error(web, make_engine, advance, key):
    web[address("tavily")] = Page(status=429)
    engine = make_engine(providers="tavily", tavily_api_key=key)
    with pytest.raises(ScoutError):
        await search(engine)
    web[address("tavily")], before = GOOD, len(web.visits)
    await probe(engine)
    assert (await health(engine))["tavily"].last_error == "HTTP 429"
    advance(200)
    assert await probe(engine) == {"tavily": "ok"}
    await probe(engine)
    standing = (await health(make_engine(providers="tavily", tavily_api_key=key)))["tavily"]
    assert (standing.state, standing.last_error, len(web.visits)) == ("closed", None, before + 1)
