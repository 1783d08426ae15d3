import json

import pytest

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.read.browser.renderer import Payload
from scout_shared.schemas.read import ReadRequest
from tests.support.reading import (
    ARTICLE,
    BOT_CHECK,
    JINA_COPY,
    PARAGRAPHS,
    PROSE,
    SHELL,
    TEXT,
    THIN,
    failure,
    html,
    read,
    steps,
)
from tests.support.web import RESET, Page, redirect

URL = "https://orchard.example.org/pruning"
HOST = "orchard.example.org"


def refresh(target):
    return Page(html("<p>Moved.</p>", f'<meta http-equiv="refresh" content="0; url={target}">'))


def json_ld(**fields):
    return f'<script type="application/ld+json">{json.dumps(fields)}</script>'


async def test_an_ordinary_page_takes_one_fetch_that_asks_for_markdown(web, make_engine, fake_browser):
    web[HOST] = ARTICLE
    reply = await read(make_engine(), URL)
    assert (reply.method, reply.title, reply.confidence, reply.warnings) == ("html", "Pruning", 0.85, [])
    assert TEXT in reply.text
    assert steps(reply) == "cache:empty http:ok"
    assert [visit.headers["accept"].split(",")[0] for visit in web.visits] == ["text/markdown"]
    assert not fake_browser.visits


@pytest.mark.parametrize(
    ("answer", "code", "retryable", "attempts"),
    [
        (Page(status=404), "not_found", False, "http:empty"),
        (Page(ARTICLE.body, status=410), "not_found", False, "http:empty"),
        (Page(status=401), "blocked", False, "http:blocked"),
        (Page(status=451), "blocked", False, "http:blocked"),
        (Page(status=403), "blocked", False, "http:blocked browser:skipped jina:empty"),
        (Page(status=429), "blocked", True, "http:throttled jina:empty"),
        (Page(ARTICLE.body, status=500), "upstream_error", True, "http:error"),
        (Page(ARTICLE.body, status=400), "upstream_error", False, "http:error"),
        (Page(BOT_CHECK, status=503), "blocked", False, "http:blocked browser:skipped jina:empty"),
        (Page(BOT_CHECK), "blocked", False, "http:blocked browser:skipped jina:empty"),
        (SHELL, "needs_javascript", False, "http:empty hydration:empty browser:skipped jina:empty"),
        (Page(b"GIF89a" + bytes(99), "image/gif"), "unsupported_content", False, "http:error"),
        (RESET, "upstream_error", True, "http:error"),
    ],
)
async def test_the_error_is_the_sites_own_and_is_not_cached(web, make_engine, answer, code, retryable, attempts):
    web[HOST], engine = answer, make_engine()
    error = await failure(engine, URL)
    assert (error.code, error.retryable, steps(error)) == (code, retryable, f"cache:empty {attempts}")
    web[HOST] = ARTICLE
    assert not (await read(engine, URL)).cached


async def test_a_page_that_never_answers_is_a_timeout(web, make_engine, fake_browser):
    web[HOST] = web.hang
    error = await failure(make_engine(), URL, seconds=1)
    assert (error.code, steps(error)) == ("timeout", "cache:empty http:timeout")


async def test_a_meta_refresh_is_followed(web, make_engine):
    web[f"{HOST}/pruning"], web[f"{HOST}/moved"] = refresh("/moved"), ARTICLE
    assert (await read(make_engine(), URL)).final_url == f"https://{HOST}/moved"


async def test_refreshes_and_redirects_share_one_hop_limit(web, make_engine):
    web[f"{HOST}/pruning"], web[f"{HOST}/back"] = refresh("/back"), redirect("/pruning")
    assert (await failure(make_engine(), URL)).code == "upstream_error"
    assert len(web.visits) == 6


async def test_hydration_data_spares_the_browser(web, make_engine, fake_browser):
    web[HOST] = Page(SHELL.body.replace("</head>", json_ld(**{"@type": "Article", "articleBody": TEXT}) + "</head>"))
    reply = await read(make_engine(), URL)
    assert (reply.method, steps(reply)) == ("hydration", "cache:empty http:empty hydration:ok")


