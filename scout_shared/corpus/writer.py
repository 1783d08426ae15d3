"""Changes a corpus, all or nothing.

A write stores new segments, then swaps the manifest on condition that it is still the version it started from. The
loser of a race starts again. Each segment is stored for one such version, which its receipt names, so once the
manifest has moved on without it, it can never join: that makes it garbage, whatever any clock says.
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

from scout_shared.corpus import layout, revise
from scout_shared.corpus.layout import Manifest, Receipt, Segment
from scout_shared.corpus.revise import Change, Draft, Plan
from scout_shared.corpus.shelf import STORE_THREADS, Head, MissingPartError, Shelf, no_such_corpus, together
from scout_shared.corpus.snapshot import OpenSegment
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.schemas.corpus import CorpusDocument
from scout_shared.store.base import ConflictError, Store, StoreError, new_version
from scout_shared.text.dates import timestamp
from scout_shared.threads import COMPUTE

logger = logging.getLogger(__name__)

T = TypeVar("T")

COMMIT_SECONDS = 4.0  # no swap starts later than this before the deadline, so that the caller hears how it went
SWEEP_SECONDS = 5.0
TIDY_SECONDS = 12.0  # the least time left in which a worn segment is taken on
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0


class Writer:
    def __init__(self, store: Store, shelf: Shelf) -> None:
        self._store = store
        self._shelf = shelf
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def change(self, name: str, change: Change, deadline: Deadline) -> tuple[Manifest, Plan]:
        manifest, plan = await self._apply(name, change, deadline)
        await self._tidy(name, plan, deadline)
        return manifest, plan

    async def _tidy(self, name: str, plan: Plan, deadline: Deadline) -> None:
        """In writes of its own, so that it cannot fail the caller's. What is left undone falls to the next one."""
        try:
            while any(map(revise.is_worn, plan.kept)) and deadline.remaining > TIDY_SECONDS:
                _, plan = await self._apply(name, Change(tidy=True), deadline)
        except (TimeoutError, StoreError, ScoutError) as error:
            logger.warning("Tidying the corpus %s is left to its next write: %r", name, error)

    async def _apply(self, name: str, change: Change, deadline: Deadline) -> tuple[Manifest, Plan]:
        drafts: dict[tuple[CorpusDocument, ...], Draft] = {}  # a second try need not index the same documents again

        async def prepare(head: Head) -> tuple[Manifest, Plan]:
            old = head.manifest
            if old is None and not change.documents and change.rules is None:
                raise no_such_corpus(name)
            parts = (await self._shelf.open(name, old)).parts if old else ()
            plan = await COMPUTE.run(revise.plan_change, name, parts, change)
            rules = change.rules if change.rules is not None else old.rules if old else {}
            if old and rules == old.rules and not (plan.new or plan.moved or plan.removed):
                return old, plan
            moving = [(part.segment, number) for part in plan.moved for number in part.live()]
            groups = map(tuple, revise.segment_groups(await self._shelf.documents(name, moving) + plan.new))
            ready = {group: drafts.get(group) or await COMPUTE.run(revise.draft_segment, group) for group in groups}
            drafts.clear()
            drafts.update(ready)
            return await self._store_drafts(name, head, plan, list(ready.values()), rules), plan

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
        turn = self._turns.setdefault(name, asyncio.Lock())
        async with asyncio.timeout(last_start.remaining):
            await turn.acquire()
        try:
            return await self._until_swapped(name, prepare, last_start)
        finally:
            turn.release()
            with contextlib.suppress(TimeoutError, StoreError, ScoutError):
                async with asyncio.timeout(deadline.less(1).within(SWEEP_SECONDS).remaining):
                    await self._sweep(name)

    async def _until_swapped(
        self, name: str, prepare: Callable[[Head], Awaitable[tuple[Manifest, T]]], last_start: Deadline
    ) -> tuple[Manifest, T]:
        for losses in count():
            async with asyncio.timeout(last_start.remaining):
                await asyncio.sleep(random.uniform(0, min(_FIRST_PAUSE * losses**2, _LONGEST_PAUSE)))
                head = await self._shelf.head(name)
                try:
                    manifest, outcome = await prepare(head)
                except MissingPartError:
                    await self._shelf.newer_head(name, head)
                    continue
            # Outside the timeout: a swap that has started is always waited for.
            if manifest is head.manifest or await STORE_THREADS.run(self._swap, name, head, manifest, last_start):
                break
        return manifest, outcome

    async def _store_drafts(
        self, name: str, head: Head, plan: Plan, drafts: list[Draft], rules: dict[str, Any]
    ) -> Manifest:
        new = [OpenSegment(Segment(id=new_version(), blocks=draft.counts), draft.index, set()) for draft in drafts]
        totals = revise.totals([*plan.kept, *new])
        revise.check_limits(name, totals["chunk_count"], totals["total_chars"])
        for part, draft in zip(new, drafts, strict=True):
            receipt = Receipt(base=head.version, blocks=len(draft.blocks)).model_dump_json().encode()
            note = partial(self._put, layout.receipts_group(name), part.segment.id, receipt)
            values = [*draft.blocks, await COMPUTE.run(draft.index.encode)]
            groups = layout.part_groups(name, part.segment.id, len(draft.blocks))
            await note()
            await together(self._put(group, "", value) for group, value in zip(groups, values, strict=True))
            await note()  # again, in case a winner has swept the first away while the parts were still arriving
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
            self._settle(name, head, manifest, error)
        return True

    def _settle(self, name: str, head: Head, manifest: Manifest, failure: StoreError) -> None:
        """A swap that got no answer may have landed, or may yet. Returns if it has, and otherwise shuts it out."""
        try:
            self._put_manifest(name, head, head.manifest or _manifest(removed=True))
        except StoreError:
            with contextlib.suppress(StoreError):
                record = self._store.get(layout.MANIFESTS, name)
                if record and layout.decode_manifest(name, record.value).revision == manifest.revision:
                    return
            raise ScoutError(
                "unavailable",
                f"The store failed at the last step ({failure}), so the corpus {name} holds either all of this change "
                "or none of it. Sending it again is safe.",
            ) from None
        raise failure

    async def _sweep(self, name: str) -> None:
        """Deletes merged, removed and abandoned segments. What is left undone falls to the next write."""
        group = layout.receipts_group(name)
        receipts = await STORE_THREADS.run(self._store.list, group)
        head = await self._shelf.head(name)  # after the receipts, so that none is newer than it
        in_use = {segment.id for segment in head.manifest.segments} if head.manifest else set()
        for segment_id in receipts.keys() - in_use:
            receipt = Receipt.model_validate_json(receipts[segment_id].value)
            if receipt.base != head.version:
                groups = layout.part_groups(name, segment_id, receipt.blocks)
                await together(STORE_THREADS.run(self._store.delete, each, "") for each in groups)
                await STORE_THREADS.run(self._store.delete, group, segment_id)

    def _put_manifest(self, name: str, head: Head, manifest: Manifest) -> None:
        self._store.put(layout.MANIFESTS, name, manifest.model_dump_json().encode(), ttl=None, expect=head.version)

    async def _put(self, group: str, name: str, value: bytes) -> None:
        await STORE_THREADS.run(partial(self._store.put, group, name, value, ttl=None))


def _manifest(**fields: Any) -> Manifest:
    return Manifest(revision=new_version(), updated_at=timestamp(), **fields)
