"""Other people's clients, and the same requests by every way in, against the local server and the Lambda handlers."""

import json
import os
import re
from urllib.parse import urlencode

import httpx
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from scout_shared import BlockingScout, ScoutError
from scout_shared.encoders.catalog import MODELS, default_folder
from tests.support import town
from tests.support.aws import create_table
from tests.support.gateway import Stack, gateway
from tests.support.processes import SCOUT, run_scout, served
from tests.support.town import CLOCK, KEY, PARAGRAPHS, QUESTION
from tests.support.web import Web

AUTHORIZED = {"Authorization": f"Bearer {KEY}"}


@pytest.fixture(scope="module")
def variables(tmp_path_factory):
    with Web() as web:
        yield town.settle(web, tmp_path_factory.mktemp("home")) | {"SCOUT_API_KEYS": KEY}


@pytest.fixture(scope="module")
def urls(variables, aws):
    with served(variables) as local, pytest.MonkeyPatch.context() as patch, gateway(Stack()) as deployed:
        for name, value in (variables | {"AWS_ENDPOINT_URL": aws, "SCOUT_TABLE": create_table(aws)}).items():
            patch.setenv(name, value)
        yield {"local": local.url, "lambda": deployed}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("way", ["stdio", "local", "lambda"])
async def test_the_official_mcp_client(variables, urls, way, mode):
    async with httpx2.AsyncClient(headers=AUTHORIZED, timeout=60) as http:
        stdio = StdioServerParameters(command=SCOUT, args=["mcp"], env=dict(os.environ))
        server = stdio if way == "stdio" else streamable_http_client(f"{urls[way]}/mcp", http_client=http)
        async with Client(server, mode=mode) as client:
            assert client.protocol_version == ("2026-07-28" if mode == "auto" else "2025-11-25")
            tools = (await client.list_tools()).tools
            found = await client.call_tool("scout_search", {"query": QUESTION, "maxResults": "1", "recency": None})
            walled = await client.call_tool("scout_read", {"url": "walled.example.org"})
    assert [tool.name for tool in tools] == [
        f"scout_{name}" for name in ("search", "read", "map", "research", "verify")
    ]
    assert (found.is_error, re.findall(r"\[SR\d\] .*", found.content[0].text)) == (False, ["[SR1] The town hall clock"])
    assert (walled.is_error, walled.content[0].text[:8]) == (True, "blocked:")


def steady(text):
    """Less what differs from call to call."""
    text = re.sub(r'("(?:ms|retrieved_at|expires_at|packet_id)": ?)(\d+|"[^"]*")', r"\g<1>0", text)
    return re.sub(r"packet_id=\S+", "", text).strip().removeprefix("scout: ")


@pytest.mark.parametrize(
    ("name", "fields", "status"),
    [
        ("search", {"query": QUESTION, "maxResults": "2", "fresh": "true"}, 200),
        ("search", {"query": QUESTION, "max_results": "many"}, 400),
        ("search", {"query": QUESTION, "corpus": "absent"}, 404),
        ("read", {"url": "town.example.org/clock", "view": "HIGHLIGHTS", "query": "bell", "fresh": "true"}, 200),
        ("read", {"url": "file-server.local/a"}, 403),
        ("research", {"query": "who winds the clock", "urls": CLOCK, "fresh": "true"}, 200),
        ("verify", {"answer": "The bell weighs 900 kilograms.", "evidence": PARAGRAPHS[2]}, 200),
    ],
)
def test_every_way_in_gives_the_same_answer(variables, urls, name, fields, status):
    bodies, texts = [], []
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": f"scout_{name}", "arguments": fields}}
    for url in urls.values():
        with httpx.Client(base_url=url, headers=AUTHORIZED, timeout=60) as http:
            replies = [http.post(f"/{name}", json=fields)]
            replies += [http.get(f"/{name}?{urlencode(fields)}")] if name != "verify" else []
            assert {reply.status_code for reply in replies} == {status}
            bodies += [reply.text for reply in replies]
            texts.append(http.post(f"/{name}?format=text", json=fields).text)
            texts.append(http.post("/mcp", json=call).json()["result"]["content"][0]["text"])

    words = [name]
    for field, value in fields.items():
        is_positional = field == ("url" if name == "read" else "query")
        words += [value] if is_positional else [f"--{field}", value]
    here = run_scout(words, variables | {"SCOUT_TABLE": ""})
    there = run_scout([*words, "--json"], {"SCOUT_URL": urls["lambda"], "SCOUT_KEY": KEY})
    assert here.returncode == there.returncode == {200: 0, 400: 2}.get(status, 1)
    texts.append(here.stdout if status == 200 else here.stderr[here.stderr.index("scout: ") :])
    bodies.append(there.stdout)

    with BlockingScout() as scout:
        try:
            bodies.append(json.dumps(getattr(scout, name)(**fields).body()))
        except ScoutError as error:
            bodies.append(json.dumps(error.body()))

    assert [json.loads(steady(body)) for body in bodies] == [json.loads(steady(bodies[0]))] * len(bodies)
    assert [steady(text) for text in texts] == [steady(texts[0])] * len(texts)


def test_check_tells_an_operator_what_works(urls):
    done = run_scout(["check", urls["lambda"], "--json"], {"SCOUT_KEY": KEY})
    verdicts = {finding["subject"]: finding["verdict"] for finding in json.loads(done.stdout)["findings"]}
    working = dict.fromkeys(["connection", "keys", "store", "search", "providers"], "ok")
    assert verdicts.pop("encoders") == ("ok" if any(model.is_in(default_folder()) for model in MODELS) else "note")
    # The town's web has no documentation site to read.
    assert (done.returncode, verdicts) == (1, working | {"read": "FAIL", "browser": "note", "ask": "note"})
    assert "Set SCOUT_KEY" in run_scout(["check", urls["local"]], {}).stdout
