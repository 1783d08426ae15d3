"""Damage costs only what was damaged, is named, and is mended by adding again."""

import sqlite3
from contextlib import closing

import pytest

from scout_shared.corpus import revise
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.schemas.corpus import PutCorpusRequest
from scout_shared.store import sqlite
from scout_shared.store.sqlite import SqliteStore
from tests.support.corpora import Notes

TEXTS = {name: f"The {name} is clay." for name in ("jug", "bowl", "vase", "cup", "urn", "mug")}


@pytest.fixture
async def flip(notes, tmp_path, monkeypatch):
    """Stores two documents a block, and gives a function that flips a bit in each row that matches."""
    monkeypatch.setattr(revise, "BLOCK_SIZE", 700)
    await notes.put(TEXTS)

    def flip(group, name="%"):
        with closing(sqlite3.connect(tmp_path / "corpora.sqlite3")) as db, db:
            query = "SELECT rowid, value FROM entries WHERE grp LIKE ? AND name LIKE ?"
            found = db.execute(query, (group, name)).fetchall()
            assert found
            for row, value in found:
                flipped = value[:20] + bytes([value[20] ^ 1]) + value[21:]
                db.execute("UPDATE entries SET value = ? WHERE rowid = ?", (flipped, row))

    return flip


async def listed(durable):
    reply = await Notes(durable).corpora.list(Deadline.after(20))
    return [corpus.name for corpus in reply.corpora], [notice.code for notice in reply.warnings]


async def test_a_damaged_block_is_named_and_the_rest_is_read(flip, durable):
    flip("corpus/notes/%/0")
    shown, searched = await Notes(durable).show(), await Notes(durable).search("clay", max_results=9)
    assert (shown.damaged, len(shown.documents)) == (["jug", "bowl"], 4)
    assert (searched.status, len(searched.hits)) == ("partial", 4)
    assert "'jug'" in searched.attempts[0].detail
    with pytest.raises(ScoutError, match="'jug' is damaged"):
        await Notes(durable).corpora.document("notes", "jug", Deadline.after(20))


async def test_adding_again_mends_it_even_where_the_block_is_cached(flip, notes, durable):
    assert await notes.texts() == TEXTS
    flip("corpus/notes/%/0")
    reply = await notes.put(TEXTS)
    assert (reply.added, reply.replaced, reply.unchanged) == (0, 2, 4)
    assert await Notes(durable).texts() == TEXTS


async def test_a_lost_document_stays_named_until_it_is_added_or_removed(flip, durable):
    flip("corpus/notes/%/0")
    await Notes(durable).put({"jug": TEXTS["jug"]})  # which writes the segment anew
    assert (await Notes(durable).show()).damaged == ["bowl"]
    assert len(await Notes(durable).found("clay", max_results=9)) == 5
    await Notes(durable).remove("bowl")
    assert (await Notes(durable).show()).damaged == []


@pytest.mark.parametrize("group", ["corpus", "corpus/notes", "corpus/notes/manifests", "corpus/notes/%/index"])
async def test_damage_to_anything_but_a_block_costs_nothing(flip, durable, tmp_path, group):
    flip(group)
    assert await Notes(durable).texts() == TEXTS
    assert await listed(durable) == (["notes"], ["damaged"] if group == "corpus" else [])
    assert (await Notes(durable).put(TEXTS)).unchanged == 6
    assert await listed(durable) == (["notes"], [])
    await Notes(durable).remove()
    with closing(sqlite3.connect(tmp_path / "corpora.sqlite3")) as db:
        assert db.execute("SELECT grp FROM entries").fetchall() == [("corpus",)]


async def test_a_corpus_that_cannot_be_read_hides_no_other_and_can_be_removed(flip, notes, durable):
    other = PutCorpusRequest.parse({"name": "other", "documents": [{"id": "a", "text": "b"}]})
    await notes.corpora.put(other, Deadline.after(20))
    durable.put("corpus", "newer", b'{"format": 2}', ttl=None)
    flip("corpus", "notes")
    flip("corpus/notes/manifests")
    assert await listed(durable) == (["other"], ["unreadable", "unreadable"])
    with pytest.raises(ScoutError, match="remove the corpus and add it again"):
        await notes.put(TEXTS)
    await notes.remove()
    assert durable.list("corpus/notes") == {}
    assert (await notes.put(TEXTS)).added == 6


async def test_an_emptied_file_is_not_an_empty_store(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "_CREATION_SECONDS", 0)
    (tmp_path / "emptied").touch()
    for _ in range(2):
        with pytest.raises(ScoutError, match="has been emptied"):
            await listed(SqliteStore(tmp_path / "emptied", disposable=False))
