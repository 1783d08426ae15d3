import pytest
from selectolax.lexbor import LexborHTMLParser

from scout_shared.document import Link
from scout_shared.extraction.html.read_html import to_document
from scout_shared.text.dates import iso_date

BODY = "<p>The colony that lives in the old oak has been there for as long as anyone in the village can remember.</p>"


def read(html, url="https://beenotes.example/oak", json_ld=()):
    return to_document(LexborHTMLParser(html), url, json_ld)


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title>Wild bees | Bee Notes</title>", "Wild bees"),
        ("<title>Bee Notes » Wild bees</title>", "Wild bees"),
        ("<title>Wild bees - a survey</title>", "Wild bees - a survey"),
        ("<title>Oak - Trees - Field guide</title><h1>Oak</h1>", "Oak"),
        ('<title>Home</title><meta property="og:title" content="Bees &amp;amp; oaks">', "Bees & oaks"),
        ("<title>Wild bees of Kent</title><h1>Menu</h1><h2>Wild bees of Kent</h2>", "Wild bees of Kent"),
        ("<svg><title>Arrow</title></svg><h1>Wild bees</h1>", "Wild bees"),
        ('<title>Hive Club » Wild bees</title><h1><a href="/">Hive Club</a></h1><h2>Wild bees</h2>', "Wild bees"),
        ("<title>Wild bees - The Hive Book</title><h1>The Hive Book</h1><h2>Wild bees</h2>", "Wild bees"),
        ("", ""),
    ],
)
def test_title(html, title):
    assert read(html + BODY).title == title


@pytest.mark.parametrize(
    ("html", "author"),
    [
        ('<meta name="author" content="By Ada Moss">', "Ada Moss"),
        (
            '<meta name="citation_author" content="Moss, A"><meta name="citation_author" content="Oak, B">',
            "Moss, A; Oak, B",
        ),
        ('<meta property="article:author" content="https://social.example/1"><a rel="author">Ada Moss</a>', "Ada Moss"),
        ("", None),
    ],
)
def test_author(html, author):
    assert read(html + BODY).author == author


def test_json_ld_comes_first_and_its_references_are_followed():
    graph = [
        {"@type": "Comment", "author": "A reader", "datePublished": "2024-01-01"},
        {"@type": "Article", "author": [{"@id": "#ada"}], "datePublished": "2023-05-06T08:00:00Z"},
        {"@id": "#ada", "name": "Ada Moss"},
    ]
    document = read('<meta name="author" content="Admin">' + BODY, json_ld=[7, {"@graph": graph}])
    assert (document.author, document.published) == ("Ada Moss", "2023-05-06")


@pytest.mark.parametrize(
    ("html", "url", "published"),
    [
        ('<meta property="article:published_time" content="2021-03-04T10:00">', "", "2021-03-04"),
        ('<h1>Oak</h1><time datetime="2021-03-04">Thursday</time>', "", "2021-03-04"),
        ("<h1>Oak</h1><div>Posted on 4 March 2021</div>", "", "2021-03-04"),
        ("", "https://beenotes.example/2021/03/04/oak", "2021-03-04"),
        ("<h1>Oak</h1><p>It fell on 4 March 2021.</p>", "", None),
    ],
)
def test_published(html, url, published):
    assert read(html + BODY, url).published == published


@pytest.mark.parametrize(
    "text",
    [
        "2021/3/4",
        "20210304",
        "March 4th, 2021",
        "4. März 2021",
        "4 de marzo de 2021",
        "04.03.2021",
        "2021年3月4日",
    ],
)
def test_dates_as_pages_write_them(text):
    assert iso_date(text) == "2021-03-04"


@pytest.mark.parametrize("text", ["03/04/2021", "2021-02-30", "0001-01-01", "Version 4, 2021"])
def test_doubtful_dates_are_none(text):
    assert iso_date(text) is None


@pytest.mark.parametrize(
    ("html", "language"),
    [
        (f'<html lang="EN_gb">{BODY}', "en-GB"),
        (f'<meta http-equiv="Content-Language" content="fr, en">{BODY}', "fr"),
        (BODY, "en"),
        ("<p>Die Königin ist nicht mit dem Schwarm geflogen, und das Volk sitzt auf der Wabe.</p>", "de"),
        ("<p>ミツバチは花から蜜を集めて巣に運びます。</p>", "ja"),
        ("<p>Apis mellifera</p>", None),
    ],
)
def test_language(html, language):
    assert read(html).language == language


def test_links_come_from_the_whole_page_once_each():
    html = f"""<base href="/v2/"><nav><a href="shop"><img alt="Shop"></a><a href="/v2/shop">Again</a></nav>{BODY}
    <a href="#top">Up</a><a href="javascript:x()">Run</a><a href="http://[bad">Bad</a>
    <a href="mailto:a@b.example">Mail</a>
    <footer><a href=" HTTPS://wax.example/a b "><style>a{{}}</style>Wax <b>works</b></a></footer>"""
    assert read(html).links == (
        Link("Shop", "https://beenotes.example/v2/shop"),
        Link("Wax works", "https://wax.example/a%20b"),
    )
