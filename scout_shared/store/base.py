"""The protocol that caches, breakers, counters, packets and corpora are written against. Its calls block."""

import os
from typing import NamedTuple, Protocol

import zstandard

ABSENT = ""  # the version to expect of a value that must not exist yet

_FORMAT = b"\x01"  # a zstd frame with a checksum


class StoreError(Exception):
    """The store could not do what was asked. The message says why and holds no stored data."""


class ConflictError(StoreError):
    """A conditional write found another version than it expected."""


class Record(NamedTuple):
    value: bytes
    version: str


class Store(Protocol):
    """A value has a `group` and a `name`. Each group is one DynamoDB partition, so only small sets share one.

    Values may be of any size, and a reader sees a write whole or not at all. An expired value is an absent one.
    """

    @property
    def kind(self) -> str:
        """`sqlite`, `dynamodb`, or `memory` for a fallback that no other process sees."""

    def get(self, group: str, name: str) -> Record | None: ...

    def put(self, group: str, name: str, value: bytes, *, ttl: float | None, expect: str | None = None) -> str:
        """Returns the new version. With no `ttl` the value never expires. Raises ConflictError unless the
        stored version is `expect`."""

    def delete(self, group: str, name: str) -> None: ...

    def add(self, group: str, name: str, amount: int, *, ttl: float) -> int:
        """Atomically adds to a counter, whose `ttl` runs from its first use. `get` shows it in ASCII digits."""

    def list(self, group: str, prefix: str = "") -> dict[str, Record]:
        """In order of name."""

    def close(self) -> None: ...


def new_version() -> str:
    """Random, not sequential, so that a value that is deleted and written again never repeats a version."""
    return os.urandom(8).hex()


def pack(value: bytes) -> bytes:
    return _FORMAT + zstandard.ZstdCompressor(write_checksum=True).compress(value)


def unpack(packed: bytes) -> bytes:
    if not packed.startswith(_FORMAT):
        raise StoreError("a stored value is damaged, or was written by a newer Scout")
    try:
        return zstandard.ZstdDecompressor().decompress(packed[1:])
    except (zstandard.ZstdError, MemoryError):
        raise StoreError("a stored value is damaged") from None
