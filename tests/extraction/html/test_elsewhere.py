import pytest

from scout_shared.extraction.html.read_html import read_html

URL = "https://bees.example/notes/swarms"
PROSE = "<p>A swarm settles near the old hive first, and its scouts then search for a hollow of the right size.</p>"
ARTICLE = "<h1>Swarms</h1>" + "".join(PROSE.replace("first", f"for {hours} hours") for hours in range(6))


@pytest.mark.parametrize(
    "html",
    [
        '<p>Redirecting...</p><script>window.location.replace("/new")</script>',
        "<script>\n// moved\nlocation.href = '\\/new' + location.hash;</script>",
        "<script>setTimeout(function () { top.location = '/new'; }, 3000);</script>",
        "<body onload=\"document.location='/new'\">Moved",
        '<frameset><frame src="/new"><frame src="about:blank"></frameset>',
        '<iframe src="/new"></iframe>',
    ],
)
def test_a_page_that_only_leads_to_another_is_a_redirect(html):
    assert read_html(html, URL).redirect == "https://bees.example/new"


@pytest.mark.parametrize(
    "script",
    [
        'if (screen.width < 500) location = "/new"',
        'function leave() { location = "/new" }',
        'setTimeout(() => location = "/new", 600000)',
        'location = "javascript:go()"',
        f'location = "{URL}#top"',
    ],
)
def test_other_scripts_are_not_followed(script):
    found = read_html(f"{PROSE}<script>{script}</script>", URL)
    assert found.redirect is None
    assert "scouts" in found.candidates[0].markdown


def test_a_redirect_that_a_script_works_out_needs_a_browser():
    html = "<p>You are being redirected to our new home.</p><script>location.href = base + path</script>"
    assert read_html(html, URL).refusal.code == "needs_javascript"


def test_several_frames_are_listed():
    (document,) = read_html('<frameset><frame name="menu" src="/m"><frame src="/b"></frameset>', URL).candidates
    assert document.markdown == "[Embedded: menu](https://bees.example/m)\n\n[Embedded](https://bees.example/b)"
    assert [link.url for link in document.links] == ["https://bees.example/m", "https://bees.example/b"]
    assert [notice.code for notice in document.warnings] == ["frames"]


def test_a_hidden_frame_is_not_followed():
    assert read_html('<div hidden><iframe src="/new"></iframe></div>', URL).redirect is None


@pytest.mark.parametrize(
    ("page", "html", "following"),
    [
        ("", '<link rel="next" href="?page=2">', "?page=2"),
        ("/2/", '<a rel="next" href="../3/">Next</a>', "/3/"),
        (".html", '<nav><a href="swarms-2.html">2</a> <a href="swarms-3.html">3</a></nav>', "-2.html"),
        ("", '<a href="?page=2">Next page</a>', "?page=2"),
        ("", '<a href="/notes/queens">Next</a>', None),
        ("", '<link rel="next" href="/notes/queens">', None),
        ("?p=41", '<link rel="next" href="?p=42">', None),
        ("-7", '<link rel="next" href="/notes/queens-8">', None),
        ("?page=3", '<a href="?page=2">2</a>', None),
    ],
)
def test_the_next_page_is_named_but_not_the_next_article(page, html, following):
    (document,) = read_html(ARTICLE + html, URL + page).candidates
    said = [notice.message.rpartition(" ")[2] for notice in document.warnings if notice.code == "next_page"]
    assert said == ([URL + following] if following else [])
