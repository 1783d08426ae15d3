"""The work of the `scout corpus` commands that takes several calls, in this process or against a deployment."""

import asyncio
import contextlib
import sys
from collections import Counter
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from tqdm import tqdm

from scout_shared import operations
from scout_shared.corpus.revise import batches, check_limits, is_from
from scout_shared.deadline import Call, Deadline
from scout_shared.errors import ScoutError
from scout_shared.extraction.sandbox.pool import Extractor
from scout_shared.ingest.documents import Ingested, distinct_documents, from_text
from scout_shared.ingest.inputs import locate, read_documents, read_rules, source_id_of
from scout_shared.ingest.records import errors_in
from scout_shared.operations import Operation, ReplyT
from scout_shared.schemas.corpus import (
    MAX_DOCUMENT_BYTES,
    MAX_DOCUMENTS,
    CorpusRequest,
    NewDocument,
    PutCorpusReply,
    RemoveCorpusReply,
    ShowCorpusReply,
    wire_bytes,
)
from scout_shared.settings import Settings
from scout_shared.surfaces.remote import open_backend
from scout_shared.surfaces.render import inline

LOCAL_CORPUS_SECONDS = 3600  # a local call has no gateway timeout
MAX_WAIT_SECONDS = 60
_IDS_IN_A_URL = 2000  # bytes, before they are escaped
_TALLIES = ("added", "replaced", "unchanged", "removed")


class CorpusClient:
    def __init__(self, settings: Settings) -> None:
        self.is_remote = settings.url is not None
        self._backend = open_backend(settings)

    async def call(self, operation: Operation[Any, ReplyT], fields: Mapping[str, Any]) -> ReplyT:
        """Retries once after a deployment's rate limit, which a long series of calls is likely to reach."""
        call = None if operation is operations.READ else Call(Deadline.after(LOCAL_CORPUS_SECONDS))
        try:
            return await self._backend.call(operation, fields, call)
        except ScoutError as error:
            if not (self.is_remote and error.code == "rate_limited" and error.retry_after):
                raise
            await asyncio.sleep(min(error.retry_after, MAX_WAIT_SECONDS))
        return await self._backend.call(operation, fields, call)

    async def pages(self, name: str) -> AsyncIterator[ShowCorpusReply]:
        """Yields every page of a corpus's documents."""
        fields = {"name": name, "limit": MAX_DOCUMENTS}
        page = await self.call(operations.SHOW_CORPUS, fields)
        yield page
        while page.next_cursor:
            page = await self.call(operations.SHOW_CORPUS, fields | {"cursor": page.next_cursor})
            yield page

    async def ids(self, name: str) -> list[str]:
        return [document.id async for page in self.pages(name) for document in page.documents]

    async def remove(self, name: str, ids: list[str]) -> RemoveCorpusReply:
        """Sends a deployment the ids in batches, since they must fit in a URL."""
        runs = batches(ids, lambda each: len(f"&ids={each}".encode()), _IDS_IN_A_URL) if self.is_remote else [ids]
        replies = [await self.call(operations.REMOVE_CORPUS, {"name": name, "ids": run}) for run in runs]
        return replies[-1].model_copy(update={"removed": sum(reply.removed for reply in replies)})

    async def aclose(self) -> None:
        await self._backend.aclose()


async def add(client: CorpusClient, name: str, arguments: Sequence[str], rules_file: Path | None) -> PutCorpusReply:
    """Reads every input before it writes, so that one bad input changes nothing."""
    name = CorpusRequest.parse({"name": name}).name
    if not (arguments or rules_file):
        raise ScoutError("invalid_request", "Name the files, folders or web addresses to add, or give --rules.")
    rules = read_rules(rules_file) if rules_file else None
    places = [place for place in locate(arguments, _warn) if not _is_same_file(place, rules_file)]
    sources = await _read_all(client, name, places)
    rules = rules or next((source.rules for source in reversed(sources) if source.rules), None)
    documents = distinct_documents(sources)
    if not documents and rules is None:
        raise ScoutError("invalid_request", f"There is no text or record to add in {', '.join(arguments[:3])}.")
    runs = list(batches(documents, _bytes, MAX_DOCUMENT_BYTES)) if client.is_remote and documents else [documents]
    puts, spread = _requests(name, runs, sources)
    puts[-1]["rules"] = rules
    return await _write(client, name, puts, spread)


