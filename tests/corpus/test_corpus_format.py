"""stored/format-1.json holds a corpus as format 1 stores it, less its indexes. It is never to be changed."""

import gzip
import hashlib
import json
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from scout_shared.corpus import index
from scout_shared.corpus.segment_reader import SegmentReader
from scout_shared.corpus.stored_format import StoredDocument
from scout_shared.corpus.writer import COMPACTION_SECONDS
from scout_shared.errors import ScoutError
from scout_shared.store.sqlite import SqliteStore
from tests.support.corpora import Notes, Tapped

STORED = json.loads((Path(__file__).parent / "stored/format-1.json").read_text("utf-8"))
FIRST_SEGMENT = "corpus/notes/5f1d0c9a7b3e2a10"


@pytest.fixture(autouse=True)
def stored(durable):
    for entry in STORED:
        durable.put(entry["group"], entry["name"], json.dumps(entry["value"]).encode(), ttl=None)


async def test_format_1_opens(notes):
    assert await notes.texts() == {
        "clay": "Wedge the clay before throwing.",
        "desk": "Ask at the desk.",
        "kiln": "The kiln is fired on Fridays.",
        "glaze": "Dip each pot in céladon for three seconds.",
    }
    assert await notes.found("oven") == ["kiln", "desk"]
    assert await notes.found("clay celadon", intent="technical") == ["clay"]


@pytest.mark.parametrize("old_index", [None, b"0-little\n{}\n", b"rubbish"])
async def test_an_index_is_rebuilt_and_the_next_write_stores_it(notes, durable, caplog, old_index):
    if old_index:
        durable.put(f"{FIRST_SEGMENT}/index", "", old_index, ttl=None)
    assert (await notes.put(rules={})).document_count == 4
    assert "Rebuilding" in caplog.text
    caplog.clear()
    assert await Notes(durable).found("fridays") == ["kiln", "desk"]
    assert not caplog.text


async def test_a_newer_format_is_neither_read_nor_overwritten(notes, durable):
    durable.put("corpus", "notes", b'{"format": 2}', ttl=None)
    for call in (notes.search("clay"), notes.put({"a": "b"}), notes.remove()):
        with pytest.raises(ScoutError, match="newer Scout"):
            await call


async def test_a_block_that_is_lost_with_its_index_is_named_and_the_corpus_can_be_removed(notes, durable):
    durable.delete(f"{FIRST_SEGMENT}/0", "")
    shown = await notes.show()
    assert shown.damaged[0].startswith("lost-")
    assert len(shown.damaged) + len(shown.documents) == 4
    assert (await notes.remove()).removed == 4


async def test_a_damaged_manifest_is_not_taken_for_an_empty_corpus(notes, durable):
    durable.put("corpus", "notes", b"{", ttl=None)
    with pytest.raises(ScoutError, match="is damaged"):
        await notes.put({"a": "b"})


def test_the_index_version_is_raised_when_indexing_changes():
    text = "# Über C++\n\n" + "The potters' [wheels](https://example.org/x) were turning; 陶器 is 1,260 °C. " * 60
    built = index.build_index([StoredDocument(id="a", title="Throwing", text=text)])
    described = repr((built.terms, list(built.starts), list(built.lengths), list(built.frequencies)))
    assert (index.VERSION.split("-")[0], hashlib.sha256(described.encode()).hexdigest()[:8]) == ("2", "0a3f3a2d")
    assert index.SegmentIndex.decode(built.encode()) == built


async def test_a_role_that_cannot_write_rebuilds_an_index_once_and_stores_nothing(durable):
    calls = []
    notes = Notes(Tapped(durable, before=lambda *call: calls.append(call)))
    assert await notes.found("fridays") == ["kiln", "desk"]
    assert {method for method, _ in calls} == {"get"}
    calls.clear()
    assert await notes.found("fridays") == ["kiln", "desk"]
    assert calls == [("get", "corpus")]


async def test_the_released_index_is_searched_as_it_is_until_a_write_has_time_to_replace_it(tmp_path, caplog):
    path = tmp_path / "released.sqlite3"
    path.write_bytes(gzip.decompress((Path(__file__).parents[1] / "releases/1.0.0/corpora.sqlite3.gz").read_bytes()))

    async def versions():
        reader = SegmentReader(store)
        return {part.index.version for part in (await reader.reading("notes", partial(reader.open, "notes"))).parts}

    with closing(SqliteStore(path, disposable=False)) as store:
        notes = Notes(store)
        texts, [passage, *_] = await notes.texts(), await notes.passages("b2367781", 400)
        assert "b2367781" in passage.text
        assert texts["log"].startswith(passage.text, passage.offset)
        await notes.put(rules={}, seconds=COMPACTION_SECONDS)
        assert await versions() == set(index.OLDER_VERSIONS)
        await notes.put(rules={}, seconds=600)
        assert await versions() == {index.VERSION}
        assert (await notes.texts(), (await notes.found("b2367781"))[0]) == (texts, "log")
    assert "Rebuilding" not in caplog.text
