"""A limit on each key's calls a minute, shared by all instances."""

import math
from collections import Counter

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.store.base import TimedStore
from scout_shared.store.counters import Counters

# Above this limit an instance reports its calls in batches, so a counter never takes over 100 writes a second.
_MOST_WRITES_A_MINUTE = 6000


class RateLimit:
    def __init__(self, store: TimedStore, per_minute: int) -> None:
        self._counters = Counters(store, "rate", 60)
        self._limit = per_minute
        self._batch = math.ceil(per_minute / _MOST_WRITES_A_MINUTE)
        self._window = 0
        self._unreported: Counter[str] = Counter()
        self._spent: set[str] = set()  # refused from memory, so that a flood costs no writes

    async def spend(self, caller: str, deadline: Deadline) -> None:
        """Counts one call, or raises `rate_limited`."""
        if not self._limit:
            return
        if self._window != self._counters.window:
            self._window, self._unreported, self._spent = self._counters.window, Counter(), set()
        if caller in self._spent or await self._is_over(caller, deadline):
            wait = math.ceil(self._counters.seconds_left)
            message = f"This key has made its {self._limit} calls for the minute. Try again in {wait} s."
            raise ScoutError("rate_limited", message, retry_after=wait)

    async def _is_over(self, caller: str, deadline: Deadline) -> bool:
        self._unreported[caller] += 1
        if self._unreported[caller] < self._batch:
            return False
        spent = self._spent  # the window may turn while the store answers
        count = await self._counters.add(caller, self._unreported.pop(caller), deadline)
        if count.total >= self._limit:
            spent.add(caller)
        return count.total > self._limit
