"""The corpus operations."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from scout_shared.attempts import Attempt, Stopwatch
from scout_shared.corpus import quoting
from scout_shared.corpus.export import export_page
from scout_shared.corpus.layout import Manifest
from scout_shared.corpus.revise import Change
from scout_shared.corpus.selection import Question, Selection, select
from scout_shared.corpus.shelf import Shelf
from scout_shared.corpus.snapshot import Snapshot
from scout_shared.corpus.views import Lexicon
from scout_shared.corpus.writer import Writer
from scout_shared.deadline import Deadline
from scout_shared.document import Document
from scout_shared.errors import ScoutError
from scout_shared.schemas.corpus import (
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


@dataclass(frozen=True, slots=True)
class Evidence:
    passages: list[Passage]
    attempts: list[Attempt]


class Library:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._protected_terms = settings.protected_terms
        self._shelf = Shelf(store)
        self._writer = Writer(store, self._shelf)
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
        async with _reading(deadline):
            return await self._shelf.reading(request.name, lambda now: export_page(self._shelf, request, now))

    async def search(self, request: SearchRequest, deadline: Deadline) -> SearchReply:
        """One hit for each document, quoting its best chunk."""
        watch = Stopwatch("corpus")
        question = Question([request.query, *request.alternatives], request, request.max_results, one_per_document=True)
        async with _reading(deadline):
            selection, documents = await self._select(question)
            hits = await COMPUTE.run(quoting.hits, selection, documents, request.snippet_chars)
        return SearchReply(
            status="ok" if hits else "empty",
            cached=False,
            intent=_intent(request),
            recency="all",
            variants=selection.views.wordings,
            hits=hits,
            attempts=[_attempt(watch, selection, request)],
            tokens_estimate=estimate_tokens(sum(len(hit.title) + len(hit.url) + len(hit.snippet) for hit in hits)),
        )

    async def passages(
        self, queries: Sequence[str], filters: SearchFilters, characters: int, deadline: Deadline
    ) -> Evidence:
        """The best chunks of `filters.corpus` for the wordings of one question, in at most `characters`."""
        watch = Stopwatch("corpus")
        limit = min(MAX_PASSAGES, 4 + characters // _CHARS_A_PASSAGE)
        async with _reading(deadline):
            selection, documents = await self._select(Question(queries, filters, limit, one_per_document=False))
            passages = await COMPUTE.run(quoting.passages, selection, documents, characters)
        return Evidence(passages, [_attempt(watch, selection, filters)])

    async def document(self, name: str, document_id: str, deadline: Deadline) -> Document:
        """As a page, with the offsets and content hash that its passages have."""

        async def read(manifest: Manifest) -> CorpusDocument:
            if not (found := (await self._shelf.open(name, manifest)).find(document_id)):
                raise ScoutError("not_found", f"The corpus {name} has no document {document_id[:80]!r}.")
            [document] = await self._shelf.documents(name, [(found[0].segment, found[1])])
            return document

        async with _reading(deadline):
            return await COMPUTE.run(quoting.as_page, await self._shelf.reading(name, read))

    async def _select(self, question: Question) -> tuple[Selection, Sequence[CorpusDocument]]:
        name = question.filters.corpus or ""

        async def read(manifest: Manifest) -> tuple[Selection, Sequence[CorpusDocument]]:
            selection = await COMPUTE.run(self._ranked, await self._shelf.open(name, manifest), question)
            wanted = ((place.part.segment, place.document) for place in selection.places)
            return selection, await self._shelf.documents(name, wanted)

        return await self._shelf.reading(name, read)

    def _ranked(self, snapshot: Snapshot, question: Question) -> Selection:
        if snapshot not in self._rules:
            rules = snapshot.manifest.parsed_rules()
            self._rules[snapshot] = rules, Lexicon(rules, self._protected_terms)
        rules, lexicon = self._rules[snapshot]
        return select(snapshot, lexicon, rules.intents.get(_intent(question.filters)) or IntentRule(), question)

    async def list(self, deadline: Deadline) -> ListCorporaReply:
        async with _reading(deadline):
            manifests = await self._shelf.manifests()
        return ListCorporaReply(corpora=[manifest.summary(name) for name, manifest in manifests.items()])


def _change(request: PutCorpusRequest) -> Change:
    return Change(
        documents=[CorpusDocument(**document.model_dump(exclude_defaults=True)) for document in request.documents],
        rules=None if request.rules is None else request.rules.model_dump(exclude_defaults=True),
        sources=frozenset(request.replaces),
    )


def _intent(filters: SearchFilters) -> Intent:
    return "generic" if filters.intent == "auto" else filters.intent


def _attempt(watch: Stopwatch, selection: Selection, filters: SearchFilters) -> Attempt:
    notes = [f"read {typed} as {meant}" for typed, meant in selection.views.corrections.items()]
    if not any(map(terms, selection.views.wordings)):
        notes.append("nothing was searched: the query has only stop words and signs")
    if selection.backfilled:
        notes.append(f"the last {selection.backfilled} did not match, but are pinned")
    if filters.recency not in ("auto", "all"):
        notes.append("recency was not applied: documents have no dates")
    if filters.language:
        notes.append("language was not applied: documents have no language")
    return watch.stop("ok" if selection.places else "empty", "; ".join(notes) or None)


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
