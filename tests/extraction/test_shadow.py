import pytest

from scout_shared.extraction.extract import extract
from scout_shared.extraction.html import shadow
from scout_shared.extraction.html.fragment import to_markdown
from tests.support.orchard import BODY, PARAGRAPHS, URL, page, refusal


def host(inside, children=""):
    return f'<x-card><template shadowrootmode="open">{inside}</template>{children}</x-card>'


def test_a_page_that_is_all_shadow_dom_is_read():
    markdown = extract(page(f'<div id="app">{host(BODY)}</div><script src="a.js"></script>'), URL).markdown
    assert all(paragraph in markdown for paragraph in PARAGRAPHS)


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        (host("<h2><slot name=t>None</slot></h2><slot></slot>", "<p>Ripe</p><i slot=t>Cox</i>"), "## *Cox*\n\nRipe"),
        (host("<p><slot>Unnamed</slot></p>", "\n"), "Unnamed"),
        (host("<p>Shown</p>", "Loose<p>Left over</p>"), "Shown"),
        (host(host("<p>A <slot></slot> C</p>", "<slot></slot>"), host("B")), "A B C"),
        (host("<template><p>Inert</p></template><p>Unclosed") + "After", "Unclosed\n\nAfter"),
        (host("<style>.a{display:none}</style><p class=a>In</p>") + "<p class=a>Out</p>", "Out"),
        (host("<script>'</template>'</script><p>Whole</p>"), "Whole"),
        ('<p>Only</p><template shadowrootmode="none"><p>Inert</p></template>', "Only"),
    ],
)
def test_shadow_dom_reads_as_a_browser_shows_it(html, markdown):
    assert to_markdown(html, URL) == markdown


def test_too_much_shadow_dom_is_refused(monkeypatch):
    monkeypatch.setattr(shadow, "MAX_SHADOW_ELEMENTS", 3)
    assert refusal(page(host(BODY))).code == "too_large"
