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