async def remove(client: CorpusClient, name: str, words: list[str]) -> RemoveCorpusReply:
    """`words` are ids of documents, or the files that they came from. None at all removes the corpus."""
    try:
        return await client.call(operations.REMOVE_CORPUS, {"name": name, "ids": words or None})
    except ScoutError as error:
        if error.code != "not_found" or not words:
            raise
    stored = await client.ids(name)
    ids = dict.fromkeys(each for word in words for each in _matching_ids(word, stored, name))
    return await client.remove(name, list(ids))


async def _read_all(client: CorpusClient, name: str, places: Sequence[Path | str]) -> list[Ingested]:
    sources: list[Ingested] = []
    documents = characters = 0
    async with contextlib.aclosing(Extractor()) as extractor:
        with progress_bar("Reading", len(places), "file") as bar:
            for place in places:
                reading = _read_url(client, place) if isinstance(place, str) else read_documents(place, extractor)
                sources.append(source := await reading)
                for warning in source.warnings:
                    _warn(f"{source.id}: {warning}")
                if not source.documents:
                    _warn(f"{source.id}: it holds nothing to add.")
                documents += len(source.documents)
                characters += sum(len(document.text) for document in source.documents)
                check_limits(name, documents, characters)
                bar.update()
    return sources


async def _read_url(client: CorpusClient, url: str) -> Ingested:
    fields = {"url": url, "token_budget": 25_000}
    with errors_in(url):
        pages = [first := await client.call(operations.READ, fields)]
        while pages[-1].next_offset is not None:
            pages.append(await client.call(operations.READ, fields | {"offset": pages[-1].next_offset}))
            if pages[-1].content_hash != first.content_hash:
                raise ScoutError("upstream_error", "The page changed while it was being read. Try again.")
        text = "".join(page.text or "" for page in pages)
        return from_text(first.url, text, first.title, url=first.final_url, warnings=first.warnings)


def _requests(
    name: str, runs: list[list[NewDocument]], sources: Sequence[Ingested]
) -> tuple[list[dict[str, Any]], list[Ingested]]:
    """Returns a request for each batch, and the sources that span batches. Their old documents are removed later."""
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


async def _write(client: CorpusClient, name: str, puts: list[dict[str, Any]], spread: list[Ingested]) -> PutCorpusReply:
    tallies: Counter[str] = Counter()
    total, written = sum(len(put["documents"]) for put in puts), 0
    try:
        with progress_bar("Writing", total, "document") as bar:
            for put in puts:
                reply = await client.call(operations.PUT_CORPUS, put)
                tallies.update(reply.model_dump(include=set(_TALLIES)))
                written += len(put["documents"])
                bar.update(len(put["documents"]))
        if spread and (removed := await _remove_leftovers(client, name, spread)):
            tallies["removed"] += removed
            now = await client.call(operations.SHOW_CORPUS, {"name": name, "limit": 0})
            reply = reply.model_copy(update=now.model_dump(include=set(PutCorpusReply.model_fields)))
    except ScoutError as error:
        if not written:
            raise
        progress = f"The first {written:,} of {total:,} documents were written; run this again to finish"
        raise ScoutError(
            error.code, f"{progress}. The last request failed: {error.message}", retryable=error.retryable
        ) from None
    return reply.model_copy(update=tallies)


async def _remove_leftovers(client: CorpusClient, name: str, sources: list[Ingested]) -> int:
    """Removes the documents that these sources gave last time and no longer have."""
    source_ids = frozenset(source.id for source in sources)
    sent = {document.id for source in sources for document in source.documents}
    leftovers = [each for each in await client.ids(name) if each not in sent and is_from(each, source_ids)]
    return (await client.remove(name, leftovers)).removed if leftovers else 0


def _bytes(document: NewDocument) -> int:
    return wire_bytes(document.model_dump()) + wire_bytes(document.id)  # the id may come again under `replaces`


def _is_same_file(place: Path | str, other: Path | None) -> bool:
    return isinstance(place, Path) and other is not None and place.resolve() == other.resolve()


def _matching_ids(word: str, stored: list[str], name: str) -> list[str]:
    if word in stored:
        return [word]
    sources = frozenset([word, source_id_of(Path(word))])
    if found := [each for each in stored if is_from(each, sources)]:
        return found
    raise ScoutError("not_found", f"The corpus {name} has no document or file {word[:80]!r}. Nothing was removed.")


def progress_bar(doing: str, total: int, unit: str) -> "tqdm[NoReturn]":
    """Updates seldom when standard error is a log and not a terminal."""
    return tqdm(desc=doing, total=total, unit=unit, file=sys.stderr, mininterval=0.1 if sys.stderr.isatty() else 10)


def _warn(line: str) -> None:
    tqdm.write(inline(line), file=sys.stderr)
