import pytest
from hypothesis import given, provisional

from scout_shared.search.merge import canonical, site_of, without_trackers
from scout_shared.search.provider import Result
from scout_shared.search.source_types import source_type
from scout_shared.urls import host_of


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("https://a.org/pots", "http://WWW.a.org:80/pots/?utm_medium=x&gclid=1#lids"),
        ("https://a.org/pots", "https://amp.a.org/pots/amp/"),
        ("https://a.org/pots", "https://a-org.cdn.ampproject.org/c/s/a.org/amp/pots?amp=1"),
        ("https://a.org/pots.html", "https://www.google.com/amp/s/a.org/pots.amp.html"),
        ("https://a.org/?a=1&b=2", "https://a.org/index.html?b=2&a=1"),
        ("https://en.wikipedia.org/wiki/É_(x)", "https://en.m.wikipedia.org/wiki/%C3%89_%28x%29"),
        ("https://stackoverflow.com/questions/7", "https://stackoverflow.com/questions/7/a-slug"),
        ("https://old.reddit.com/r/a/comments/b1/slug/", "https://www.reddit.com/r/a/comments/b1"),
        ("http://arxiv.org/abs/2403.00001v2", "https://arxiv.org/abs/2403.00001"),
    ],
)
def test_spellings_of_one_page_share_a_key(first, second):
    assert canonical(first) == canonical(second)


@pytest.mark.parametrize(
    "other",
    [
        "https://a.org/Pots",
        "https://a.org/pots?page=2",
        "https://a.org:8443/pots",
        "https://b.a.org/pots",
        "https://a.org/pots#/lids",
    ],
)
def test_other_pages_do_not(other):
    assert canonical("https://a.org/pots") != canonical(other)


@given(provisional.urls())
def test_dropping_trackers_keeps_the_page(url):
    assert canonical(without_trackers(url)) == canonical(url)


def test_dropping_trackers_leaves_the_rest_as_spelt():
    assert without_trackers("https://a.org/x?q=a%20b&utm_id=1&z#top") == "https://a.org/x?q=a%20b&z#top"


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("https://docs.github.com/", "official-docs"),
        ("https://a.org/docs/start", "official-docs"),
        ("https://discuss.python.org/", "community"),
        ("https://news.ycombinator.com/", "community"),
        ("https://www.nasa.gov/", "reference"),
        ("https://developers.reuters.com/", "news"),
        ("https://www.msn.com/", "aggregator"),
        ("https://notwikipedia.org/", "unknown"),
    ],
)
def test_a_source_is_typed_by_its_address(url, kind):
    assert source_type(host_of(url), url, from_news_feed=False) == kind


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("https://www.google.com/amp/s/news.a.org/kiln", "a.org"),
        ("https://a-org.cdn.ampproject.org/c/s/a.org/kiln", "a.org"),
        ("https://notgoogle.com/amp/s/a.org/kiln", "notgoogle.com"),
    ],
)
def test_only_an_amp_cache_is_credited_to_the_publisher(url, site):
    assert site_of(Result.of(url, "Kiln")) == site
