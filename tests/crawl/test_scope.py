import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_shared.crawl.scope import Scope, page_url
from scout_shared.errors import ScoutError
from scout_shared.schemas.map import PathFilters

A = "https://a.org"


def scope(start, final=None, links=(), **filters):
    return Scope.around(A + start, A + (final or start), [A + link for link in links], PathFilters.parse(filters))


@pytest.mark.parametrize(
    ("spelling", "url"),
    [
        ("HTTPS://A.org:443", "/"),
        (f"{A}/x/../y/./z#top", "/y/z"),
        (f"{A}/%7eme/%c3%a9%2f", "/~me/%C3%A9%2F"),
        (f"{A}/é x", "/%C3%A9%20x"),
        (f"{A}/x?b=2&utm_source=n&a=1&gclid=7", "/x?a=1&b=2"),
        (f"{A}/x;jsessionid=A1?PHPSESSID=9&session_id=3&sid=0123456789abcdef", "/x"),
        ("https://me:pw@a.org/x", "/x"),
    ],
)
def test_spellings_of_one_page_are_one_url(spelling, url):
    assert page_url(spelling) == A + url


def test_what_may_be_another_page_is_kept():
    paths = ["/x", "/x/", "/X", "/x/index.html", "/amp/x", "/x?sid=12", "/x?b", "/x?a=2&a=1", "/#/inbox", "//x"]
    assert [page_url(A + path) for path in paths] == [A + path for path in paths]


@given(st.lists(st.sampled_from([*"/.?&=#%;aZ2é [\ud800", "..", "%2e", "%41", "utm_x", "//"])).map("".join))
def test_a_spelling_is_final(rest):
    if url := page_url(f"{A}/{rest}"):
        assert url.startswith(f"{A}/")
        assert page_url(url) == url


@pytest.mark.parametrize(
    ("found", "folder"),
    [
        (scope(""), "/"),
        (scope("/docs/index.html"), "/docs/"),
        (scope("/docs", "/docs/"), "/docs/"),
        (scope("/docs", links=["/docs/a"]), "/docs/"),
        (scope("/docs/3.12", links=["/docs/3.12/a"]), "/docs/3.12/"),
        (scope("/docs/intro", links=["/docs/setup", "/docs/intro/"]), "/docs/"),
        (scope("/", "/en/welcome.html"), "/"),
        (scope("/old/", "/new/start.html"), "/new/"),
    ],
)
def test_the_folder_is_the_one_that_a_person_means(found, folder):
    assert found.folder == folder


def test_bounds():
    docs = scope("/docs/")
    assert docs.admit("http://www.a.org/docs/x") == f"{A}/docs/x"
    assert all(docs.admit(A + path) for path in ["/docs", "/docs/node.js", "/docs/a.pdf", "/docs/a/a/a"])
    outside = [
        "/docs2/",
        "/docs/logo.png",
        "/docs/../x",
        "/docs/%2e%2e/x",
        "/docs/a.PNG",
        "/docs/a/a/a/a",
        "/docs/" + "x" * 1000,
        ":8/docs/",
    ]
    assert not any(docs.admit(A + path) for path in outside)
    assert not any(map(docs.admit, ["https://b.a.org/docs/", "mailto:a@a.org", "https://[", "ftp://a.org/docs/"]))


@pytest.mark.parametrize("glob", ["/api/*", "/api", "api/", f"{A}/api/*", "*/api/*", "/x, /api/**"])
def test_a_glob_may_be_typed_in_several_ways(glob):
    paths = ["/api", "/api/", "/api/v1/x", "/apis", "/"]
    assert [path for path in paths if scope("/", include_paths=glob).admit(A + path)] == paths[:3]
    assert [path for path in paths if scope("/", exclude_paths=glob).admit(A + path)] == paths[3:]


def test_a_regular_expression_is_refused_and_not_left_to_match_nothing():
    with pytest.raises(ScoutError, match="must be a glob"):
        scope("/", include_paths=["^/blog/.*"])
