"""The Store for async code that would rather do without it than wait for it."""

import asyncio
import logging
from collections.abc import Callable
from typing import TypeVar

from scout_shared.deadline import Deadline
from scout_shared.store.base import ConflictError, Record, Store, StoreError
from scout_shared.threads import Threads

logger = logging.getLogger(__name__)

T = TypeVar("T")

_READ_SECONDS = 2.0
_WRITE_SECONDS = 4.0
_MIN_SECONDS = 0.4  # allowed even past the deadline, so that a call's last writes are saved
_SKIP_SECONDS = 5.0  # how long the store is skipped after a timeout
_THREADS = Threads("store", 16)


class TimedStore:
    """`Store` for async callers that can do without it. A timeout raises StoreError, as do calls just after one."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._skip_until = Deadline(0)

    @property
    def kind(self) -> str:
        return self._store.kind

    async def get(self, group: str, name: str, deadline: Deadline) -> Record | None:
        return await self._call(lambda: self._store.get(group, name), _READ_SECONDS, deadline)

    async def list(self, group: str, deadline: Deadline) -> dict[str, Record]:
        return await self._call(lambda: self._store.list(group), _READ_SECONDS, deadline)

    async def put(
        self, group: str, name: str, value: bytes, deadline: Deadline, *, ttl: float, expect: str | None = None
    ) -> str:
        return await self._call(
            lambda: self._store.put(group, name, value, ttl=ttl, expect=expect), _WRITE_SECONDS, deadline
        )

    async def add(self, group: str, name: str, amount: int, deadline: Deadline, *, ttl: float) -> int:
        return await self._call(lambda: self._store.add(group, name, amount, ttl=ttl), _READ_SECONDS, deadline)

    async def _call(self, work: Callable[[], T], seconds: float, deadline: Deadline) -> T:
        if not self._skip_until.expired:
            raise StoreError("the store timed out a moment ago")
        try:
            async with asyncio.timeout(max(_MIN_SECONDS, min(seconds, deadline.remaining / 3))):
                return await _THREADS.run(work)
        except TimeoutError:
            self._skip_until = Deadline.after(_SKIP_SECONDS)
            logger.warning("The store timed out; going on without it")
            raise StoreError("the store timed out") from None
        except StoreError as error:
            if not isinstance(error, ConflictError):
                logger.warning("The store failed; going on without it: %s", error)
            raise
