import gzip
import json
from datetime import UTC, datetime
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_shared.net.messages import Response
from scout_shared.schemas.search import SearchRequest
from scout_shared.search.lookup import Lookup
from scout_shared.search.outcome import interpret
from scout_shared.search.provider import ProviderCall, Result
from scout_shared.search.providers.registry import PROVIDERS
from scout_shared.settings import ProviderName, Settings
from tests.search.fakes import KEYS, QUERY, REPLIES, SECRET, feed, sample

NOW = datetime(2024, 3, 15, tzinfo=UTC)
NO_ITEMS = "<rss><channel/></rss>"


def read(name, body, status=200, headers=None, query=QUERY):
    data = body if isinstance(body, bytes) else (body if isinstance(body, str) else json.dumps(body)).encode()
    return interpret(
        ProviderCall(PROVIDERS[name], Lookup(query)), Response("https://x.example/", status, headers or {}, data)
    )


def build(name, text=QUERY, **filters):
    return PROVIDERS[name].build(Lookup(text, now=NOW, **filters), Settings(**KEYS, contact="ops@example.org"))


def sent(request):
    return {**request.params, **(request.form or {}), **(request.json or {})}


def test_the_registry_holds_each_name_that_the_setting_accepts():
    assert [provider.name for provider in PROVIDERS.values()] == list(PROVIDERS)
    assert set(PROVIDERS) == set(get_args(ProviderName))


@pytest.mark.parametrize("name", PROVIDERS)
def test_a_provider_reads_its_sample_reply(name):
    found = [
        {
            "url": each.url,
            "title": each.title,
            "snippet": each.snippet,
            "published": each.published and str(each.published.date()),
        }
        for each in read(name, sample(name).body).results
    ]
    assert found == json.loads((REPLIES / f"{name}.hits.json").read_text())
    assert found


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("duckduckgo", {"q": "kiln firing site:a.org -site:b.org", "kl": "de-de", "df": "w"}),
        ("bing", {"q": "kiln firing site:a.org -site:b.org", "mkt": "de-DE", "filters": 'ex1:"ez2"'}),
        ("bing_news", {"mkt": "de-DE", "qft": 'interval="8"'}),
        ("google_news", {"q": "kiln firing site:a.org -site:b.org when:7d", "ceid": "DE:de"}),
        ("hackernews", {"query": "kiln firing", "numericFilters": "created_at_i>1709856000"}),
        ("stackexchange", {"site": "stackoverflow", "fromdate": "1709856000"}),
        ("reddit", {"subreddit": "pottery", "after": "1709856000"}),
        ("github", {"q": "kiln firing pushed:>=2024-03-08"}),
        ("arxiv", {"search_query": "all:kiln AND all:firing AND submittedDate:[202403080000 TO 202403150000]"}),
        ("searxng", {"language": "de", "time_range": "week"}),
        ("brave", {"search_lang": "de", "country": "DE", "freshness": "pw"}),
        ("tavily", {"time_range": "week", "include_domains": ("a.org",), "exclude_domains": ("b.org",)}),
        ("serpapi", {"hl": "de", "gl": "de", "tbs": "qdr:w"}),
        ("serper", {"q": "kiln firing site:a.org -site:b.org", "hl": "de", "gl": "de", "tbs": "qdr:w"}),
        ("exa", {"includeDomains": ("a.org",), "startPublishedDate": "2024-03-08T00:00:00.000Z"}),
        ("google_cse", {"lr": "lang_de", "dateRestrict": "w1"}),
    ],
)
def test_filters_are_passed_upstream(name, expected):
    request = build(name, recency="week", language="de", include=("a.org",), exclude=("b.org",), subreddit="pottery")
    assert {field: sent(request)[field] for field in expected} == expected


@pytest.mark.parametrize("name", PROVIDERS)
def test_a_key_follows_no_redirect_and_only_the_operators_own_services_may_be_private(name):
    request = build(name)
    assert not (request.follow and SECRET in str([request.url, request.headers, sent(request)]))
    assert request.trusted == (name in ("searxng", "aws"))


@pytest.mark.parametrize(
    ("text", "language", "wiki"),
    [("Ofen", "de-AT", "de"), ("窯の焼成", None, "ja"), ("обжиг", None, "ru"), ("kiln", "zzz", "en")],
)
def test_wikipedia_is_asked_in_the_querys_language_and_told_whom_to_contact(text, language, wiki):
    request = build("wikipedia", text, language=language)
    assert request.url.startswith(f"https://{wiki}.wikipedia.org/")
    assert "ops@example.org" in request.headers["User-Agent"]


@pytest.mark.parametrize("status", [400, 403, 410, 429, 503])
def test_any_error_from_google_cse_tells_of_its_closing(status):
    assert "1 January 2027; use Serper" in read("google_cse", {"error": {"message": "No."}}, status).detail


