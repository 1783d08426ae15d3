"""Reads corpora from the store. Segments never change, so only the manifest is fetched again for each call."""

import asyncio
import logging
from bisect import bisect_right
from collections.abc import Awaitable, Callable, Iterable
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

from scout_shared import urls
from scout_shared.corpus import stored_format
from scout_shared.corpus.index import SegmentIndex, build_index
from scout_shared.corpus.snapshot import OpenSegment, Snapshot
from scout_shared.corpus.stored_format import Manifest, Segment
from scout_shared.errors import ScoutError
from scout_shared.schemas.corpus import CorpusDocument
from scout_shared.store.base import ABSENT, Store, StoreError
from scout_shared.threads import COMPUTE, Threads

logger = logging.getLogger(__name__)

T = TypeVar("T")

INDEX_MEMORY_BYTES = 128 * 2**20
TEXT_MEMORY_BYTES = 32 * 2**20

STORE_THREADS = Threads("corpus", 8)


class Head(NamedTuple):
    manifest: Manifest | None  # None if there is no such corpus
    version: str


class MissingPartError(Exception):
    """A segment's part is gone: garbage-collected after a newer write, or lost."""


class _DecodedBlock(NamedTuple):
    documents: list[CorpusDocument]
    memory: int


class SegmentReader:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._snapshots: LRUCache[str, Snapshot] = _lru(INDEX_MEMORY_BYTES)
        self._blocks: LRUCache[str, _DecodedBlock] = _lru(TEXT_MEMORY_BYTES)
        self._rebuilt: LRUCache[str, SegmentIndex] = _lru(INDEX_MEMORY_BYTES)
        self._rebuilding = asyncio.Lock()
        self._opening: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def head(self, name: str) -> Head:
        record = await STORE_THREADS.run(self._store.get, stored_format.MANIFESTS, name)
        manifest = stored_format.decode_manifest(name, record.value) if record else None
        if manifest is None or manifest.removed:
            self._snapshots.pop(name, None)
            manifest = None
        return Head(manifest, record.version if record else ABSENT)

    async def manifests(self) -> dict[str, Manifest]:
        records = await STORE_THREADS.run(self._store.list, stored_format.MANIFESTS)
        manifests = {name: stored_format.decode_manifest(name, record.value) for name, record in records.items()}
        return {name: manifest for name, manifest in manifests.items() if not manifest.removed}

    async def reading(self, name: str, read: Callable[[Manifest], Awaitable[T]]) -> T:
        """Runs `read` on the newest revision, and retries if a concurrent write deletes a segment that it needs."""
        head = await self.head(name)
        while head.manifest:
            try:
                return await read(head.manifest)
            except MissingPartError:
                head = await self.newer_head(name, head)
        raise no_such_corpus(name)

    async def newer_head(self, name: str, old: Head) -> Head:
        """Call after MissingPartError. If the manifest has not changed, the part is lost and the corpus is damaged."""
        head = await self.head(name)
        if head.version == old.version:
            raise stored_format.damaged(name)
        return head

    async def open(self, name: str, manifest: Manifest) -> Snapshot:
        async with self._opening.setdefault(name, asyncio.Lock()):
            last = self._snapshots.get(name)
            if last and last.manifest.revision == manifest.revision:
                return last
            known = {part.segment.id: part for part in (last.parts if last else ())}
            parts = await together(self._open_segment(name, each, known.get(each.id)) for each in manifest.segments)
            snapshot = self._snapshots[name] = await COMPUTE.run(Snapshot, manifest, parts)
            for segment in manifest.segments:
                self._rebuilt.pop(segment.id, None)
            return snapshot

    async def documents(self, name: str, wanted: Iterable[tuple[Segment, int]]) -> list[CorpusDocument]:
        places = [(segment.id, *_block_of(segment, number)) for segment, number in wanted]
        keys = list(dict.fromkeys(place[:2] for place in places))
        blocks = dict(zip(keys, await together(self._block(name, *key) for key in keys), strict=True))
        return [blocks[segment_id, block][within] for segment_id, block, within in places]

    async def _block(self, name: str, segment_id: str, number: int) -> list[CorpusDocument]:
        group = stored_format.part_group(name, segment_id, number)
        if (block := self._blocks.get(group)) is None:
            block = self._blocks[group] = await STORE_THREADS.run(self._read_block, name, group)
        return block.documents

    def _read_block(self, name: str, group: str) -> _DecodedBlock:
        record = self._store.get(group, "")
        if record is None:
            raise MissingPartError
        try:
            documents = stored_format.decode_block(record.value)
        except ValueError:
            raise stored_format.damaged(name) from None
        return _DecodedBlock(documents, 2 * len(record.value) + 600 * len(documents))

    async def fill_paths(self, name: str, snapshot: Snapshot) -> None:
        """Reads the paths that an older index lacks from its documents, which costs less than a rebuild."""
        for part in snapshot.parts:
            if not part.index.paths:
                documents = await self.documents(name, ((part.segment, each) for each in range(len(part.index.ids))))
                part.index.paths[:] = [urls.path_of(document.url or "") for document in documents]

    async def _open_segment(self, name: str, segment: Segment, known: OpenSegment | None) -> OpenSegment:
        dropped = segment.dropped_numbers()
        if known:
            return OpenSegment(segment, known.index, dropped, known.stale)
        group = stored_format.part_group(name, segment.id, stored_format.INDEX)
        if index := await STORE_THREADS.run(self._read_index, group):
            return OpenSegment(segment, index, dropped)
        return OpenSegment(segment, await self._rebuild(name, segment), dropped, stale=True)

    async def _rebuild(self, name: str, segment: Segment) -> SegmentIndex:
        """Rebuilds one index at a time and caches it, so that a call that times out leaves less for the next."""
        async with self._rebuilding:
            if (index := self._rebuilt.get(segment.id)) is None:
                documents = await self.documents(name, ((segment, number) for number in range(sum(segment.blocks))))
                logger.warning(
                    "Rebuilding an index of the corpus %s; the next writes to it will store the result", name
                )
                index = self._rebuilt[segment.id] = await COMPUTE.run(build_index, documents)
        return index

    def _read_index(self, group: str) -> SegmentIndex | None:
        try:
            record = self._store.get(group, "")
            return SegmentIndex.decode(record.value) if record else None
        except (StoreError, ValueError, TypeError):
            # If the store is down, the rebuild that follows reports it.
            return None


async def together(jobs: Iterable[Awaitable[T]]) -> list[T]:
    """Like `gather`, but a failure cancels the other jobs."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


def no_such_corpus(name: str) -> ScoutError:
    return ScoutError("not_found", f"There is no corpus named {name}. List the corpora, or add documents to create it.")


def _lru(max_bytes: int) -> LRUCache[str, Any]:
    """A value over `max_bytes` is cached alone, so that the largest corpora are not read again for every call."""
    return LRUCache(max_bytes, lambda value: min(value.memory, max_bytes))


def _block_of(segment: Segment, number: int) -> tuple[int, int]:
    firsts = _firsts(segment.blocks)
    block = bisect_right(firsts, number) - 1
    return block, number - firsts[block]


@lru_cache(maxsize=64)
def _firsts(counts: tuple[int, ...]) -> list[int]:
    return list(accumulate(counts, initial=0))
