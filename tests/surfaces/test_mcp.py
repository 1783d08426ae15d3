"""The protocol's edges. The official client is tried in test_clients.py."""

import json

import pytest

from scout_shared.surfaces.tools import FORMATS, definitions
from tests.support.processes import run_scout

VERSION = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
CURRENT = {"_meta": VERSION | {"io.modelcontextprotocol/clientCapabilities": {}}}
LISTING = {"mcp_protocol_version": "2026-07-28", "mcp_method": "tools/list"}


def request(method, params=None, request_id=1):
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params or {}}


def test_the_tools_are_small_flat_and_read_only():
    tools = definitions("mcp", has_model=True)
    assert [tool["name"] for tool in tools] == [
        f"scout_{name}" for name in ("search", "read", "map", "research", "verify", "ask")
    ]
    assert len(json.dumps([[tool["name"], tool["description"], tool["inputSchema"]] for tool in tools])) <= 4400
    for tool in tools:
        assert tool["annotations"]["readOnlyHint"]
        for schema in tool["inputSchema"]["properties"].values():
            assert (
                {"type"} <= schema.keys() <= {"type", "enum", "minimum", "maximum", "default", "description", "items"}
            )


@pytest.mark.parametrize("form", FORMATS)
def test_ask_is_listed_only_with_a_model(form):
    assert "scout_ask" not in json.dumps(definitions(form, has_model=False))


@pytest.mark.parametrize(("asked", "agreed"), [("2024-11-05", "2024-11-05"), ("2031-01-01", "2025-11-25")])
async def test_the_handshake_settles_on_a_version(client, asked, agreed):
    _, reply = await client.json("POST", "/mcp", request("initialize", {"protocolVersion": asked}))
    assert reply["result"]["protocolVersion"] == agreed


@pytest.mark.parametrize(
    ("message", "headers", "status", "code"),
    [
        (b"{", {}, 400, -32700),
        ([], {}, 400, -32600),
        ({"id": 1, "method": "ping"}, {}, 400, -32600),
        (request("ping", request_id=[1]), {}, 400, -32600),
        (request("resources/list"), {}, 200, -32601),
        (request("a/b", CURRENT), {"mcp_protocol_version": "2026-07-28", "mcp_method": "a/b"}, 404, -32601),
        (request("tools/call", {"name": ["scout_search"]}), {}, 200, -32602),
        (request("tools/list", CURRENT), {"mcp_protocol_version": "2026-07-28", "mcp_method": "ping"}, 400, -32020),
        (request("tools/list"), {"mcp_protocol_version": "1999-01-01"}, 400, -32022),
        (request("tools/list"), LISTING, 400, -32602),
        (request("tools/list", {"_meta": VERSION}), LISTING, 400, -32602),
        (request("server/discover"), {}, 400, -32602),
    ],
)
async def test_protocol_errors(client, message, headers, status, code):
    found, reply = await client.json("POST", "/mcp", message, **headers)
    assert (found, reply["error"]["code"]) == (status, code)
    assert reply.get("id", "left out") in (1, "left out")


async def test_notifications_get_no_reply_alone_or_in_a_batch(client):
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    assert (await client.send("POST", "/mcp", notification)).status == 202
    _, replies = await client.json("POST", "/mcp", [notification, request("ping", request_id="a")])
    assert replies == [{"jsonrpc": "2.0", "id": "a", "result": {}}]


def test_stdio_speaks_utf8_survives_rubbish_and_drops_a_cancelled_call(variables, web):
    web["slow.example.org"] = web.hang
    lines = [
        json.dumps(request("tools/call", {"name": "scout_read", "arguments": {"url": "slow.example.org"}}, "slow")),
        "not json",
        "",
        json.dumps({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "slow"}}),
        json.dumps(request("ping", request_id="時計"), ensure_ascii=False),
    ]
    done = run_scout(["mcp"], variables | {"LC_ALL": "C", "PYTHONUTF8": "0"}, "\r\n".join(lines))
    assert (done.returncode, [json.loads(line).get("id", "") for line in done.stdout.splitlines()]) == (0, ["", "時計"])


async def test_a_web_page_is_refused_even_with_a_key(make_client):
    headers = {"x_api_key": "key", "host": "api.example.org", "origin": "https://page.example.net"}
    assert (await make_client(api_keys="key").send("POST", "/mcp", request("ping"), **headers)).status == 403