@pytest.mark.parametrize(
    ("name", "language", "expected"),
    [
        ("brave", "uk", {"search_lang": "uk", "country": "ALL"}),
        ("brave", "fa", {"search_lang": None, "country": "ALL"}),
        ("brave", "ja-US", {"search_lang": "jp", "country": "US"}),
        ("brave", "zh-HK", {"search_lang": "zh-hant", "country": "HK"}),
        ("brave", "pt-AO", {"search_lang": "pt-br", "country": "ALL"}),
        ("brave", "no", {"search_lang": "nb", "country": "NO"}),
        ("brave", "en-UK", {"search_lang": "en-gb", "country": "GB"}),
        ("serpapi", "zh", {"hl": "zh-cn", "gl": "cn"}),
        ("serpapi", "zh-Hant", {"hl": "zh-tw", "gl": "tw"}),
        ("serpapi", "gu", {"hl": "gu", "gl": "in"}),
        ("serper", "zzz-XX", {"hl": None, "gl": None}),
        ("google_cse", "he", {"lr": "lang_iw"}),
        ("google_cse", "sw", {"lr": None}),
        ("duckduckgo", "de-LU", {"kl": "de-de"}),
        ("duckduckgo", "sw", {"kl": "wt-wt"}),
        ("google_news", "es-CO", {"ceid": "CO:es-419", "gl": "CO"}),
        ("google_news", "fr-LU", {"ceid": "FR:fr", "gl": "FR"}),
        ("bing", "eo", {"mkt": "en-US"}),
        ("aws", "en-XK", {"userLocation": {"country": "US"}}),
    ],
)
def test_a_provider_gets_only_a_language_and_a_country_that_it_lists(name, language, expected):
    request = build(name, language=SearchRequest(query=QUERY, language=language).language)
    assert {field: sent(request).get(field) for field in expected} == expected


def test_a_provider_that_knows_no_paths_is_never_told_to_exclude_the_whole_domain():
    sites = {"include": ("a.org/docs",), "exclude": ("a.org/docs/old", "b.org")}
    assert sent(build("serper", **sites))["q"] == "kiln firing site:a.org/docs -site:a.org/docs/old -site:b.org"
    assert sent(build("brave", **sites))["q"] == "kiln firing site:a.org -site:b.org"
    for paths in (tuple(f"a.org/{letter}" for letter in "abcdef"), ("a.org/" + "long" * 70,)):
        assert sent(build("serper", include=paths))["q"] == "kiln firing site:a.org"
    assert sent(build("tavily", **sites))["exclude_domains"] == ("b.org",)
    assert sent(build("aws", **sites))["filters"] == {"domainFilter": {"include": ["a.org"], "exclude": ["b.org"]}}


def test_a_query_is_fitted_to_each_provider():
    assert sent(build("duckduckgo", "!w kiln"))["q"] == "w kiln"
    assert sent(build("searxng", "!!w a != b"))["q"] == "w a != b"
    assert len(sent(build("duckduckgo", "k" * 500, include=("a.org",)))["q"]) < 500
    assert sent(build("brave", "k " * 60, include=("a.org",)))["q"] == "k " * 49 + "site:a.org"
    assert sent(build("stackexchange", include=("unix.stackexchange.com",)))["site"] == "unix"
    assert sent(build("github", "why does the kiln crash?"))["q"] == "kiln crash is:issue"


