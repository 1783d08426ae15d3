"""Who is paid, and that what is paid for is waited for."""

import time

import pytest

from scout_shared.errors import ScoutError
from scout_shared.search.providers.registry import PROVIDERS
from tests.search.fakes import KEYS, address, feed, outcomes, plenty, sample, search
from tests.support.web import Page

PAID = [name for name, provider in PROVIDERS.items() if provider.paid]
DOWN = Page(status=500)


def slowly(seconds, page):
    return lambda _: time.sleep(seconds) or page


@pytest.mark.parametrize(("paid", "asked"), [("all", PAID), ("One", ["brave"])])
async def test_a_search_pays_all_or_one(web, make_engine, paid, asked):
    for name in PAID:
        web[address(name)] = sample(name)
    reply = await search(make_engine(providers=",".join(PAID), paid=paid, **KEYS))
    assert (outcomes(reply), len(web.visits)) == ([(name, "ok") for name in asked], len(asked))


async def test_the_next_is_paid_only_for_what_the_last_left_unanswered(web, make_engine):
    web[address("brave")] = lambda visit: DOWN if visit.params["q"] == "raku" else sample("brave")
    web[address("serper")], web[address("exa")] = DOWN, sample("exa")
    await search(make_engine(providers="brave,serper,exa,aws", paid="one", **KEYS), alternatives=["raku"])
    assert [visit.params["query"] for visit in web.visits_to("exa.ai")] == ["raku"]
    assert not web.visits_to("agentcore")


async def test_each_has_its_own_daily_cap_and_then_gives_way(web, make_engine):
    names = ["serper", "exa", "aws"]
    for name in names:
        web[address(name)] = sample(name)
    engine = make_engine(providers=",".join(names), paid="one", daily_cap=1, **KEYS)
    assert [(await search(engine, fresh=True)).hits[0].providers for _ in names] == [[name] for name in names]
    with pytest.raises(ScoutError, match="aws: skipped"):
        await search(engine, fresh=True)
    assert len(web.visits) == 3


async def test_a_special_sources_hits_do_not_cut_off_the_web(web, make_engine, hurry):
    hurry("serpapi", timeout=8)
    web[address("serpapi")] = slowly(0.5, sample("serpapi"))
    web[address("wikipedia")], web[address("bing")] = sample("wikipedia"), feed()
    reply = await search(make_engine(providers="serpapi,bing,wikipedia", **KEYS), intent="factual", max_results=1)
    assert outcomes(reply) == [("serpapi", "ok"), ("bing", "empty"), ("wikipedia", "ok")]


async def test_a_provider_that_is_always_slow_comes_to_be_waited_for(web, make_engine, hurry):
    hurry("serpapi", timeout=8)
    web[address("serpapi")], web[address("searxng")] = slowly(1, sample("serpapi")), plenty()
    engine = make_engine(providers="searxng,serpapi", **KEYS)
    seen = [outcomes(await search(engine, fresh=True))[1][1] for _ in range(4)]
    assert seen == ["timeout", "timeout", "ok", "ok"]
