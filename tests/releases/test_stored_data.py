"""What a release stored opens whole, in SQLite and in DynamoDB. The recorded files are never edited."""

import base64
import gzip
import json
from pathlib import Path

import pytest

from scout_shared import Scout
from tests.support import town, valley
from tests.support.aws import client

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json.gz"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def load(request):
    return lambda name: gzip.decompress((request.param / f"{name}.gz").read_bytes())


@pytest.fixture(params=["sqlite", "dynamodb"])
def kind(request):
    return request.param


@pytest.fixture
def expected(load, kind):
    return json.loads(load("expected.json"))[kind]


@pytest.fixture
async def scout(request, load, kind, web, tmp_path, monkeypatch):
    for name, value in town.settle(web, tmp_path).items():
        monkeypatch.setenv(name, value)
    if kind == "sqlite":
        for name in ("cache.sqlite3", "corpora.sqlite3"):
            (tmp_path / name).write_bytes(load(name))
    else:
        table, dynamodb = request.getfixturevalue("table"), client("dynamodb", request.getfixturevalue("aws"))
        for item in json.loads(load("items.json"), object_hook=_with_bytes):
            dynamodb.put_item(TableName=table, Item=item)
        monkeypatch.setenv("SCOUT_TABLE", table)
    async with Scout(**valley.script(web, "The tower was built in 1852 [E1].")) as scout:
        yield scout


def _with_bytes(value):
    return {"B": base64.b64decode(value["B"])} if value.keys() == {"B"} else value


async def test_every_corpus_opens_whole(scout, expected):
    assert [corpus.name for corpus in (await scout.list_corpora()).corpora] == list(expected["corpora"])
    for name, stored in expected["corpora"].items():
        shown = (await scout.show_corpus(name)).body()
        for field in ("documents", "rules", "document_count", "total_chars", "updated_at"):
            assert shown[field] == stored[field]


@pytest.mark.parametrize(("query", "best"), [("oven", "kiln"), ("celadon", "glaze"), ("b2367781", "log")])
async def test_a_corpus_is_searched_with_its_rules(scout, query, best):
    assert (await scout.search(query, corpus="notes")).hits[0].document_id == best


async def test_a_corpus_can_be_changed(scout):
    await scout.put_corpus("notes", [{"id": "kiln", "text": "The kiln is fired on Sundays."}])
    await scout.remove_corpus("notes", ids=["log"])
    texts = {document.id: document.text for document in (await scout.show_corpus("notes")).documents}
    assert texts.keys() == {"clay", "desk", "glaze", "kiln"}
    assert texts["kiln"] == "The kiln is fired on Sundays."


async def test_a_packet_opens(scout, expected):
    reply = await scout.verify("The town hall clock was built in 1887.", packet_id=expected["packet_id"])
    assert reply.claims[0].verdict == "supported"


async def test_a_conversation_goes_on(scout, expected):
    reply = await scout.ask("When was it built?", conversation_id=expected["conversation_id"])
    assert (reply.status, reply.usage.conversation.calls) == ("answered", 2)


async def test_cached_values_do_no_harm(scout):
    assert "1887" in (await scout.read(town.CLOCK)).text
    assert (await scout.search(town.QUESTION)).hits[0].url == town.CLOCK
