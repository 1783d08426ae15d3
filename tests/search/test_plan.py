import pytest

from scout_shared.errors import ScoutError
from scout_shared.schemas.search import SearchRequest
from scout_shared.search.intent import resolve_intent, resolve_recency
from scout_shared.search.plan import MAX_CALLS, make_plan
from scout_shared.search.query import api_keywords, split_sites
from scout_shared.settings import Settings
from tests.search.fakes import KEYS

ALWAYS = ["duckduckgo", "bing", "google_news"]


def plan(query="kiln firing", settings=None, **fields):
    return make_plan(SearchRequest(query=query, **fields), Settings(**settings or {}))


def asked(*arguments, **fields):
    return sorted(call.provider.name for call in plan(*arguments, **fields).calls)


@pytest.mark.parametrize(
    ("fields", "added"),
    [
        ({"intent": "generic"}, ""),
        ({"intent": "factual"}, "wikipedia"),
        ({"intent": "technical"}, "stackexchange hackernews github"),
        ({"intent": "opinion"}, "hackernews bing"),
        ({"intent": "opinion", "reddit_bias": "off"}, "hackernews"),
        ({"intent": "generic", "reddit_bias": "on"}, "bing"),
        ({"intent": "news"}, "bing_news"),
        ({"intent": "current"}, "bing_news"),
        ({"intent": "research"}, "wikipedia stackexchange"),
        ({"scope": "academic"}, "arxiv wikipedia"),
        ({"scope": "academic", "intent": "generic"}, ""),
        ({"intent": "generic", "query": "r/pottery glaze"}, "reddit"),
        ({"intent": "generic", "query": "either/or/pottery"}, ""),
        ({"intent": "academic", "include_domains": ["de.wikipedia.org"]}, "wikipedia"),
        ({"intent": "technical", "query": "???"}, ""),
    ],
)
def test_intent_adds_sources(fields, added):
    assert asked(**fields) == sorted(ALWAYS + added.split())


@pytest.mark.parametrize(
    ("query", "intent"),
    [
        ("KeyError when merging frames", "technical"),
        ("how to pin a docker image", "technical"),
        ("best budget pottery wheel", "opinion"),
        ("r/pottery cracked mugs", "opinion"),
        ("papers on ceramic sintering", "academic"),
        ("steel tariff news", "news"),
        ("weather in Porto", "current"),
        ("effects of kiln smoke on lungs", "research"),
        ("Who invented porcelain?", "factual"),
        ("瓷器是什么", "factual"),
        ("the man who sold pots", "generic"),
        ("current account fees", "generic"),
        ("Hacker News API", "technical"),
        ("teapots site:news.example.org", "generic"),
    ],
)
def test_intent_is_classified(query, intent):
    assert resolve_intent(SearchRequest(query=query)) == intent


@pytest.mark.parametrize(
    ("query", "recency"),
    [
        ("clay prices today", "day"),
        ("Clay Prices Today", "day"),
        ("fairs this week", "week"),
        ("Latest glazes", "month"),
        ("breaking change", "all"),
    ],
)
def test_recency_is_read_from_hints_unless_it_is_given(query, recency):
    assert resolve_recency(SearchRequest(query=query)) == recency
    assert resolve_recency(SearchRequest(query=query, recency="year")) == "year"


@pytest.mark.parametrize(
    "query",
    [
        "today I learned about clay",
        "USA Today puzzle",
        "who directed Yesterday",
        'who wrote "the latest kiln"',
        "npm install glaze@latest",
        "date.today() is wrong",
        "format yesterday's date in python",
        "docker latest tag",
        "least recently used cache",
        "newest kilns of 1975",
    ],
)
def test_a_time_word_that_is_part_of_the_subject_sets_no_window(query):
    assert resolve_recency(SearchRequest(query=query)) == "all"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("glaze site:www.A.org/path -site:b.org", ("glaze", ("a.org/path",), ("b.org",))),
        ("(site:a.org OR site:https://b.org) glaze", ("glaze", ("a.org", "b.org"), ())),
        ("site:a.org", ("a.org", ("a.org",), ())),
        ("website:design site:?? main()", ("website:design site:?? main()", (), ())),
    ],
)
def test_site_operators_become_filters(query, expected):
    wording = split_sites(query)
    assert (wording.text, wording.include, wording.exclude) == expected


def test_a_site_operator_narrows_the_included_domains_and_never_widens_them():
    assert plan("glaze site:docs.a.org", include_domains=["a.org", "b.org"]).lookups[0].include == ("docs.a.org",)
    assert plan("glaze site:a.org", alternatives=["slip"]).lookups[1].include == ("a.org",)
    assert plan("glaze site:a.org", alternatives=["slip site:b.org"]).lookups[1].include == ("b.org",)
    assert plan("glaze site:docs.a.org", include_domains=["a.org/api"]).lookups[0].include == ("docs.a.org/api",)
    with pytest.raises(ScoutError, match="lies outside"):
        plan("glaze site:a.org/blog", include_domains=["a.org/api"])
    with pytest.raises(ScoutError, match=r"site:c\.org lies outside"):
        plan("glaze site:c.org", include_domains=["a.org"])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("What's the best way to parse JSON in C++?", ["parse", "JSON", "C++"]),
        ("how do I stop my small node.js server leaking database connections", ["node.js", "database", "connections"]),
        ('r/pottery "raku" -gas user:me', ["raku", "user"]),
        ("new york", ["new", "york"]),
        ("what is a current account", ["current", "account"]),
        ("who founded Good Housekeeping", ["founded", "Good", "Housekeeping"]),
        ("Wer ist der Erfinder des Porzellans?", ["Erfinder", "Porzellans"]),
    ],
)
def test_api_keywords_are_the_telling_words_without_syntax(query, expected):
    assert api_keywords(query, 3) == expected


def test_variants_fan_out_under_a_cap_that_spares_the_query_itself():
    made = plan(settings=KEYS, alternatives=list("abcd"), intent="technical")
    assert made.variants == ["kiln firing", *"abcd"]
    assert len(made.calls) == MAX_CALLS
    assert sum(call.lookup.text == "kiln firing" for call in made.calls) == 14
    assert {call.lookup.text for call in made.calls} == set(made.variants)
    assert sum(call.provider.name == "github" for call in made.calls) == 1
