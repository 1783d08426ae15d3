"""Ends the wait for stragglers once a search has enough hits."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Grace:
    def __init__(self) -> None:
        self._ends_at: float | None = None
        self._waiting: dict[asyncio.Timeout, float] = {}

    def end_within(self, seconds: float) -> None:
        """Can only bring the end nearer."""
        self._ends_at = min(self._ends_at or math.inf, asyncio.get_running_loop().time() + seconds)
        for timeout, fair_until in self._waiting.items():
            if not timeout.expired():
                timeout.reschedule(max(self._ends_at, fair_until))

    @asynccontextmanager
    async def limit(self, fair_seconds: float) -> AsyncIterator[None]:
        """Raises TimeoutError when the grace is over and the block has had its `fair_seconds`."""
        fair_until = asyncio.get_running_loop().time() + fair_seconds
        async with asyncio.timeout_at(self._ends_at and max(self._ends_at, fair_until)) as timeout:
            self._waiting[timeout] = fair_until
            try:
                yield
            finally:
                del self._waiting[timeout]
