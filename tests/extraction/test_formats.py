import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_shared.document import Link
from scout_shared.errors import ScoutError
from scout_shared.extraction.extract import extract
from tests.support.orchard import BODY, PARAGRAPHS, URL, codes, page, refusal

TABLE = "| variety | kg |\n| --- | --- |\n| Cox | 1,5 |\n| Bramley | 007 |"


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (b"\xff\xd8\xff\xe0" + bytes(50), "an image"),
        (b"RIFF\x00\x00\x00\x00WEBP" + bytes(50), "an image"),
        (b'<?xml version="1.0"?><svg></svg>', "an image"),
        (b"PK\x03\x04words", "ZIP"),
        (bytes(range(256)), "binary data"),
        (b" \n", "empty"),
    ],
)
def test_what_is_not_text_is_refused_by_name(data, named):
    error = refusal(data, content_type="text/plain")
    assert (error.code, named in error.message) == ("unsupported_content", True)


@pytest.mark.parametrize("label", [None, "text/plain", "application/pdf", "image/png", "text/markdown"])
def test_a_page_is_a_page_whatever_its_label(label):
    document = extract(page(BODY), URL, label)
    assert (document.method, document.markdown.split("\n\n")[-1]) == ("html", PARAGRAPHS[-1])


def test_text_is_verbatim_but_for_newlines_and_invisible_characters():
    document = extract(
        "  # \x1b[1;32mone\x1b[0m\u200b\r\n\r\n\t<b>two</b>  https://a.example/b.\r".encode(), "file:///prune.py"
    )
    assert document.markdown == "  # one\n\n\t<b>two</b>  https://a.example/b.\n"
    assert (document.method, document.outline, document.links) == ("text", (), (Link("", "https://a.example/b"),))


def test_front_matter_becomes_metadata():
    source = "---\ntitle: 'Pears: a guide'\nauthors:\n  - Ana\n  - Bo\ndate: 2024-03-09T10:00\nlang: en\n---\n"
    body = "Intro with [a link](../pears).\n\n## Picking\n\n![photo](p.png)"
    document = extract((source + body).encode(), URL, "text/markdown")
    assert (document.title, document.author, document.published) == ("Pears: a guide", "Ana, Bo", "2024-03-09")
    assert (document.markdown, document.method, document.language) == (body, "markdown", "en")
    assert [(heading.text, heading.offset) for heading in document.outline] == [("Picking", body.index("##"))]
    assert document.links == (Link("a link", "https://orchard.example/pears"),)


def test_prose_between_two_rules_is_not_front_matter():
    source = "---\nNote: this matters\nand so does this line.\n---\nThe rest."
    assert extract(source.encode(), "file:///a.md").markdown == source


def test_json_is_laid_out_without_changing_a_value():
    document = extract(rb'{"name":"caf\u00e9","price":1.10,"ids":[1,2],"none":{}}', URL, "text/html")
    assert document.markdown == '{\n  "name": "café",\n  "price": 1.10,\n  "ids": [1, 2],\n  "none": {}\n}'


@given(
    st.lists(
        st.recursive(
            st.none() | st.integers() | st.text('ab"\\,:[]{} \né'),
            lambda inner: st.lists(inner) | st.dictionaries(st.text('k":,'), inner),
            max_leaves=12,
        ),
        max_size=4,
    )
)
def test_laid_out_json_means_the_same(value):
    assert json.loads(extract(json.dumps(value).encode(), URL).markdown) == value


@pytest.mark.parametrize(
    "data",
    [
        b'variety,kg\nCox,"1,5"\nBramley,007\n',
        b"sep=;\r\nvariety;kg;;\r\n;;;\r\nCox;1,5;;\r\nBramley;007;;\r\n",
        "variety\tkg\nCox\t1,5\nBramley\t007".encode("utf-16"),
    ],
)
def test_tables_read_alike_however_they_were_saved(data):
    assert extract(data, "file:///crop.csv").markdown == TABLE


def test_a_title_above_the_header_stays_above_the_table():
    assert extract(b"Harvest\n\nvariety;kg\nCox;1,5\nBramley;007", URL, "text/csv").markdown == f"Harvest\n\n{TABLE}"


def test_an_unclosed_quote_loses_no_row():
    document = extract(b'a,b\n"1,2\n3,4\n', URL, "text/csv")
    assert (document.markdown, codes(document)) == ('a,b\n"1,2\n3,4\n', ["malformed"])


@pytest.mark.parametrize(
    "feed",
    [
        "<rss><channel><title>Fruit & nuts</title><item><title>Plums</title><link>/plums</link><author>Ana</author>"
        "<pubDate>Sat, 09 Mar 2024 10:00:00 GMT</pubDate><description><![CDATA[<p>Ripe <b>now</b>.</p>]]></description>"
        "</item></channel></rss>",
        '<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom"><title>Fruit &amp;&nbsp;nuts</title><entry>'
        '<title>Plums</title><link rel="edit" href="/e"/><link href="/plums"/><author><name>Ana</name></author>'
        '<updated>2024-03-09T10:00:00Z</updated><content type="xhtml"><p>Ripe <b>now</b>.</p></content></entry></feed>',
    ],
)
def test_feeds_give_a_section_an_entry(feed):
    assert extract(feed.encode(), URL).markdown == (
        "# Fruit & nuts\n\n## [Plums](https://orchard.example/plums)\n\n2024-03-09 · Ana\n\nRipe **now**."
    )


def test_a_feed_cannot_define_entities():
    feed = b'<!DOCTYPE rss [<!ENTITY a "expanded">]><rss><channel><title>&a;</title></channel></rss>'
    assert extract(feed, URL).title != "expanded"


def test_text_instead_of_bytes_is_named_as_the_mistake():
    assert refusal("<p>Hello</p>").code == "invalid_request"


@given(
    st.lists(st.sampled_from([*'<>[]{}",;\n\x00', "<rss>", "</rss>", "<html>", "---\n", "a: b", "%PDF-", "<p>", "é"])),
    st.sampled_from([None, "text/html", "text/csv", "text/markdown"]),
    st.sampled_from(["", URL, "http://[", "file:///a.tsv"]),
)
def test_any_input_gives_text_or_a_refusal(parts, label, url):
    try:
        outcome = extract("".join(parts).encode(), url, label).markdown.strip()
    except ScoutError as error:
        outcome = error.code in ("unsupported_content", "needs_javascript")
    assert outcome


def test_binary_data_that_starts_like_a_tag_is_no_page():
    assert refusal(b"<q" + bytes(range(256)) * 3, URL, "text/html").code == "unsupported_content"


def test_a_self_closed_script_does_not_swallow_an_xhtml_page():
    document = extract(page(BODY, head='<script src="a.js"/>'), URL, "application/xhtml+xml")
    assert document.markdown == "\n\n".join(PARAGRAPHS)
