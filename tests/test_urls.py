import pytest

from scout_shared import urls


@pytest.mark.parametrize(
    ("host", "site"),
    [
        ("news.bbc.co.uk", "bbc.co.uk"),
        ("a.b.example.org", "example.org"),
        ("ann.github.io", "ann.github.io"),
        ("shop.town.kawasaki.jp", "shop.town.kawasaki.jp"),
        ("www.city.kawasaki.jp", "city.kawasaki.jp"),
        ("93.184.216.34", "93.184.216.34"),
    ],
)
def test_the_site_of_a_host(host, site):
    assert urls.site_of(host) == site


def test_domains_match_on_whole_labels():
    assert [urls.is_within(host, "gov.uk") for host in ("gov.uk", "a.gov.uk", "notgov.uk")] == [True, True, False]


def test_an_origin_has_one_spelling():
    assert urls.origin_of("https://ann@Bücher.DE.:443/a") == "https://xn--bcher-kva.de"
    assert urls.origin_of("http://[::1]:8080/") == "http://[::1]:8080"


@pytest.mark.parametrize(
    ("typed", "url", "covers"),
    [
        ("a.org/forum", "https://www.a.org/forum?page=2", True),
        ("https://www.a.org/Forum/?tab=1#top", "http://eu.a.org/forum/1", True),
        ("a.org/forum/*", "https://a.org/forum", True),
        ("a.org/*/forum", "https://a.org/de/forum/1", True),
        ("a.org/café menu", "https://a.org/caf%C3%A9%20menu/1", True),
        ("a.org/", "https://a.org", True),
        ("a.org/forum", "https://a.org/forums", False),
        ("a.org/forum", "https://a.org/", False),
        ("a.org/forum", "https://a.org/forum/../shop", False),
        ("a.org/forum", "https://b.org/a.org/forum", False),
    ],
)
def test_a_prefix_covers_whole_path_segments(typed, url, covers):
    prefix = urls.parse_prefix(typed)
    assert (urls.is_under(url, prefix), urls.parse_prefix(prefix)) == (covers, prefix)
