"""Fixed-window counters shared by all instances. While the store is down, each instance counts by itself."""

import time
from typing import NamedTuple

from scout_shared.deadline import Deadline
from scout_shared.store.base import StoreError, TimedStore


class Count(NamedTuple):
    total: int
    shared: bool  # False when it counts only what this instance added while the store was down


class Counters:
    """Windows start at multiples of `seconds` since the epoch, so days start at midnight UTC."""

    def __init__(self, store: TimedStore, kind: str, seconds: int) -> None:
        self._store = store
        self._kind = kind
        self._seconds = seconds
        self._unshared: dict[tuple[int, str], int] = {}

    @property
    def window(self) -> int:
        return int(time.time() // self._seconds)

    @property
    def seconds_left(self) -> float:
        return self._seconds - time.time() % self._seconds

    async def add(self, name: str, amount: int, deadline: Deadline) -> Count:
        window = self.window
        try:
            total = await self._store.add(f"{self._kind}/{name}", str(window), amount, deadline, ttl=2 * self._seconds)
            return Count(total, shared=self._store.kind != "memory")
        except StoreError:
            self._unshared = {key: count for key, count in self._unshared.items() if key[0] == window}
            self._unshared[window, name] = self._unshared.get((window, name), 0) + amount
            return Count(self._unshared[window, name], shared=False)

    async def read(self, name: str, deadline: Deadline) -> Count:
        try:
            record = await self._store.get(f"{self._kind}/{name}", str(self.window), deadline)
            return Count(int(record.value) if record else 0, shared=self._store.kind != "memory")
        except StoreError:
            return Count(self._unshared.get((self.window, name), 0), shared=False)
