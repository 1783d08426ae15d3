"""Read's options arrive whole from every surface."""

import json

import pytest

from scout_shared import Scout
from tests.support.processes import run_scout, served
from tests.support.reading import PROSE, html
from tests.support.web import Page

URL = "https://wiki.example.org/"
PAGE = html(f'<nav><a href="/">Home</a></nav><main>{PROSE}</main><footer>Legal</footer>')
OPTIONS = {"selector": "nav, footer", "link_urls": False, "headers": {"X-Team": "pruners"}}
TYPED = ["--selector", "nav", "--selector", "footer", "--link-urls", "false"]
TEXT = "Home\n\nLegal"


@pytest.fixture(autouse=True)
def _wiki(web):
    web["wiki.example.org"] = lambda visit: Page(PAGE, status=200 if visit.headers.get("x-team") == "pruners" else 401)


async def test_http_takes_headers_only_in_the_body_of_a_post(client, web):
    for method in ("GET", "POST"):
        status, body = await client.json(method, f"/read?url={URL}&headers=X-Team:pruners")
        assert (status, web.visits) == (400, [])
        assert "POST" in body["error"]["message"]
    assert (await client.json("POST", "/read", {"url": URL} | OPTIONS))[1]["text"] == TEXT


async def test_mcp(client):
    call = {"name": "scout_read", "arguments": OPTIONS | {"url": URL, "headers": "X-Team: pruners"}}
    _, body = await client.json("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    assert TEXT in body["result"]["content"][0]["text"]


async def test_python_and_the_command_send_them_to_a_deployment(variables):
    with served(variables) as server:
        async with Scout(url=server.url) as scout:
            assert (await scout.read(URL, **OPTIONS)).text == TEXT
        words = ["read", URL, *TYPED, "--header", "X-Team: pruners", "--headers", "X-Id: 7", "--json"]
        assert json.loads(run_scout(words, {"SCOUT_URL": server.url}).stdout)["text"] == TEXT
        assert "pruners" not in server.log_file.read_text()


def test_a_local_file(variables, tmp_path):
    (tmp_path / "page.html").write_text(PAGE)
    assert json.loads(run_scout(["read", tmp_path / "page.html", *TYPED, "--json"], variables).stdout)["text"] == TEXT
