"""The corpus operations: put, remove, show, list, and the searches that search, research and ask make."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from scout_shared.attempts import Attempt, Stopwatch
from scout_shared.corpus import excerpts
from scout_shared.corpus.ranking import CorpusQuery, RankedChunks, rank
from scout_shared.corpus.revise import Change
from scout_shared.corpus.segment_reader import SegmentReader
from scout_shared.corpus.snapshot import Snapshot
from scout_shared.corpus.stored_format import Manifest
from scout_shared.corpus.wordings import Lexicon
from scout_shared.corpus.writer import CorpusWriter
from scout_shared.deadline import Deadline
from scout_shared.document import Document
from scout_shared.errors import ScoutError
from scout_shared.schemas.corpus import (
    MAX_DOCUMENT_BYTES,
    CorpusDocument,
    IntentRule,
    ListCorporaReply,
    PutCorpusReply,
    PutCorpusRequest,
    RemoveCorpusReply,
    RemoveCorpusRequest,
    Rules,
    ShowCorpusReply,
    ShowCorpusRequest,
    wire_bytes,
)
from scout_shared.schemas.research import Passage
from scout_shared.schemas.search import Intent, SearchFilters, SearchReply, SearchRequest
from scout_shared.settings import Settings
from scout_shared.store.base import Store, StoreError
from scout_shared.text.paging import estimate_tokens
from scout_shared.text.words import terms
from scout_shared.threads import COMPUTE

MAX_PASSAGES = 40
_CHARS_A_PASSAGE = 500
_CURSOR = re.compile(r"([0-9a-f]+)-([0-9]{1,9})")  # a revision, and how many documents have been shown


@dataclass(frozen=True, slots=True)
class CorpusPassages:
    passages: list[Passage]
    attempts: list[Attempt]


class Corpora:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._protected_terms = settings.protected_terms
        self._segments = SegmentReader(store)
        self._writer = CorpusWriter(store, self._segments)
        self._rules: WeakKeyDictionary[Snapshot, tuple[Rules, Lexicon]] = WeakKeyDictionary()

    async def put(self, request: PutCorpusRequest, deadline: Deadline) -> PutCorpusReply:
        with _writing():
            manifest, plan = await self._writer.change(request.name, await COMPUTE.run(_change, request), deadline)
        return PutCorpusReply(
            **manifest.summary(request.name).body(),
            added=len(plan.new) - plan.replaced,
            replaced=plan.replaced,
            unchanged=plan.unchanged,
            removed=plan.removed,
        )

    async def remove(self, request: RemoveCorpusRequest, deadline: Deadline) -> RemoveCorpusReply:
        name = request.name
        with _writing():
            if request.ids is None:
                return RemoveCorpusReply(name=name, removed=await self._writer.remove(name, deadline), document_count=0)
            manifest, plan = await self._writer.change(name, Change(ids=frozenset(request.ids)), deadline)
        return RemoveCorpusReply(name=name, removed=plan.removed, document_count=manifest.document_count)

    async def show(self, request: ShowCorpusRequest, deadline: Deadline) -> ShowCorpusReply:
        """One page of documents. It reads no index, so a corpus whose index is damaged can still be exported."""

        async def read(manifest: Manifest) -> ShowCorpusReply:
            skipped = _position(request.cursor, manifest)
            documents = await self._page(request, manifest, skipped)
            reached = skipped + len(documents)
            return ShowCorpusReply(
                **manifest.summary(request.name).body(),
                format=manifest.format,
                rules=manifest.parsed_rules(),
                documents=documents,
                next_cursor=f"{manifest.revision}-{reached}" if reached < manifest.document_count else None,
            )

        async with _reading(deadline):
            return await self._segments.reading(request.name, read)

    async def search(self, request: SearchRequest, deadline: Deadline) -> SearchReply:
        """One hit for each document, quoting its best chunk."""
        watch = Stopwatch("corpus")
        query = CorpusQuery([request.query, *request.alternatives], request, request.max_results, one_per_document=True)
        async with _reading(deadline):
            ranked, documents = await self._retrieve(query)
            hits = await COMPUTE.run(excerpts.hits, ranked, documents, request.snippet_chars)
        return SearchReply(
            status="ok" if hits else "empty",
            cached=False,
            intent=_intent(request),
            recency="all",
            variants=ranked.wordings.texts,
            hits=hits,
            attempts=[_attempt(watch, ranked, request)],
            tokens_estimate=estimate_tokens(sum(len(hit.title) + len(hit.url) + len(hit.snippet) for hit in hits)),
        )

    async def passages(
        self, queries: Sequence[str], filters: SearchFilters, characters: int, deadline: Deadline
    ) -> CorpusPassages:
        """The best chunks of `filters.corpus` for the wordings of one question, in at most `characters`."""
        watch = Stopwatch("corpus")
        limit = min(MAX_PASSAGES, 4 + characters // _CHARS_A_PASSAGE)
        async with _reading(deadline):
            ranked, documents = await self._retrieve(CorpusQuery(queries, filters, limit, one_per_document=False))
            passages = await COMPUTE.run(excerpts.passages, ranked, documents, characters)
        return CorpusPassages(passages, [_attempt(watch, ranked, filters)])

    async def document(self, name: str, document_id: str, deadline: Deadline) -> Document:
        """One document as a page. Its offsets and content hash match those of its passages."""

        async def read(manifest: Manifest) -> CorpusDocument:
            if not (found := (await self._segments.open(name, manifest)).find(document_id)):
                raise ScoutError("not_found", f"The corpus {name} has no document {document_id[:80]!r}.")
            [document] = await self._segments.documents(name, [found])
            return document

        async with _reading(deadline):
            return await COMPUTE.run(excerpts.as_page, await self._segments.reading(name, read))

    async def _page(self, request: ShowCorpusRequest, manifest: Manifest, skip: int) -> list[CorpusDocument]:
        page: list[CorpusDocument] = []
        room = MAX_DOCUMENT_BYTES
        for segment, live in manifest.live_blocks():
            wanted, skip = live[skip:][: request.limit - len(page)], max(0, skip - len(live))
            if not wanted:
                continue
            documents = await self._segments.documents(request.name, ((segment, number) for number in wanted))
            for document, size in zip(documents, await COMPUTE.run(_sizes, documents), strict=True):
                room -= size
                if page and room < 0:
                    return page
                page.append(document)
        return page

    async def _retrieve(self, query: CorpusQuery) -> tuple[RankedChunks, Sequence[CorpusDocument]]:
        name = query.filters.corpus or ""

        async def read(manifest: Manifest) -> tuple[RankedChunks, Sequence[CorpusDocument]]:
            snapshot = await self._segments.open(name, manifest)
            if query.filters_paths:
                await self._segments.fill_paths(name, snapshot)
            ranked = await COMPUTE.run(self._rank, snapshot, query)
            wanted = ((place.part.segment, place.document) for place in ranked.places)
            return ranked, await self._segments.documents(name, wanted)

        return await self._segments.reading(name, read)

    def _rank(self, snapshot: Snapshot, query: CorpusQuery) -> RankedChunks:
        if snapshot not in self._rules:
            rules = snapshot.manifest.parsed_rules()
            self._rules[snapshot] = rules, Lexicon(rules, self._protected_terms)
        rules, lexicon = self._rules[snapshot]
        return rank(snapshot, lexicon, rules.intents.get(_intent(query.filters)) or IntentRule(), query)

    async def list(self, deadline: Deadline) -> ListCorporaReply:
        async with _reading(deadline):
            manifests = await self._segments.manifests()
        return ListCorporaReply(corpora=[manifest.summary(name) for name, manifest in manifests.items()])


def _change(request: PutCorpusRequest) -> Change:
    return Change(
        documents=[CorpusDocument(**document.model_dump(exclude_defaults=True)) for document in request.documents],
        rules=None if request.rules is None else request.rules.model_dump(exclude_defaults=True),
        sources=frozenset(request.replaces),
    )


def _position(cursor: str | None, manifest: Manifest) -> int:
    if cursor is None:
        return 0
    if not (parts := _CURSOR.fullmatch(cursor)):
        raise ScoutError("invalid_request", "cursor must be the next_cursor of the last reply.")
    if parts[1] != manifest.revision:
        raise ScoutError("invalid_request", "The corpus has changed since this cursor was given. Start again.")
    return int(parts[2])


def _sizes(documents: list[CorpusDocument]) -> list[int]:
    return [wire_bytes(document.body()) for document in documents]


def _intent(filters: SearchFilters) -> Intent:
    return "generic" if filters.intent == "auto" else filters.intent


def _attempt(watch: Stopwatch, ranked: RankedChunks, filters: SearchFilters) -> Attempt:
    notes = [f"read {typed} as {meant}" for typed, meant in ranked.wordings.corrections.items()]
    if not any(map(terms, ranked.wordings.texts)):
        notes.append("nothing was searched: the query has only stop words and signs")
    if ranked.backfilled:
        notes.append(f"the last {ranked.backfilled} did not match, but are pinned")
    if filters.recency not in ("auto", "all"):
        notes.append("recency was not applied: documents have no dates")
    if filters.language:
        notes.append("language was not applied: documents have no language")
    return watch.stop("ok" if ranked.places else "empty", "; ".join(notes) or None)


@contextlib.asynccontextmanager
async def _reading(deadline: Deadline) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(deadline.remaining):
            yield
    except TimeoutError:
        raise ScoutError("timeout", "Reading the corpus took too long. Try again.") from None
    except StoreError as error:
        raise ScoutError("unavailable", f"The corpus could not be read: {error}. Try again.") from None


@contextlib.contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise ScoutError("timeout", "Time ran out, and nothing was written. Try again, or with less.") from None
    except StoreError as error:
        raise ScoutError("unavailable", f"Nothing was written, because the store failed: {error}.") from None