@pytest.mark.parametrize(
    ("name", "status", "body", "outcome"),
    [
        ("duckduckgo", 200, '<div class="no-results">Nothing</div>', "empty"),
        ("duckduckgo", 200, "<html><p>A new design</p></html>", "error"),
        ("duckduckgo", 200, '<div class="web-result"><a class="renamed">Kiln</a></div>', "error"),
        ("duckduckgo", 200, '<form id="challenge-form"></form>', "blocked"),
        ("duckduckgo", 202, "", "blocked"),
        ("bing", 200, NO_ITEMS, "empty"),
        ("bing", 200, "<!DOCTYPE html><p>Are you human?", "blocked"),
        ("bing_news", 200, "<rss><channel><item>", "error"),
        ("bing_news", 200, "<rss></rss>", "error"),
        ("google_news", 503, "", "blocked"),
        ("wikipedia", 200, {"query": {"search": []}}, "empty"),
        ("wikipedia", 200, {"error": {"code": "broken", "info": "No."}}, "error"),
        ("wikipedia", 200, {"error": {"code": "ratelimited"}}, "throttled"),
        ("stackexchange", 200, gzip.compress(b'{"items": []}', mtime=0), "empty"),
        ("stackexchange", 400, {"error_id": 502}, "throttled"),
        ("reddit", 422, {"data": None, "error": "Timeout."}, "throttled"),
        ("github", 403, {"message": "A secondary rate limit"}, "throttled"),
        ("github", 200, {"items": [], "incomplete_results": True}, "error"),
        ("arxiv", 200, "Rate exceeded.", "throttled"),
        ("arxiv", 200, "<feed><entry><id>https://arxiv.org/api/errors#x</id></entry></feed>", "error"),
        ("searxng", 200, {"results": [], "unresponsive_engines": [["a", "denied"]]}, "error"),
        ("searxng", 403, "Forbidden", "blocked"),
        ("brave", 200, {"type": "search"}, "empty"),
        ("brave", 422, {"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, "blocked"),
        ("tavily", 432, {"detail": {"error": "Over plan"}}, "throttled"),
        ("serpapi", 200, {"search_metadata": {"status": "Success"}, "error": "None found"}, "empty"),
        ("serpapi", 200, {"error": "It broke"}, "error"),
        ("google_cse", 200, {"searchInformation": {}}, "empty"),
        ("google_cse", 403, {"error": {"errors": [{"reason": "dailyLimitExceeded"}]}}, "throttled"),
        ("google_cse", 410, "", "blocked"),
        ("serper", 200, {"searchParameters": {}, "organic": []}, "empty"),
        ("serper", 400, {"message": "Not enough credits"}, "blocked"),
        ("serper", 400, {"message": "Missing query"}, "error"),
        ("exa", 402, {"error": "No credit"}, "blocked"),
        ("aws", 200, {"results": [{"text": "No URL."}]}, "empty"),
        ("aws", 200, {"results": [{"renamed": "https://a.org/"}]}, "error"),
        ("aws", 403, {"Message": "Denied"}, "blocked"),
        ("aws", 404, "", "blocked"),
    ],
)
def test_empty_blocked_and_broken_are_told_apart(name, status, body, outcome):
    assert read(name, body, status).status == outcome


@pytest.mark.parametrize(
    ("name", "status", "body", "headers"),
    [
        ("wikipedia", 429, "", {"retry-after": "40"}),
        ("bing", 503, "", {"retry-after": "40"}),
        ("stackexchange", 200, {"items": [], "backoff": 40}, {}),
        ("stackexchange", 400, {"error_id": 502, "error_message": "more available in 40 seconds"}, {}),
        ("tavily", 429, {"error": {"code": "cap", "retry_after_seconds": 40}}, {}),
        ("reddit", 429, "", {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "40"}),
    ],
)
def test_a_pause_that_is_asked_for_is_heard(name, status, body, headers):
    assert read(name, body, status, headers).wait == 40


@pytest.mark.parametrize(
    ("query", "title", "outcome"),
    [
        ("best electric kiln", "Best: definition and meaning", "error"),
        ("kiln firing", "Kiln, a town in Mississippi", "error"),
        ("kiln firing", "Shop online", "error"),
        ("klin firing", "Firing a kiln", "ok"),
        ("陶芸の窯 温度", "窯の温度を測る", "ok"),
        ("обжиг керамики", "Керамика и её обжиг", "ok"),
        ("the who", "The Who on tour", "ok"),
        ("kilns today", "Kilns for sale", "ok"),
        ("céramique émaillée", "La ceramique emaillee", "ok"),
        ("обжиг керамики", "Обжиг: значение слова", "error"),
    ],
)
def test_bing_must_answer_the_query_that_was_asked(query, title, outcome):
    assert read("bing", feed(("https://a.example/", title)).body, query=query).status == outcome


@pytest.mark.parametrize(
    "url",
    [
        "javascript:alert(1)",
        "ftp://a.org/",
        "/path",
        "https://",
        "https://a.org:x/",
        "https://a.org@b.org/",
        "https://a.org/\nb",
        7,
    ],
)
def test_a_result_needs_a_plain_web_address(url):
    assert Result.of(url, "Title") is None


@pytest.mark.parametrize("date", ["soon", "0001-01-01T00:00:00+05:00", "2999-01-01", 0, 1e30, float("nan"), ["2024"]])
def test_an_impossible_date_is_no_date(date):
    assert Result.of("https://a.org/", "Title", published=date).published is None


def test_a_feed_cannot_define_entities_and_a_bare_ampersand_is_text():
    item = "<item><link>https://a.org/</link><title>Kilns & &a;</title></item>"
    (result,) = read("bing_news", f'<!DOCTYPE rss [<!ENTITY a "b">]><rss><channel>{item}</channel></rss>').results
    assert result.title == "Kilns & &a;"


def test_a_relative_date_is_read():
    assert (datetime.now(UTC) - Result.of("https://a.org/", "T", published="3 days ago").published).days in (2, 3)


_NAMES = "results items hits data web query search organic_results url link html_url title permalink error content"
_VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=9) | st.sampled_from(["https://a.org/", "a\u202e\nb", "/r/a"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_NAMES.split()), inner, max_size=6),
    max_leaves=12,
)


@given(_VALUES, st.sampled_from([200, 200, 400, 429]))
def test_a_reply_of_any_shape_ends_as_an_outcome_with_clean_results(value, status):
    for name in PROVIDERS:
        outcome = read(name, json.dumps(value), status)
        assert bool(outcome.results) == (outcome.status == "ok")
        assert outcome.answered or outcome.detail
        assert all(each.url.startswith("http") and "\n" not in each.title + each.snippet for each in outcome.results)