@pytest.mark.parametrize("answer", [SHELL, THIN, Page(BOT_CHECK, status=403)])
async def test_the_browser_is_next(web, make_engine, fake_browser, answer):
    web[HOST] = answer
    reply = await read(make_engine(), URL)
    assert (reply.method, reply.confidence, reply.warnings) == ("browser", 0.9, [])
    assert TEXT in reply.text
    assert not web.visits_to("r.jina.ai")


async def test_the_data_view_merges_every_step(web, make_engine, fake_browser):
    site, page = json_ld(name="Orchard"), json_ld(name="Pruning")
    web[HOST] = Page(SHELL.body.replace("</head>", f"{site}</head>"))
    fake_browser.html = html(PROSE, page + site)
    fake_browser.extras = {"api_endpoints": (f"https://{HOST}/api/notes",)}
    data = (await read(make_engine(), URL, view="data")).data
    assert sorted(item["name"] for item in data.json_ld) == ["Orchard", "Pruning"]
    assert data.api_endpoints == [f"https://{HOST}/api/notes"]


async def test_json_that_the_page_loaded_stands_in_for_an_empty_dom(web, make_engine, fake_browser):
    web[HOST], fake_browser.html = SHELL, SHELL.body
    note = json.dumps({"slug": "pruning", "title": "Winter work", "body": PROSE})
    fake_browser.extras = {"payloads": (Payload(URL, "{broken"), Payload(URL, note))}
    reply = await read(make_engine(), URL)
    assert (reply.method, reply.title) == ("browser", "Winter work")
    assert reply.text.endswith(TEXT)


@pytest.mark.parametrize(
    ("plain", "rendered", "code"),
    [
        (SHELL, SHELL.body, "needs_javascript"),
        (SHELL, BOT_CHECK, "blocked"),
        (SHELL, ScoutError("timeout", "Hung."), "timeout"),
        (SHELL, ScoutError("unavailable", "Crashed."), "unavailable"),
        (Page(status=403), ScoutError("timeout", "Hung."), "blocked"),
        (THIN, html("<h1>Page not found</h1>", title="Page not found"), "not_found"),
    ],
)
async def test_the_more_telling_of_two_failures_wins(web, make_engine, fake_browser, plain, rendered, code):
    web[HOST], fake_browser.html = plain, rendered
    assert (await failure(make_engine(), URL, jina_fallback=False)).code == code


async def test_a_crash_of_the_browser_costs_one_call(web, make_engine, fake_browser):
    web[HOST], fake_browser.html, engine = THIN, ScoutError("unavailable", "Crashed."), make_engine()
    thin = await read(engine, URL)
    assert (thin.text, [notice.code for notice in thin.warnings]) == (PARAGRAPHS[0], ["thin_content"])
    fake_browser.html = ARTICLE.body
    assert (await read(engine, URL)).method == "browser"


async def test_render_never_keeps_the_browser_out_and_says_so(web, make_engine, fake_browser):
    web[HOST], web["r.jina.ai"] = SHELL, JINA_COPY
    reply = await read(make_engine(), URL, render="never")
    assert (reply.method, fake_browser.visits) == ("jina", [])
    assert [attempt.detail for attempt in reply.attempts if attempt.name == "browser"] == ["render is never"]


async def test_render_always_goes_straight_to_the_browser(web, make_engine, fake_browser):
    reply = await read(make_engine(), URL, render="always")
    assert (reply.method, steps(reply), web.visits) == ("browser", "cache:empty browser:ok http:skipped", [])


async def test_render_always_without_a_browser_warns_even_from_the_cache(web, make_engine):
    web[HOST], engine = ARTICLE, make_engine()
    for cached in (False, True):
        reply = await read(engine, URL, render="always")
        assert (reply.cached, [notice.code for notice in reply.warnings]) == (cached, ["not_rendered"])
    assert (await read(engine, URL)).warnings == []


async def test_a_file_is_read_without_the_network_or_the_cache(web, make_engine, writes):
    reader, request = make_engine().reader, ReadRequest(url="file:///notes/pruning.md")
    reply = await reader.read_file(f"# Pruning\n\n{TEXT}".encode(), request, Deadline.after(20))
    assert (reply.method, reply.title, steps(reply)) == ("markdown", "Pruning", "file:ok")
    with pytest.raises(ScoutError, match="unsupported_content"):
        await reader.read_file(b"", request, Deadline.after(20))
    assert web.visits == writes == []
