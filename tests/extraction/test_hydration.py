import html
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_shared.extraction.extract import extract, extract_candidates
from scout_shared.extraction.hydration.payloads import parse_literal
from tests.support.orchard import BODY, PARAGRAPHS, URL, page, refusal

ARTICLE = "\n\n".join(PARAGRAPHS)
OTHER = "".join(f"<p>Part {n} of the story of our cider press, and how it came to the farm.</p>" for n in range(20))


def shell(scripts):
    return page(f'<div id="root"></div>{scripts}')


def json_ld(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def next_data(properties):
    return f'<script id="__NEXT_DATA__">{json.dumps({"props": {"pageProps": properties}})}</script>'


def flight(stream):
    chunks = (stream[at : at + 100] for at in range(0, len(stream), 100))
    return "".join(f"<script>self.__next_f.push({json.dumps([1, chunk])})</script>" for chunk in chunks)


def element(tag, children):
    return ["$", tag, None, {"children": children}]


PAYLOADS = {
    "json_ld": json_ld({"@graph": [{"@type": "BlogPosting", "articleBody": "\n".join(PARAGRAPHS)}]}),
    "next_html": next_data({"post": {"html": BODY}}),
    "next_markdown": next_data({"source": ARTICLE}),
    "json_in_json": next_data({"cache": json.dumps({"post": {"html": BODY}})}),
    "contentful": next_data(
        {"body": [{"nodeType": "paragraph", "content": [{"nodeType": "text", "value": p}]} for p in PARAGRAPHS]}
    ),
    "portable_text": next_data(
        {
            "body": [
                {"_type": "block", "style": "normal", "children": [{"_type": "span", "text": p}]} for p in PARAGRAPHS
            ]
        }
    ),
    "nuxt2": f"<script>window.__NUXT__={{ready:!0,data:[{{body:{json.dumps(BODY)},none:void 0}}]}};</script>",
    "nuxt2_function": "<script>window.__NUXT__=(function(a,b,c){c.body=b;return {data:[{id:a,post:c}]}}"
    f"(null,{json.dumps(BODY)},{{}}));</script>",
    "nuxt3": '<script id="__NUXT_DATA__">'
    + json.dumps([["Reactive", 1], {"data": 2, "self": 1}, {"body": 3, "gone": -1}, BODY])
    + "</script>",
    "flight_elements": flight(
        '1:I[7,[],"Page"]\n'
        f"0:{json.dumps(element('$L1', [element('nav', OTHER), '$L2']))}\n"
        f"2:{json.dumps(element('article', [element('p', p) for p in PARAGRAPHS]))}\n"
    ),
    "flight_text": flight(f'3:T3,é!2:T{len(BODY):x},{BODY}0:["$","$L1",null,{{"post":{{"body":"$2"}}}}]\n'),
    "beside_other_articles": next_data(
        {"posts": [{"slug": "press", "body": OTHER}, {"slug": "grafting", "body": BODY}], "related": [OTHER * 2]}
    ),
}


@pytest.mark.parametrize("name", PAYLOADS)
def test_an_empty_shell_reads_back_exactly_its_article(name):
    document = extract(shell(PAYLOADS[name]), URL)
    assert (document.method, document.markdown, document.title) == ("hydration", ARTICLE, "Grafting apples")


def test_a_discourse_topic_keeps_its_authors():
    topic = {
        "post_stream": {"posts": [{"username": "ana", "cooked": BODY}, {"username": "bo", "cooked": "<p>Ta.</p>"}]}
    }
    data = html.escape(json.dumps({"topic_7": json.dumps(topic)}))
    document = extract(shell(f'<div id="data-preloaded" data-preloaded="{data}"></div>'), URL)
    assert document.markdown == f"**ana**\n\n{ARTICLE}\n\n**bo**\n\nTa."


def test_a_payload_completes_a_teaser():
    document = extract(page(f"<p>{PARAGRAPHS[0]}</p>{next_data({'body': BODY})}"), URL)
    assert document.markdown == ARTICLE


def test_a_payload_does_not_bring_back_what_surrounds_the_article():
    body = f"<article>{BODY}</article><footer>{OTHER}</footer>"
    assert extract(page(body + next_data({"html": BODY + OTHER})), URL).method == "html"


def test_an_unrelated_payload_does_not_replace_a_short_page():
    document = extract(page(f"<p>The farm shop is shut on Mondays.</p>{next_data({'story': OTHER})}"), URL)
    assert document.markdown == "The farm shop is shut on Mondays."


def test_the_wording_of_an_interface_is_no_article():
    labels = {f"label{n}": f"Something went wrong with request number {n}, so please try again." for n in range(20)}
    assert refusal(shell(next_data({"strings": labels}))).code == "needs_javascript"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('/*<![CDATA[*/ {"name": "a\nb", "list": [1,],} /*]]>*/', [{"name": "a\nb", "list": [1]}]),
        ('[{"n": NaN, "big": 1e999, "half": "\\ud83d"}, 3]', [{"n": "NaN", "big": "1e999", "half": "?"}]),
        ('{"a":' * 200 + "1" + "}" * 200, []),
        ("{broken", []),
    ],
)
def test_json_ld_is_always_collected_in_a_form_that_can_be_sent(source, expected):
    found = extract_candidates(page(f'{BODY}<script type="application/ld+json">{source}</script>'), URL, None, 5)
    assert list(found.json_ld) == list(found.candidates[0].json_ld) == expected


def test_javascript_is_read_and_never_run():
    source = r"""{a:'it\'s \x3c"',b:new Set(["x"]),c:steal(document.cookie),"d":[1,,2]};more()"""
    assert parse_literal(source) == {"a": "it's <\"", "b": [["x"]], "c": [None, None], "d": [1, 2]}


@given(st.lists(st.sampled_from([*"{}[](),:.='\"\\a1", "function", "return ", "Array", "JSON.parse("]), max_size=25))
def test_a_broken_payload_leaves_the_shell_a_shell(parts):
    source = "".join(parts)
    scripts = f'<script>window.__NUXT__={source}</script><script id="__NUXT_DATA__">{source}</script>'
    assert refusal(shell(scripts + flight(f"0:{source}"))).code == "needs_javascript"


def test_a_short_page_with_sections_is_no_teaser():
    sections = "".join(f"<h2>Step {n}</h2><p>{text} {text[::-1]}</p>" for n, text in enumerate(PARAGRAPHS))
    assert extract(page(sections + next_data({"body": sections + OTHER})), URL).method == "html"
