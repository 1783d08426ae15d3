import asyncio

import pytest

from scout_shared.store.stores import Stores
from scout_shared.surfaces import backends
from scout_shared.surfaces.http.base import MAX_BODY_BYTES, Route
from scout_shared.surfaces.http.routes import all_apis, api_for, section_of
from tests.support.stores import BrokenStore
from tests.support.town import CLOCK, KEY, QUESTION

FORM = "application/x-www-form-urlencoded"


@pytest.mark.parametrize(
    ("method", "target", "body", "headers"),
    [
        ("GET", "/search?query=town+clock&exclude_domains=example.net&excludeDomains=", b"", {}),
        ("GET", "//search/?query=town%20clock&exclude_domains=a.org&exclude_domains=example.net", b"", {}),
        ("POST", "/search?exclude_domains=example.net", b'\xef\xbb\xbf{"query": "town clock"}', {}),
        ("POST", "/search", b'{"query": "town clock", "exclude_domains": "example.net"}', {"content_type": FORM}),
        ("POST", "/search", b"query=town+clock&exclude_domains=example.net", {"content_type": FORM}),
        ("POST", "/search", '{"query": "town clock", "exclude_domains": "example.net"}'.encode("utf-16"), {}),
    ],
)
async def test_fields_arrive_however_they_are_sent(client, method, target, body, headers):
    status, reply = await client.json(method, target, body, **headers)
    assert (status, {hit["url"] for hit in reply["hits"]}) == (200, {CLOCK, "https://bells.example.com/towers"})


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b'{"query": "a",}', 400, "line 1, column"),
        (b'["a"]', 400, "must be a JSON object"),
        (b"[" * 100_000, 400, "nested too deeply"),
        (b'{"query": "\xff"}', 400, "not UTF-8"),
        (b'{"query": "a", "\\ud800": 1}', 400, ""),
        (b'{"query": "a", "format": "xml"}', 400, "format must be"),
        (b" " * (MAX_BODY_BYTES + 1), 413, "over 6 MB"),
    ],
    ids=range(7),
)
async def test_a_bad_body_is_named(client, body, status, message):
    found, reply = await client.json("POST", "/search", body)
    assert found == status
    assert message in reply["error"]["message"]


async def test_unknown_routes_and_methods(client):
    assert (await client.json("GET", "/nowhere"))[1]["error"]["code"] == "not_found"
    response = await client.send("GET", "/mcp")
    assert (response.status, response.headers["Allow"]) == (405, "POST")


async def test_text_is_sent_when_it_is_asked_for(client):
    by_field = await client.send("GET", f"/read?url={CLOCK}&format=text&fresh=true")
    by_header = await client.send("POST", "/read", {"url": CLOCK, "fresh": True}, accept="text/markdown, */*")
    assert by_field == by_header
    assert by_field.content_type.startswith("text/markdown")
    assert "ninety steps" in by_field.body
    assert (await client.send("GET", "/read?format=text")).body.startswith("invalid_request: url is required")


async def test_a_bug_is_logged_without_keys_and_never_shown(make_client, caplog, monkeypatch):
    async def explode(*_):
        raise KeyError(f"boom {KEY}")

    client = make_client(api_keys=KEY)
    monkeypatch.setattr(client.engine.searcher, "search", explode)
    response = await client.send("GET", "/search?query=a", x_api_key=KEY)
    assert (response.status, "boom" in response.body) == (500, False)
    assert "boom [key]" in caplog.text


async def test_a_step_that_ignores_the_deadline_is_cut_off(client, monkeypatch):
    monkeypatch.setattr(backends, "GRACE_SECONDS", -24.9)
    monkeypatch.setattr(client.engine.searcher, "search", lambda *_: asyncio.Event().wait())
    assert (await client.send("GET", "/search?query=a")).status == 504


async def test_with_the_store_down_scout_works_but_is_not_ready(make_client):
    client = make_client(stores=Stores(BrokenStore(), BrokenStore()), api_keys=KEY)
    targets = ["/health", f"/search?query={QUESTION}", f"/read?url={CLOCK}", "/status", "/ready", "/corpus"]
    assert [(await client.send("GET", target, x_api_key=KEY)).status for target in targets] == [200] * 4 + [503] * 2


@pytest.mark.parametrize(
    ("accept", "as_text"),
    [
        ("text/markdown, application/json", True),
        ("application/json;q=0.1, text/markdown; charset=utf-8", True),
        ("application/json, text/markdown", False),
        ("text/markdown;q=0", False),
        ("*/*", False),
    ],
)
async def test_the_accept_header_is_weighed(client, accept, as_text):
    assert (await client.send("GET", "/status", accept=accept)).content_type.startswith("text/") == as_text


@pytest.mark.parametrize(
    ("pattern", "path", "variables"),
    [
        ("/", "//", {}),
        ("/", "/search", None),
        ("/jobs/{id}/errors", "//jobs//7/errors/", {"id": "7"}),
        ("/jobs/{id}/errors", "/jobs/7", None),
        ("/jobs/{id}", "/jobs/", None),
        ("/jobs/{id}", "/jobs/7/errors", None),
        ("/pages/{url:path}", "//pages/https://example.org/a//b/", {"url": "https://example.org/a//b/"}),
        ("/pages/{url:path}", "/pages/", None),
    ],
)
def test_path_patterns(pattern, path, variables):
    assert Route(pattern, ("GET",), handler=None).match(path) == variables


def test_each_route_is_in_the_api_that_its_section_is_mounted_to():
    for api in all_apis():
        assert all(api_for(section_of(route.path)) is api for route in api.routes)
