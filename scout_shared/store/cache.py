"""Expiring values in the store, behind a small in-memory LRU cache. Any failure is a cache miss."""

import hashlib
import struct
import time
from typing import Generic, NamedTuple, TypeVar

from cachetools import LRUCache
from pydantic import BaseModel

from scout_shared.deadline import Deadline
from scout_shared.store.base import StoreError, TimedStore

Value = TypeVar("Value", bound=BaseModel)

_EXPIRY = struct.Struct("!d")
_ENTRY_OVERHEAD = 1024


class _CacheEntry(NamedTuple, Generic[Value]):
    value: Value
    expires_at: float
    size: int


class Cache(Generic[Value]):
    """One kind of value. Raise `version` when its model changes, and old entries are never looked at again.

    `memory_seconds` caps how long this process trusts its own copy: use 0 for values that other instances change.
    `memory_bytes` counts the values as JSON; as objects they take some three times as much.
    """

    def __init__(
        self,
        store: TimedStore,
        kind: str,
        model: type[Value],
        *,
        version: int = 1,
        memory_seconds: float = 600,
        memory_bytes: int = 2**20,
    ) -> None:
        self._store = store
        self._kind = kind
        self._name = f"v{version}"
        self._model = model
        self._memory_seconds = memory_seconds
        self._memory: LRUCache[str, _CacheEntry[Value]] = LRUCache(memory_bytes, lambda entry: entry.size)

    async def get(self, key: str, deadline: Deadline, *, shared: bool = True) -> Value | None:
        group = self._group(key)
        if (entry := self._memory.get(group)) and entry.expires_at > time.time():
            return entry.value
        if not shared:
            return None
        try:
            record = await self._store.get(group, self._name, deadline)
            if record is None:
                return None
            (expires_at,) = _EXPIRY.unpack_from(record.value)
            value = self._model.model_validate_json(record.value[_EXPIRY.size :])
        except (StoreError, ValueError, struct.error):
            return None
        self._remember(group, value, expires_at, len(record.value))
        return value

    async def put(
        self,
        key: str,
        value: Value,
        deadline: Deadline,
        *,
        ttl: float,
        shared: bool = True,
        stored: Value | None = None,
    ) -> bool:
        """Whether the value reached the store, or `stored` in its place. One not `shared` stays in this process."""
        group, expires_at = self._group(key), time.time() + ttl
        try:
            data = _encoded(value, expires_at)
            self._remember(group, value, expires_at, len(data))
            if shared:
                data = data if stored is None else _encoded(stored, expires_at)
                await self._store.put(group, self._name, data, deadline, ttl=ttl)
        except (StoreError, ValueError):
            return False
        return shared

    def _group(self, key: str) -> str:
        """Hashed, so that no URL or query shows in the table's keys."""
        return f"{self._kind}/{hashlib.sha256(key.encode(errors='surrogatepass')).hexdigest()[:32]}"

    def _remember(self, group: str, value: Value, expires_at: float, size: int) -> None:
        entry = _CacheEntry(value, min(expires_at, time.time() + self._memory_seconds), size + _ENTRY_OVERHEAD)
        self._memory.pop(group, None)
        if entry.size <= self._memory.maxsize:
            self._memory[group] = entry


def _encoded(value: BaseModel, expires_at: float) -> bytes:
    return _EXPIRY.pack(expires_at) + value.model_dump_json(exclude_unset=True).encode()
