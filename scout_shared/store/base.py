"""The `Store` protocol that caches, breakers, counters and corpora are written against, and its async wrapper."""

import asyncio
import logging
import os
from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

import zstandard

from scout_shared.deadline import Deadline
from scout_shared.threads import Threads

logger = logging.getLogger(__name__)

T = TypeVar("T")

ABSENT = ""  # the version to expect of a value that must not exist yet

_FORMAT = b"\x01"  # a zstd frame with a checksum
_READ_SECONDS = 2.0
_WRITE_SECONDS = 4.0
_MIN_SECONDS = 0.4  # allowed even past the deadline, so that a call's last writes are saved
_SKIP_SECONDS = 5.0  # how long the store is skipped after a timeout
_THREADS = Threads("store", 16)


class StoreError(Exception):
    """The store could not do what was asked. The message says why and holds no stored data."""


class ConflictError(StoreError):
    """A conditional write found another version than it expected."""


class DamagedError(StoreError):
    """A value is there but cannot be read. A write that expects its `version` replaces it."""

    def __init__(self, message: str, version: str) -> None:
        super().__init__(message)
        self.version = version


class Record(NamedTuple):
    value: bytes
    version: str


class Store(Protocol):
    """A value has a `group` and a `name`. Each group is one DynamoDB partition, so only small sets share one.

    Values may be of any size, and a reader sees a write whole or not at all. An expired value is an absent one.
    Every call blocks, and raises StoreError if the store fails.
    """

    @property
    def kind(self) -> str:
        """`sqlite`, `dynamodb`, or `memory` for a fallback that no other process sees."""

    def get(self, group: str, name: str) -> Record | None:
        """Raises DamagedError if the value fails its checksum."""

    def put(self, group: str, name: str, value: bytes, *, ttl: float | None, expect: str | None = None) -> str:
        """Returns the new version. With no `ttl` the value never expires. Raises ConflictError unless the
        stored version is `expect`."""

    def delete(self, group: str, name: str) -> None:
        """Also deletes what unfinished writes of the value left behind. If it fails, calling it again finishes."""

    def add(self, group: str, name: str, amount: int, *, ttl: float) -> int:
        """Atomically adds to a counter, whose `ttl` runs from its first use. `get` shows it in ASCII digits."""

    def list(self, group: str, prefix: str = "") -> dict[str, Record]:
        """In order of name. A damaged value is listed as empty, so that it does not hide the others."""

    def close(self) -> None: ...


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


def new_version() -> str:
    """Random, not sequential, so that a value that is deleted and written again never repeats a version."""
    return os.urandom(8).hex()


def pack(value: bytes) -> bytes:
    return _FORMAT + zstandard.ZstdCompressor(write_checksum=True).compress(value)


def unpack(packed: bytes, version: str) -> Record:
    if not packed.startswith(_FORMAT):
        raise DamagedError("a stored value is damaged, or was written by a newer Scout", version)
    try:
        return Record(zstandard.ZstdDecompressor().decompress(packed[1:]), version)
    except (zstandard.ZstdError, MemoryError):
        raise DamagedError("a stored value is damaged", version) from None


def or_empty(read: Callable[[], T]) -> T | Record:
    """The result of `read`, or an empty value in place of a damaged one."""
    try:
        return read()
    except DamagedError as error:
        return Record(b"", error.version)
