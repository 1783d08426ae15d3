"""A caller's headers go to one origin, and reach nothing else."""

import asyncio
import logging

import pytest

from scout_shared.errors import ScoutError
from scout_shared.schemas.read import ReadRequest
from tests.support.reading import ARTICLE, BOT_CHECK, PROSE, SHELL, failure, html, read
from tests.support.web import Page, redirect

URL = "https://wiki.example.org/page"
TOKEN = "s3cret-of-twenty-chars"
HEADERS = {"Authorization": f"Bearer {TOKEN}", "X-Team": "pruners"}


def private(visit):
    is_member = "authorization" in visit.headers
    return Page(html(f"{PROSE}<p>For {visit.headers['x-team']}.</p>")) if is_member else Page(status=401)


async def test_a_page_is_kept_for_the_same_headers_alone(web, make_engine, writes, caplog):
    caplog.set_level(logging.DEBUG)
    web["wiki.example.org"] = private
    engine = make_engine()
    ours, theirs, refusal = await asyncio.gather(
        read(engine, URL, headers=HEADERS),
        read(engine, URL, headers=HEADERS | {"X-Team": "pickers"}),
        failure(engine, URL),
    )
    assert ("pruners" in ours.text, "pickers" in theirs.text, refusal.code) == (True, True, "blocked")
    assert (await read(engine, URL, headers=HEADERS, content="all")).cached
    assert (await failure(engine, URL)).code == "blocked"
    assert not writes
    assert TOKEN not in caplog.text


@pytest.mark.parametrize(
    "target", ["https://other.example.org/", "http://wiki.example.org/", "https://wiki.example.org:8443/"]
)
@pytest.mark.parametrize("by_meta", [False, True])
async def test_another_origin_gets_none_and_the_reply_says_so(web, make_engine, target, by_meta):
    web[target.partition("://")[2]] = ARTICLE
    web["wiki.example.org/page"] = redirect("/hop")
    refresh = Page(html("", f'<meta http-equiv="refresh" content="0; url={target}">'))
    web["wiki.example.org/hop"] = refresh if by_meta else redirect(target)
    reply = await read(make_engine(), URL, headers=HEADERS | {"Accept-Language": "gd"})
    sent = [{"pruners", "gd", f"Bearer {TOKEN}"} & set(visit.headers.values()) for visit in web.visits]
    assert list(map(len, sent)) == [3, 3, 0]
    assert [notice.code for notice in reply.warnings] == ["headers_not_sent"]


@pytest.mark.parametrize("page", [SHELL, Page(BOT_CHECK, status=403)])
async def test_no_other_step_is_told_the_address(web, make_engine, fake_browser, page):
    web["news.ycombinator.com"] = page
    await failure(make_engine(browser="auto"), "https://news.ycombinator.com/item?id=1", headers=HEADERS)
    assert (len(web.visits), fake_browser.visits) == (1, [])


@pytest.mark.parametrize(
    ("headers", "repeated"),
    [
        (HEADERS, TOKEN),
        ({"X-Pruners": TOKEN}, TOKEN),
        ({"Cookie": f'zone=America/Los_Angeles; _wiki="{TOKEN}"'}, TOKEN),
        ({"Authorization": f"Basic {TOKEN}=="}, f"{TOKEN}&#x3D;&#x3D;"),
        ({"Authorization": f"Basic ab/{TOKEN}"}, rf"ab\/{TOKEN}"),
        ({"Cookie": f"user=s%3A{TOKEN}"}, f"s:{TOKEN}"),
    ],
)
async def test_a_credential_that_the_site_repeats_is_masked(web, make_engine, headers, repeated):
    web["wiki.example.org"] = Page(html(f"{PROSE}<p>You are signed in from America/Los_Angeles as {repeated}.</p>"))
    reply = await read(make_engine(), URL, headers=headers)
    assert "signed in from America/Los" in reply.text
    assert TOKEN not in reply.model_dump_json()


async def test_the_sites_cookies_join_the_callers(web, make_engine):
    web["wiki.example.org/page"] = redirect("/next", headers={"Set-Cookie": "id=new"})
    web["wiki.example.org/next"] = ARTICLE
    await read(make_engine(), URL, headers={"Cookie": "id=old; theme=dark"})
    assert web.visits[1].headers["cookie"] == "theme=dark; id=new"


@pytest.mark.parametrize("given", [{"X-Id": 7}, '{"x-id": "7"}', "X-Id: 7\n", ["x-id:7"]])
def test_headers_are_taken_as_people_write_them(given):
    request = ReadRequest.parse({"url": URL, "headers": given})
    assert request.headers == {"x-id": "7"}
    assert "x-id" not in repr(request) + request.model_dump_json()


@pytest.mark.parametrize(
    "given",
    [
        {"X-Key": f"{TOKEN}\r\nHost: other"},
        {f"Bearer {TOKEN}": "1"},
        {"Host": TOKEN},
        {"X-Key": [TOKEN]},
        {"X-Key": TOKEN * 1000},
        {f"X-{number}": TOKEN for number in range(51)},
        TOKEN,
    ],
)
def test_a_bad_header_is_refused_without_being_quoted(given):
    with pytest.raises(ScoutError, match="headers: ") as caught:
        ReadRequest.parse({"url": URL, "headers": given})
    assert TOKEN not in caught.value.message
