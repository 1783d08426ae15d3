"""Changes a corpus, all or nothing.

A write stores new segments, then commits by swapping the manifest, on condition that its version is unchanged. A
writer that loses the race retries. Each segment's marker names the manifest version it was written for. Once that
version has been replaced without it, the segment can never be committed, so garbage collection needs no clock.
"""

import asyncio
import contextlib
import logging
import random
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import count
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from scout_shared.corpus import revise, stored_format
from scout_shared.corpus.revise import Change, EncodedSegment, RevisionPlan
from scout_shared.corpus.segment_reader import (
    STORE_THREADS,
    Head,
    MissingPartError,
    SegmentReader,
    no_such_corpus,
    together,
)
from scout_shared.corpus.snapshot import OpenSegment
from scout_shared.corpus.stored_format import Manifest, Segment, SegmentMarker
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.schemas.corpus import CorpusDocument
from scout_shared.store.base import ConflictError, Store, StoreError, new_version
from scout_shared.text.dates import timestamp
from scout_shared.threads import COMPUTE

logger = logging.getLogger(__name__)

T = TypeVar("T")

COMMIT_SECONDS = 4.0  # no swap starts later than this before the deadline, so that the caller gets the outcome
GC_SECONDS = 5.0
COMPACTION_SECONDS = 12.0  # compaction starts only with this much time left
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0


