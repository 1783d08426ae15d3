"""The shipped model keeps a brief story, and none of the longer text around it."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from scout_shared.extraction.html.read_html import to_document

STORY = [
    "A swarm of bees settled on the town hall clock on Monday, and stopped its hands at nine, the council said.",
    "Two keepers from the county association climbed the tower at noon, and brushed the cluster into a straw basket.",
    "The queen was found within minutes, they said, and the colony has been given a hive behind the public library.",
    "The clock is to be cleaned this week. A spokeswoman said that the repair would cost less than two hundred pounds.",
]
TOPICS = ["Cricket", "Parking", "Floods", "Libraries", "Buses", "Rents", "Markets", "Bridges", "Choirs", "Bins"]
OTHER = (
    "{0} divided the village again last night, when residents packed the hall to hear what is planned for next year."
)
TEASER = f'<h3><a href="/{{0}}">{{0}} row goes to a public vote</a></h3><p>{OTHER}</p>'
AROUND = {
    "teasers": ("Latest", f'<div class="x1">{TEASER}</div>'),
    "articles": ("More news", f"<article>{TEASER}</article>"),
    "trending": ("Trending", '<ol><li><a href="/{0}">{0} divided the village again, and what comes next</a></li></ol>'),
    "comments": ("10 Comments", f'<div class="x1"><b>{{0}}Fan</b><div>2 hours ago</div><p>{OTHER}</p></div>'),
}


@pytest.mark.parametrize("name", AROUND)
def test_only_the_story_is_kept(name):
    heading, item = AROUND[name]
    story = "".join(f"<p>{paragraph}</p>" for paragraph in STORY)
    html = f"""<meta property="og:type" content="article"><title>Bees stop the clock</title>
    <main><article><h1>Bees stop the clock</h1><div>{story}</div></article>
    <section><h2>{heading}</h2>{"".join(map(item.format, TOPICS))}</section></main>"""
    markdown = to_document(LexborHTMLParser(html), "https://news.example/clock").markdown
    assert markdown.split("\n\n") == ["# Bees stop the clock", *STORY]
