"""`scout corpus add`: reads everything first, then writes it."""

import contextlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scout_shared import operations
from scout_shared.corpus.revise import batches, check_limits, is_from
from scout_shared.errors import ScoutError
from scout_shared.extraction.sandbox.pool import Extractor
from scout_shared.schemas.corpus import MAX_DOCUMENT_BYTES, CorpusRequest, NewDocument, PutCorpusReply, wire_bytes
from scout_shared.surfaces.cli.corpus.calls import Caller, note, progress_bar
from scout_shared.surfaces.cli.corpus.documents import Source
from scout_shared.surfaces.cli.corpus.sources import locate, read_address, read_file, read_rules

_TALLIES = ("added", "replaced", "unchanged", "removed")


async def add(caller: Caller, name: str, arguments: Sequence[str], rules_file: Path | None) -> PutCorpusReply:
    name = CorpusRequest.parse({"name": name}).name
    if not (arguments or rules_file):
        raise ScoutError("invalid_request", "Name the files, folders or web addresses to add, or give --rules.")
    rules = read_rules(rules_file) if rules_file else None
    places = [place for place in locate(arguments, note) if not _is_same_file(place, rules_file)]
    sources = await _read_all(caller, name, places)
    rules = rules or next((source.rules for source in reversed(sources) if source.rules), None)
    documents = _distinct(sources)
    if not documents and rules is None:
        raise ScoutError("invalid_request", f"There is no text or record to add in {', '.join(arguments[:3])}.")
    runs = list(batches(documents, _bytes, MAX_DOCUMENT_BYTES)) if caller.is_remote and documents else [documents]
    puts, spread = _requests(name, runs, sources)
    puts[-1]["rules"] = rules
    return await _write(caller, name, puts, spread)


async def _read_all(caller: Caller, name: str, places: Sequence[Path | str]) -> list[Source]:
    sources: list[Source] = []
    documents = characters = 0
    async with contextlib.aclosing(Extractor()) as extractor:
        with progress_bar("Reading", len(places), "file") as bar:
            for place in places:
                reading = (
                    read_address(place, caller, note) if isinstance(place, str) else read_file(place, extractor, note)
                )
                sources.append(source := await reading)
                if not source.documents:
                    note(f"{source.id}: it holds nothing to add.")
                documents += len(source.documents)
                characters += sum(len(document.text) for document in source.documents)
                check_limits(name, documents, characters)
                bar.update()
    return sources


def _distinct(sources: Sequence[Source]) -> list[NewDocument]:
    seen: dict[str, tuple[NewDocument, str]] = {}
    for source in sources:
        for document in source.documents:
            first, origin = seen.setdefault(document.id, (document, source.id))
            if first != document:
                clash = f"{origin} and {source.id} hold different documents with the id {document.id[:80]!r}"
                raise ScoutError("invalid_request", f"{clash}. Change one of the ids.")
    return [document for document, _ in seen.values()]


def _requests(
    name: str, runs: list[list[NewDocument]], sources: Sequence[Source]
) -> tuple[list[dict[str, Any]], list[Source]]:
    """A request for each run, and the sources that no one request holds whole, and so cannot replace."""
    puts: list[dict[str, Any]] = [{"name": name, "documents": run, "replaces": []} for run in runs]
    run_of = {document.id: number for number, run in enumerate(runs) for document in run}
    spread = []
    for source in sources:
        numbers = {run_of[document.id] for document in source.documents}
        if len(numbers) > 1:
            spread.append(source)
        else:
            puts[min(numbers, default=0)]["replaces"].append(source.id)
    return puts, spread


async def _write(caller: Caller, name: str, puts: list[dict[str, Any]], spread: list[Source]) -> PutCorpusReply:
    tallies: Counter[str] = Counter()
    total, landed = sum(len(put["documents"]) for put in puts), 0
    try:
        with progress_bar("Writing", total, "document") as bar:
            for put in puts:
                reply = await caller.call(operations.PUT_CORPUS, put)
                tallies.update(reply.model_dump(include=set(_TALLIES)))
                landed += len(put["documents"])
                bar.update(len(put["documents"]))
        if spread and (removed := await _remove_leftovers(caller, name, spread)):
            tallies["removed"] += removed
            now = await caller.call(operations.SHOW_CORPUS, {"name": name, "limit": 0})
            reply = reply.model_copy(update=now.model_dump(include=set(PutCorpusReply.model_fields)))
    except ScoutError as error:
        if not landed:
            raise
        progress = f"The first {landed:,} of {total:,} documents were written; run this again to finish"
        raise ScoutError(
            error.code, f"{progress}. The last request failed: {error.message}", retryable=error.retryable
        ) from None
    return reply.model_copy(update=tallies)


async def _remove_leftovers(caller: Caller, name: str, sources: list[Source]) -> int:
    """Removes the documents that these sources gave last time and no longer have."""
    source_ids = frozenset(source.id for source in sources)
    sent = {document.id for source in sources for document in source.documents}
    leftovers = [each for each in await caller.ids(name) if each not in sent and is_from(each, source_ids)]
    return (await caller.remove(name, leftovers)).removed if leftovers else 0


def _bytes(document: NewDocument) -> int:
    return wire_bytes(document.model_dump()) + wire_bytes(document.id)  # the id may come again under `replaces`


def _is_same_file(place: Path | str, other: Path | None) -> bool:
    return isinstance(place, Path) and other is not None and place.resolve() == other.resolve()
