import pytest

from scout_shared.errors import ScoutError
from scout_shared.extraction.extract import extract
from scout_shared.extraction.html.fragment import to_markdown
from scout_shared.extraction.nesting import MAX_DEPTH, may_parse_slowly, parse
from tests.support.orchard import BODY, URL, page, refusal


def depth(html):
    deepest, pending = 0, [(parse(html).body, 0)]
    while pending:
        node, level = pending.pop()
        deepest = max(deepest, level)
        pending += ((child, level + 1) for child in node.iter())
    return deepest


@pytest.mark.parametrize("unit", ["<div>x", "<li><dd>x", "<span><div></span>x", "<ul><li>x", "<DIV title='</div>'>x"])
def test_nesting_is_flattened_and_no_text_is_lost(unit):
    html = unit * 10_500
    assert depth(html) <= MAX_DEPTH + 2
    assert parse(html).text().count("x") == 10_500


def test_a_long_flat_page_is_left_as_it_is():
    html = "<ul>" + "<li><b>item<br></b>" * 6_000 + "</ul>"
    assert may_parse_slowly(html)
    assert len(parse(html).css("body > ul > li > b")) == 6_000


def test_comments_are_not_unclosed_tags():
    assert not may_parse_slowly("<!--[--><p>x</p><!--]-->" * 2_000)
    assert may_parse_slowly("<!--[--><div>x<!--]-->" * 3_000)


def test_one_long_value_is_not_many_attributes():
    drawing = '<svg><path a="1" b="2" d="' + "1 2 " * 9_000 + '"/></svg>'
    assert not may_parse_slowly(drawing)
    assert "whip graft" in extract(page("<div>" * 2_000 + drawing + BODY), URL).markdown


def test_unclosed_formatting_is_not_copied_into_every_paragraph():
    html = "".join(f"<p><b id={number}>x</p>" for number in range(1_000))
    assert len(parse(html).css("*")) < 10_000


def test_closed_formatting_is_no_tangle():
    assert not may_parse_slowly('<p><i class="icon"></i> <b id="a">x</b></p>' * 1_000)
    assert may_parse_slowly('<p><b title="></b>">x</p>' * 1_000)


def test_a_fragment_is_with_nesting_limited_too():
    with pytest.raises(ScoutError, match="levels deep"):
        to_markdown("<div>x" * 30_000, URL)


def test_flattened_text_stays_hidden():
    body = "<div>" * 2_000 + f"{BODY}<div hidden>Unseen words</div>"
    assert "Unseen" not in extract(page(body), URL).markdown


@pytest.mark.parametrize(
    "body",
    ["<div>x" * 100_000, "<p " + " ".join(f"a{number}" for number in range(9_000)) + ">x"],
    ids=["depth", "attributes"],
)
def test_past_the_limits_a_page_is_too_large(body):
    assert refusal(page(body)).code == "too_large"
