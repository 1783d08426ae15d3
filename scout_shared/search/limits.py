"""Limits on provider calls: a rate limit for each, and a daily cap for the paid ones."""

import time

from scout_shared.deadline import Deadline
from scout_shared.search.provider import Rate
from scout_shared.store.base import TimedStore
from scout_shared.store.counters import Count, Counters

UNSHARED_DAILY_CAP = 25  # for each instance, while the store is down


class TokenBucket:
    """A rate limit within this process."""

    def __init__(self, rate: Rate) -> None:
        self._rate = rate
        self._tokens = float(rate.burst)
        self._counted_at = time.monotonic()

    def reserve(self, most_seconds: float) -> float | None:
        """How long to wait for a token, or None, with nothing reserved, if that would be more than `most_seconds`."""
        now = time.monotonic()
        self._tokens = min(self._rate.burst, self._tokens + (now - self._counted_at) * self._rate.per_second)
        self._counted_at = now
        wait = max(0.0, (1 - self._tokens) / self._rate.per_second)
        if wait > most_seconds:
            return None
        self._tokens -= 1
        return wait


class Quotas:
    """A call is counted before it is made, so that instances racing for the last one cannot both have it."""

    def __init__(self, store: TimedStore, daily_cap: int) -> None:
        self._counters = Counters(store, "quota", 86_400)
        self._daily_cap = daily_cap
        self._spent_in: dict[str, int] = {}

    async def take(self, name: str, deadline: Deadline) -> str | None:
        """Takes one call from today's quota, or returns the reason why it cannot."""
        window = self._counters.window
        if self._spent_in.get(name) != window:
            count = await self._counters.add(name, 1, deadline)
            if count.total <= self._cap(count):
                return None
            if not count.shared:
                return f"the store is down, and this instance has used its own cap of {self._cap(count)} calls"
            self._spent_in[name] = window
        return f"its daily cap of {self._daily_cap} calls (SCOUT_DAILY_CAP) is spent until midnight UTC"

    async def left(self, name: str, deadline: Deadline) -> int:
        count = await self._counters.read(name, deadline)
        return max(0, self._cap(count) - count.total)

    def _cap(self, count: Count) -> int:
        return self._daily_cap if count.shared else min(self._daily_cap, UNSHARED_DAILY_CAP)
