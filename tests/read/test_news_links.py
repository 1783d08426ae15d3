import base64
import json

import pytest

from scout_shared.engine import Engine
from tests.support.reading import ARTICLE, failure, read, steps
from tests.support.web import Page, redirect

STORY = "https://herald.example.org/pruning"


def link(payload):
    size = len(payload)
    length = bytes([size] if size < 128 else [size % 128 + 128, size // 128])
    article = base64.urlsafe_b64encode(b"\x08\x13\x22" + length + payload.encode() + b"\xd2\x01\x00").decode()
    return f"https://news.google.com/rss/articles/{article.rstrip('=')}?oc=5"


OPAQUE = link("AU_yqLmadeUp")


@pytest.fixture(autouse=True)
def stories(web, monkeypatch):
    """What a search for the remembered headline finds."""
    found = []

    async def find_story(self, news_link, deadline):
        return found

    monkeypatch.setattr(Engine, "_find_story", find_story)
    answer = [["di", 9], ["wrb.fr", "Fbv4je", json.dumps(["garturlres", STORY, 1]), None, None, None, "0"]]
    web["news.google.com/rss/articles/"] = Page('<div data-n-a-ts="1700000000" data-n-a-sg="made-up"></div>')
    web["news.google.com/_/"] = Page(f")]}}'\n\n{json.dumps(answer)}\n25\n[[]]")
    web["herald.example.org/pruning"] = ARTICLE
    return found


@pytest.mark.parametrize("story", [STORY, f"{STORY}/{'long-' * 30}"])
async def test_an_old_link_holds_its_address(web, make_engine, story):
    assert (await read(make_engine(), link(story))).final_url == story
    assert not web.visits_to("google")


async def test_a_current_link_is_resolved_once(web, make_engine):
    engine = make_engine(allow_domains="herald.example.org")
    reply = await read(engine, OPAQUE)
    assert (reply.url, reply.final_url, reply.warnings) == (OPAQUE, STORY, [])
    call = json.loads(json.loads(web.visits[1].params["f.req"])[0][0][1])
    assert call[2:] == [OPAQUE.split("/")[-1].removesuffix("?oc=5"), 1700000000, "made-up"]
    assert [(await read(engine, url)).cached for url in (OPAQUE, STORY)] == [True, True]
    assert len(web.visits) == 3


@pytest.mark.parametrize(
    "answer", [redirect("https://www.google.com/sorry/index"), Page(status=429), Page("<p>New</p>")]
)
async def test_the_headline_finds_the_story_when_google_will_not_say(web, make_engine, stories, answer):
    web["news.google.com/rss/articles/"] = answer
    stories += ["https://gone.example.org/", STORY]
    reply = await read(make_engine(), OPAQUE)
    assert (reply.final_url, [notice.code for notice in reply.warnings]) == (STORY, ["found_by_headline"])


async def test_an_unresolved_link_is_an_error_and_never_googles_own_page(web, make_engine):
    web["news.google.com/_/"] = Page(status=429)
    error = await failure(make_engine(), OPAQUE)
    assert (error.code, steps(error)) == ("upstream_error", "cache:empty google_news:throttled headline:empty")


async def test_the_target_is_held_to_the_policy(web, make_engine):
    assert (await failure(make_engine(deny_domains="example.org"), OPAQUE)).code == "refused_url"
    assert not web.visits_to("herald.example.org")