class CorpusWriter:
    def __init__(self, store: Store, segments: SegmentReader) -> None:
        self._store = store
        self._segments = segments
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def change(self, name: str, change: Change, deadline: Deadline) -> tuple[Manifest, RevisionPlan]:
        manifest, plan = await self._apply(name, change, deadline)
        await self._compact(name, plan, deadline)
        return manifest, plan

    async def _compact(self, name: str, plan: RevisionPlan, deadline: Deadline) -> None:
        """Runs as separate writes, so that it cannot fail the caller's. The next write does what is left."""
        try:
            while any(map(revise.needs_compaction, plan.kept)) and deadline.remaining > COMPACTION_SECONDS:
                _, plan = await self._apply(name, Change(compact=True), deadline)
        except (TimeoutError, StoreError, ScoutError) as error:
            logger.warning("Compacting the corpus %s is left to its next write: %r", name, error)

    async def _apply(self, name: str, change: Change, deadline: Deadline) -> tuple[Manifest, RevisionPlan]:
        # Kept across retries, so that the same documents are not indexed twice.
        encoded: dict[tuple[CorpusDocument, ...], EncodedSegment] = {}

        async def prepare(head: Head) -> tuple[Manifest, RevisionPlan]:
            old = head.manifest
            if old is None and not change.documents and change.rules is None:
                raise no_such_corpus(name)
            parts = (await self._segments.open(name, old)).parts if old else ()
            plan = await COMPUTE.run(revise.plan_change, name, parts, change)
            rules = change.rules if change.rules is not None else old.rules if old else {}
            if old and rules == old.rules and not (plan.new or plan.moved or plan.removed):
                return old, plan
            moving = [(part.segment, number) for part in plan.moved for number in part.live()]
            groups = map(tuple, revise.segment_groups(await self._segments.documents(name, moving) + plan.new))
            ready = {group: encoded.get(group) or await COMPUTE.run(revise.encode_segment, group) for group in groups}
            encoded.clear()
            encoded.update(ready)
            return await self._store_segments(name, head, plan, list(ready.values()), rules), plan

        return await self._write(name, prepare, deadline)

    async def remove(self, name: str, deadline: Deadline) -> int:
        """Returns how many documents the corpus had."""

        async def prepare(head: Head) -> tuple[Manifest, int]:
            if head.manifest is None:
                raise no_such_corpus(name)
            return _manifest(removed=True), head.manifest.document_count

        return (await self._write(name, prepare, deadline))[1]

    async def _write(
        self, name: str, prepare: Callable[[Head], Awaitable[tuple[Manifest, T]]], deadline: Deadline
    ) -> tuple[Manifest, T]:
        if self._store.kind == "memory":
            message = (
                "Nothing was written: the store is only in memory. Set SCOUT_HOME to a folder that can be written."
            )
            raise ScoutError("unavailable", message, retryable=False)
        last_start = deadline.less(min(COMMIT_SECONDS, deadline.remaining / 4))
        lock = self._locks.setdefault(name, asyncio.Lock())
        async with asyncio.timeout(last_start.remaining):
            await lock.acquire()
        try:
            return await self._until_swapped(name, prepare, last_start)
        finally:
            lock.release()
            with contextlib.suppress(TimeoutError, StoreError, ScoutError):
                async with asyncio.timeout(deadline.less(1).within(GC_SECONDS).remaining):
                    await self._collect_garbage(name)

    async def _until_swapped(
        self, name: str, prepare: Callable[[Head], Awaitable[tuple[Manifest, T]]], last_start: Deadline
    ) -> tuple[Manifest, T]:
        for conflicts in count():
            async with asyncio.timeout(last_start.remaining):
                await asyncio.sleep(random.uniform(0, min(_FIRST_PAUSE * conflicts**2, _LONGEST_PAUSE)))
                head = await self._segments.head(name)
                try:
                    manifest, outcome = await prepare(head)
                except MissingPartError:
                    await self._segments.newer_head(name, head)
                    continue
            # Outside the timeout: a swap that has started is always waited for.
            if manifest is head.manifest or await STORE_THREADS.run(self._swap, name, head, manifest, last_start):
                break
        return manifest, outcome

    async def _store_segments(
        self, name: str, head: Head, plan: RevisionPlan, encoded: list[EncodedSegment], rules: dict[str, Any]
    ) -> Manifest:
        new = [OpenSegment(Segment(id=new_version(), blocks=each.counts), each.index, set()) for each in encoded]
        totals = revise.totals([*plan.kept, *new])
        revise.check_limits(name, totals["chunk_count"], totals["total_chars"])
        for part, segment in zip(new, encoded, strict=True):
            marker = SegmentMarker(base=head.version, blocks=len(segment.blocks)).model_dump_json().encode()
            put_marker = partial(self._put, stored_format.markers_group(name), part.segment.id, marker)
            values = [*segment.blocks, await COMPUTE.run(segment.index.encode)]
            groups = stored_format.part_groups(name, part.segment.id, len(segment.blocks))
            await put_marker()
            await together(self._put(group, "", value) for group, value in zip(groups, values, strict=True))
            await put_marker()  # again, in case another writer's garbage collection deleted it meanwhile
        return _manifest(segments=[part.segment for part in (*plan.kept, *new)], rules=rules, **totals)

    def _swap(self, name: str, head: Head, manifest: Manifest, last_start: Deadline) -> bool:
        """False if another writer came first."""
        if last_start.expired:
            raise TimeoutError
        try:
            self._put_manifest(name, head, manifest)
        except ConflictError:
            return False
        except StoreError as error:
            self._resolve_swap(name, head, manifest, error)
        return True

    def _resolve_swap(self, name: str, head: Head, manifest: Manifest, failure: StoreError) -> None:
        """After a swap with an unknown outcome: returns if it committed, or else bumps the version so it cannot."""
        try:
            self._put_manifest(name, head, head.manifest or _manifest(removed=True))
        except StoreError:
            with contextlib.suppress(StoreError):
                record = self._store.get(stored_format.MANIFESTS, name)
                if record and stored_format.decode_manifest(name, record.value).revision == manifest.revision:
                    return
            raise ScoutError(
                "unavailable",
                f"The store failed at the last step ({failure}), so the corpus {name} holds either all of this change "
                "or none of it. Sending it again is safe.",
            ) from None
        raise failure

    async def _collect_garbage(self, name: str) -> None:
        """Deletes merged, removed and abandoned segments. The next write does what is left."""
        group = stored_format.markers_group(name)
        markers = await STORE_THREADS.run(self._store.list, group)
        head = await self._segments.head(name)  # after the markers, so that none is newer than it
        in_use = {segment.id for segment in head.manifest.segments} if head.manifest else set()
        for segment_id in markers.keys() - in_use:
            marker = SegmentMarker.model_validate_json(markers[segment_id].value)
            if marker.base != head.version:
                groups = stored_format.part_groups(name, segment_id, marker.blocks)
                await together(STORE_THREADS.run(self._store.delete, each, "") for each in groups)
                await STORE_THREADS.run(self._store.delete, group, segment_id)

    def _put_manifest(self, name: str, head: Head, manifest: Manifest) -> None:
        value = manifest.model_dump_json().encode()
        self._store.put(stored_format.MANIFESTS, name, value, ttl=None, expect=head.version)

    async def _put(self, group: str, name: str, value: bytes) -> None:
        await STORE_THREADS.run(partial(self._store.put, group, name, value, ttl=None))


def _manifest(**fields: Any) -> Manifest:
    return Manifest(revision=new_version(), updated_at=timestamp(), **fields)
