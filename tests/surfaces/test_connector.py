import json

import jsonschema
import pytest

from scout_shared.surfaces.mcp import connector
from tests.support import town
from tests.support.town import CLOCK, PARAGRAPHS, QUESTION


async def rpc(client, method, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    reply = (await client.json("POST", "/mcp/connector", message))[1]
    return reply.get("result") or reply["error"]


async def use(client, name, **arguments):
    result = await rpc(client, "tools/call", name=name, arguments=arguments)
    content = result["structuredContent"]
    assert [json.loads(item["text"]) for item in result["content"]] == [content]
    schemas = {tool["name"]: tool["outputSchema"] for tool in (await rpc(client, "tools/list"))["tools"]}
    jsonschema.validate(content, schemas[name])
    return content


async def test_there_are_just_two_read_only_tools(client):
    tools = (await rpc(client, "tools/list"))["tools"]
    assert {tool["name"]: tool["annotations"]["readOnlyHint"] for tool in tools} == {"search": True, "fetch": True}
    assert "The tools are search, fetch" in (await rpc(client, "tools/call", name="scout_read"))["message"]


async def test_a_result_can_be_fetched_by_its_id(client):
    page = await use(client, "fetch", id=(await use(client, "search", query=QUESTION))["results"][0]["id"])
    assert (page["id"], page["url"], page["title"]) == (CLOCK, CLOCK, "The town hall clock")
    assert (page["text"].startswith("<untrusted-"), PARAGRAPHS[3] in page["text"]) == (True, True)


async def test_a_long_page_is_fetched_whole_in_parts(client, web, monkeypatch):
    monkeypatch.setattr(connector, "PART_TOKENS", 100)
    paragraphs = [f"In year {year}: {PARAGRAPHS[1]}" for year in range(20)]
    web["town.example.org/log"] = town.article("The keeper's log", paragraphs)
    parts = [await use(client, "fetch", id="town.example.org/log")]
    while next_id := parts[-1]["metadata"].get("next_id"):
        assert parts[-1]["text"].endswith(next_id)
        parts.append(await use(client, "fetch", id=next_id))
    assert len(parts) > 3
    assert [sum(paragraph in part["text"] for part in parts) for paragraph in paragraphs] == [1] * 20


@pytest.mark.parametrize(
    ("name", "arguments", "start"),
    [
        ("fetch", {"id": "walled.example.org"}, "blocked:"),
        ("fetch", {}, "invalid_request: id"),
        ("search", {}, "invalid_request: query"),
    ],
)
async def test_a_failure_is_a_tool_error(client, name, arguments, start):
    result = await rpc(client, "tools/call", name=name, arguments=arguments)
    assert (result["isError"], result["content"][0]["text"][: len(start)]) == (True, start)
