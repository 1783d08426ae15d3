import pytest
from selectolax.lexbor import LexborHTMLParser

from scout_shared.extraction.html.read_html import to_document

BODY = "<p>The colony that lives in the old oak has been there for as long as anyone in the village can remember.</p>"
COMMENT = """<div id="comments"><div><span itemprop="author">A Reader</span>
<time itemprop="datePublished" datetime="2024-01-01">1 January 2024</time></div></div>"""


def read(top, bottom="", head=""):
    html = f"{head}<article><h1>Wild bees</h1>{top}{BODY}{bottom}</article>"
    return to_document(LexborHTMLParser(html), "https://beenotes.example/oak")


@pytest.mark.parametrize(
    ("top", "author"),
    [
        ("<p>By Ada Moss</p>", "Ada Moss"),
        ("<p>By Ada Moss and Jan van Eik | 4 March 2021</p>", "Ada Moss, Jan van Eik"),
        ("<p>By Ada Moss, Science Editor</p>", "Ada Moss"),
        ("<p>Written by Ada Moss March 4, 2021</p>", "Ada Moss"),
        ("<p>4.3.2021 · von Ada Moss</p>", "Ada Moss"),
        ("<div>By</div><div>Ada Moss</div>", "Ada Moss"),
        ('<p>Posted by <a href="/u/1">beeman</a> in Notes</p>', "beeman"),
        ('<p><a href="/author/ada">Ada Moss</a> <a href="/tag/oak">Oak Trees</a></p>', "Ada Moss"),
        ('<div class="post-author">Ada Moss</div>', "Ada Moss"),
        ('<p><a href="/@ada">Ada Moss</a> 5 min read</p>', "Ada Moss"),
        ("<address>Ada Moss</address>", "Ada Moss"),
        ("<p>By the old mill</p>", None),
        ("<figure><figcaption>By Sam Lens</figcaption></figure>", None),
    ],
)
def test_a_byline_under_the_headline(top, author):
    assert read(top).author == author


def test_a_person_comes_before_the_site():
    head = '<meta name="author" content="Bee Notes">'
    assert read("<p>By Ada Moss</p>", head=head).author == "Ada Moss"
    assert read("", head=head).author == "Bee Notes"


def test_another_story_in_the_structured_data_gives_neither_author_nor_date():
    stories = [
        {"@type": "NewsArticle", "headline": "Wasps ruin fair", "author": "Sam Lens", "datePublished": "2020-01-01"},
        {"@type": "NewsArticle", "headline": "Wild bees", "author": "Ada Moss", "datePublished": "2021-03-04"},
    ]
    tree = LexborHTMLParser(f'<meta property="og:title" content="Wild bees">{BODY}')
    document = to_document(tree, "https://beenotes.example/oak", stories)
    assert (document.author, document.published) == ("Ada Moss", "2021-03-04")


def test_a_comment_gives_neither_author_nor_date():
    document = read("", COMMENT)
    assert (document.author, document.published) == (None, None)


@pytest.mark.parametrize(
    ("top", "published"),
    [
        ("<p>Updated 2 May 2025</p><p>First published 4 March 2021</p>", "2021-03-04"),
        ("<p>Updated 2 May 2025 | Published 4 March 2021</p>", "2021-03-04"),
        ("<p>4 March 2021 (updated 2 May 2025)</p>", "2021-03-04"),
        ('<p>Updated <time datetime="2025-05-02">today</time></p>', None),
        ("<dl><dt>Last modified</dt><dd>2 May 2025</dd></dl>", None),
        ('<aside><a href="/wasps"><time datetime="2023-08-01">1 Aug 2023</time> Wasps</a></aside>', None),
        ('<abbr class="published" title="2021-03-04T09:00">9 am</abbr>', "2021-03-04"),
        ("<p>24/03/2021</p>", "2021-03-24"),
    ],
)
def test_the_date_is_that_of_first_publication(top, published):
    assert read(top).published == published
