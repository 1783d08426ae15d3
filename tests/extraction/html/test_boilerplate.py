"""The rules that follow the model, given its verdicts: each element's `data-chance`, or 0.9."""

import json

from selectolax.lexbor import LexborHTMLParser

from scout_shared.extraction.html.boilerplate import kept_blocks, kept_units
from scout_shared.extraction.html.links import UrlResolver
from scout_shared.extraction.html.markdown import write
from scout_shared.extraction.html.read_html import analyse_page

OPENING = "Honey keeps for years. " * 100
NO = 'data-chance="0.01"'


def after_opening(html):
    tree = LexborHTMLParser(f"<p>{OPENING}</p>{html}")
    page = analyse_page(tree, "")
    chances = [float(unit.box.attributes.get("data-chance", 0.9)) for unit in page.index.units]
    kept = kept_units(page.index, chances, page.hints)
    return write(page.layout, kept_blocks(page.layout, page.index, kept), UrlResolver(tree, "")).split("\n\n")[1:]


def test_a_heading_follows_the_fate_of_its_text():
    assert after_opening(f"<h2 {NO}>Jars</h2><p>Glass.</p><h2>Related</h2><p {NO}>Buy now</p>") == ["## Jars", "Glass."]


def test_the_title_is_never_lost():
    assert after_opening(f"<h1 {NO}>Honey</h1><p {NO}>Share</p>") == ["# Honey"]


def test_a_callout_within_the_text_stays_and_an_advert_does_not():
    html = f'<div class="admonition"><p {NO}>Not for babies.</p></div><p {NO}>Buy now</p><p>Enjoy.</p>'
    assert after_opening(html) == ["Not for babies.", "Enjoy."]


def test_code_near_the_text_stays_without_its_label():
    assert after_opening(f'<div>sh</div><pre {NO} class="language-sh">jar fill</pre>') == ["```sh\njar fill\n```"]


def test_a_picture_outlives_its_caption():
    html = f'<figure><img alt="Set honey"><figcaption {NO}>Stock photo</figcaption></figure><p>Enjoy.</p>'
    assert after_opening(html) == ["![Set honey]()", "Enjoy."]


def test_a_copy_for_another_screen_goes():
    assert after_opening(f"<p>Enjoy.</p><div class=narrow><p>{OPENING}</p></div>") == ["Enjoy."]


def test_a_warning_under_two_headings_and_a_refrain_stay():
    line = "Never open the hive in a cold wind, or in the rain."
    sections = f"<div><h2>Spring</h2><p>{line}</p></div><div><h2>Autumn</h2><p>{line}</p></div>"
    assert after_opening(sections) == ["## Spring", line, "## Autumn", line]
    assert after_opening(f"<p>{line}</p><p>Hum.</p><p>{line}</p>") == [line, "Hum.", line]


def test_a_tabs_label_follows_the_fate_of_its_panel():
    tabs = '<div role="tablist"><b role="tab">Jars</b><b role="tab">Offers</b><b role="tab">Tubs</b></div>'
    panels = [("", "Glass."), (NO, "<a href=/buy>Buy now</a>"), ("", "Plastic.")]
    html = tabs + "".join(f'<div role="tabpanel"><p {chance}>{text}</p></div>' for chance, text in panels)
    assert after_opening(html) == ["**Jars**", "Glass.", "**Tubs**", "Plastic."]


def test_a_cited_footnote_is_kept_whatever_the_verdict():
    html = f'<p>Nearly always.<sup><a href="#n1">1</a></sup></p><p {NO} id="n1">Unless it is wet.</p>'
    assert after_opening(html) == ["Nearly always.[^1]", "[^1]: Unless it is wet."]


def test_a_footnote_in_the_footer_is_kept():
    html = f'<p>Mostly.<sup><a href="#n1">1</a></sup></p><footer><ol {NO}><li id="n1">Not if wet.</ol></footer>'
    assert after_opening(html) == ["Mostly.[^1]", "[^1]: Not if wet."]


def test_comments_go_from_an_article_and_stay_in_a_thread():
    comments = '<div id="comments"><p>Mine kept for ten.</p></div>'
    assert after_opening(f'<meta property="og:type" content="article">{comments}') == []
    assert after_opening(comments) == ["Mine kept for ten."]


def test_doubtful_text_goes_from_an_article_that_is_mostly_sure():
    html = '<p data-chance="0.52">Wasps ruin fair</p>'
    assert after_opening(f'<meta property="og:type" content="article">{html}') == []
    assert after_opening(html) == ["Wasps ruin fair"]


def test_an_article_with_questions_and_answers_is_no_thread():
    declared = '[{"@type": "Article"}, {"@type": "FAQPage", "mainEntity": [{"@type": "Question"}]}]'
    assert analyse_page(LexborHTMLParser("<p>Honey"), "", json.loads(declared)).hints.kind == "article"


def test_the_labels_of_radio_button_tabs_stay():
    html = f'<div class="sd-tab-set" {NO}><label>Linux</label><div><p>Use apt.</p></div></div>'
    assert after_opening(html) == ["Linux", "Use apt."]


def test_modal_windows_and_footers_go_but_not_the_source_of_a_quote():
    html = '<div class="a-modal">Join us</div><article><blockquote>Sweet.<footer>Gran</footer></blockquote><footer>Tags'
    assert after_opening(html) == ["> Sweet.\n>\n> Gran"]


def test_a_picture_may_end_the_text():
    assert after_opening('<p>Enjoy.</p><img alt="Set honey">') == ["Enjoy.", "![Set honey]()"]


def test_kept_posts_keep_their_authors():
    post = '<div><div class="author" {no}><a href="#">{0}</a></div><div {no}>Posts: 3</div><p {2}>{1}</p></div>'
    asked, answered = (
        "Does honey that has set hard need to be thrown away?",
        "No, stand the jar in warm water for an hour.",
    )
    posts = [("ada", asked, ""), ("bot", "Buy now", NO), ("cy", answered, "")]
    assert after_opening("".join(post.format(*parts, no=NO) for parts in posts)) == ["ada", asked, "cy", answered]


def test_paragraphs_in_a_cell_make_a_layout_table():
    cell = "".join(f"<p>{number}: {'Keep the lid on. ' * 7}</p>" for number in range(3))
    assert "|" not in "".join(after_opening(f"<table><tr><td>Menu<td>{cell}<tr><td>1999<td>Us</table>"))
