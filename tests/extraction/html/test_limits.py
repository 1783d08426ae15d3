import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from scout_shared.errors import ScoutError
from scout_shared.extraction.html import walk
from scout_shared.extraction.html.fragment import to_markdown
from scout_shared.extraction.html.read_html import to_document

URL = "https://hives.example/"
SENTENCE = "Inspection {} found eggs, open brood and a fair arc of stores on every frame of the lower box."


def read(html):
    return to_document(LexborHTMLParser(html), URL)


@pytest.mark.parametrize(
    "html", ["", "<body> </body>", "<frameset></frameset>", "<script>go()</script>", "<p>\u200b</p>"]
)
def test_a_page_without_content_is_empty(html):
    assert read(html).markdown == ""


@pytest.mark.parametrize("numbered", [True, False])
def test_a_million_characters_are_all_kept(numbered):
    sentences = [SENTENCE.format(number if numbered else "") for number in range(11_000)]
    markdown = read("<article><p>" + "<p>".join(sentences)).markdown
    assert markdown.split("\n\n") == [" ".join(sentence.split()) for sentence in sentences]


@pytest.mark.parametrize(
    "opening", ["<div>", "<span>", "<blockquote>", "<ul><li>", "<table><tr><td>", "<math><mrow>", "<pre>"]
)
def test_deep_nesting_needs_no_recursion_and_little_output(opening):
    markdown = read(opening * 1_500 + "bottom").markdown
    assert "bottom" in markdown
    assert len(markdown) < 50


def test_enormous_spans_add_no_columns():
    html = "<table><tr><th>a<th>b<tr><td colspan=99999999999 rowspan=99999999999>c<td>d<tr><td>e</table>"
    lines = to_markdown(html, URL).splitlines()
    assert len(lines) == 4
    assert {line.count("|") for line in lines} == {4}


def test_too_many_elements_are_refused(monkeypatch):
    monkeypatch.setattr(walk, "MAX_ELEMENTS", 10)
    with pytest.raises(ScoutError, match="too_large: The page has over 10 elements"):
        read("<p>a" * 11)


TAGS = "p div ul ol li blockquote pre code b i sup a h1 h2 table tr td th span dl dt x-y".split()  # noqa: SIM905
SOUP = st.lists(
    st.sampled_from(
        [*(f"<{tag}>" for tag in TAGS), *(f"</{tag}>" for tag in TAGS), "<br>", "<a href=x>", "<td rowspan=2>", " "]
    )
    | st.just("bee"),
    max_size=40,
).map("".join)


@given(SOUP)
def test_no_markup_loses_text_or_breaks_the_reader(html):
    assert to_markdown(html, URL).count("bee") >= html.count("bee")
    document = read(html)
    assert all(document.markdown[heading.offset :].lstrip().startswith("#") for heading in document.outline)


@given(
    st.lists(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2, max_size=5), min_size=2, max_size=5)
)
def test_tables_are_rectangular(rows):
    html = "".join("<tr>" + "".join(f"<td colspan={across} rowspan={down}>x" for across, down in row) for row in rows)
    lines = to_markdown(f"<table>{html}</table>", URL).splitlines()
    assert len(lines) == len(rows) + 1
    assert len({line.count("|") for line in lines}) == 1
