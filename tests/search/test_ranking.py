from datetime import UTC, datetime, timedelta

import pytest

from tests.search.fakes import KEYS, address, entry, feed, links, listing, news_link, search
from tests.support.web import Page

A, B, C, D = (f"https://{name}.example/" for name in "abcd")


def ago(days):
    return (datetime.now(UTC) - timedelta(days)).isoformat()


@pytest.fixture
def ranked(web, make_engine):
    """Searches providers that give these replies, and ranks by words alone."""

    def ranked(replies, **fields):
        for name, reply in replies.items():
            web[address(name)] = reply
        return search(make_engine(providers=",".join(replies), encoders="off", **KEYS), **fields)

    return ranked


async def test_word_matches_outweigh_order_and_a_title_outweighs_a_snippet(ranked):
    found = listing(entry(A, "Teapots", "Lids."), entry(B, "Notes", "Kiln firing."), entry(C, "Kiln firing", "Notes."))
    assert links(await ranked({"searxng": found})) == [C, B, A]
    assert links(await ranked({"searxng": found}, rerank=False)) == [A, B, C]


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("窑炉温度", "如何控制窑炉的温度"),
        ("窯", "登り窯の歴史"),
        ("обжиг керамики", "Керамика после обжига"),
        ("Töpferei", "Die TOPFEREIEN"),
        ("도자기 가마", "도자기를 굽는 가마"),
    ],
)
async def test_other_languages_match(ranked, query, title):
    found = listing(entry(A, "天气 погода Wetter", "-"), entry(B, title, "-"))
    assert links(await ranked({"searxng": found}, query=query)) == [B, A]


async def test_searxng_leads_then_keyed_apis_then_scraped_engines(ranked):
    replies = {
        "bing": feed((A, "Kiln firing")),
        "tavily": listing(entry(B, content="-")),
        "searxng": listing(entry(C, content="-")),
    }
    assert links(await ranked(replies)) == [C, B, A]


async def test_agreement_counts_only_between_independent_indexes(ranked):
    same = feed((A, "Kiln firing"), (B, "Kiln firing"))
    duck = Page(f'<div class="web-result"><a class="result__a" href="{A}">Kiln firing</a></div>')
    other = listing(entry(C, "Teapots", "-"), entry(B, content="-"))
    hits = (await ranked({"bing": same, "duckduckgo": duck, "tavily": other})).hits
    assert [(hit.url, hit.provider_count, hit.independent_host_count) for hit in hits[:2]] == [(B, 2, 1), (A, 2, 1)]


async def test_a_merged_hit_shows_its_best_address(ranked):
    found = listing("https://a.example/pots/amp", "http://a.example/pots", "https://a.example/pots?utm_source=x")
    assert links(await ranked({"searxng": found})) == ["https://a.example/pots"]


async def test_one_text_on_two_sites_is_one_hit(ranked):
    title, text = "Kiln firing banned across the whole county", "The council voted on Monday to end it. " * 3
    (hit,) = (await ranked({"searxng": listing(entry(A, title, text), entry(B, title, text))})).hits
    assert (hit.provider_count, hit.independent_host_count) == (1, 2)


@pytest.mark.parametrize(("intent", "first"), [("technical", "docs"), ("opinion", "forum"), ("generic", "www")])
async def test_intent_favours_a_kind_of_source(ranked, intent, first):
    found = listing("https://www.a.example/", "https://docs.b.example/", "https://forum.c.example/")
    assert links(await ranked({"searxng": found}, intent=intent))[0].startswith(f"https://{first}.")


async def test_one_site_does_not_fill_the_list(ranked):
    found = listing(*(f"https://p{number}.big.co.uk/" for number in range(12)), A, B)
    assert {A, B} < set(links(await ranked({"searxng": found})))


async def test_in_a_window_dated_hits_lead_undated_ones_stay_and_old_ones_go(ranked):
    found = listing(A, entry(B, published=ago(9)), entry(C, "Firing", "-", ago(3)))
    assert links(await ranked({"searxng": found}, recency="week")) == [C, A]


async def test_a_guessed_window_never_empties_a_search(ranked):
    replies = {"searxng": listing(entry(A, published=ago(400)))}
    reply = await ranked(replies, query="latest kiln firing")
    assert (links(reply), reply.recency) == ([A], "all")
    assert (await ranked(replies, recency="month")).status == "empty"


async def test_site_operators_are_enforced(ranked):
    found = listing("https://x.a.example/", "https://y.a.example/", "https://nota.example/")
    reply = await ranked({"searxng": found}, query="kiln site:a.example -site:y.a.example")
    assert links(reply) == ["https://x.a.example/"]


async def test_news_is_a_timeline_over_publishers(ranked):
    flood = [(news_link(f"a{day}"), f"Kiln firing, day {day}", "a.example", ago(day)) for day in (2, 3, 4)]
    others = [
        (news_link("b"), "Kiln firing", "b.example", ago(9)),
        (news_link("c"), "A firing at the kiln", "www.c.example", ago(1)),
    ]
    replies = {"google_news": feed(*flood, *others)}
    hits = (await ranked(replies, scope="news", max_results=3)).hits
    assert [(hit.id, hit.domain, hit.source_type) for hit in hits] == [
        ("SR1", "c.example", "news"),
        ("SR2", "a.example", "news"),
        ("SR3", "b.example", "news"),
    ]
    assert links(await ranked(replies, include_domains="b.example")) == [news_link("b")]


async def test_a_news_link_gives_way_to_the_publishers_own_address(ranked):
    replies = {"google_news": feed((news_link("a"), "Kiln firing", "a.example", ago(1))), "searxng": listing(A)}
    (hit,) = (await ranked(replies)).hits
    assert (hit.url, hit.published, hit.providers) == (A, ago(1)[:10], ["searxng", "google_news"])
