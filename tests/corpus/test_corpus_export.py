import random

import pytest

from scout_shared.corpus import export, revise
from scout_shared.corpus.export import Export
from tests.support.corpora import Notes


@pytest.mark.parametrize("seed", range(3))
async def test_an_export_is_the_corpus_at_its_last_page_with_a_write_before_every_page(durable, monkeypatch, seed):
    monkeypatch.setattr(revise, "SEGMENT_SIZE", 2000)
    monkeypatch.setattr(export, "MAX_DOCUMENT_BYTES", 1200)
    dice, writer, reader = random.Random(seed), Notes(durable), Notes(durable)
    state = {str(number): "first" for number in range(90)}
    await writer.put(state)
    taken, pages = Export(await reader.show(limit=0)), 0
    while taken.last.next_cursor:
        pages += 1
        chosen = dice.choice(sorted(state))
        if dice.random() < 0.3:
            del state[chosen]
            await writer.remove(chosen)
        else:
            state |= (new := {chosen: f"write {pages}", f"new{pages}": "added"})
            await writer.put(new)
        taken.add(await reader.show(limit=1000, cursor=taken.last.next_cursor, follow=True))
    assert 2 < pages < 20
    assert sorted((document.id, document.text) for document in taken.documents) == sorted(state.items())
