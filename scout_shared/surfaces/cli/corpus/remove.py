"""`scout corpus remove`: takes documents' ids, and also the files that they came from."""

from pathlib import Path

from scout_shared import operations
from scout_shared.corpus.revise import is_from
from scout_shared.errors import ScoutError
from scout_shared.schemas.corpus import RemoveCorpusReply
from scout_shared.surfaces.cli.corpus.calls import Caller
from scout_shared.surfaces.cli.corpus.sources import source_id_of


async def remove(caller: Caller, name: str, words: list[str]) -> RemoveCorpusReply:
    try:
        return await caller.call(operations.REMOVE_CORPUS, {"name": name, "ids": words or None})
    except ScoutError as error:
        if error.code != "not_found" or not words:
            raise
    stored = await caller.ids(name)
    going = dict.fromkeys(each for word in words for each in _meant_by(word, stored, name))
    return await caller.remove(name, list(going))


def _meant_by(word: str, stored: list[str], name: str) -> list[str]:
    if word in stored:
        return [word]
    sources = frozenset([word, source_id_of(Path(word))])
    if found := [each for each in stored if is_from(each, sources)]:
        return found
    raise ScoutError("not_found", f"The corpus {name} has no document or file {word[:80]!r}. Nothing was removed.")
