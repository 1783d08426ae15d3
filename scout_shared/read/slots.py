"""A cap on how much work runs at once for each host."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary


class Slots:
    def __init__(self, each: int) -> None:
        self._each = each
        # Weak, so that a host is forgotten once nobody holds or awaits a slot of it.
        self._hosts: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def hold(self, host: str) -> AsyncIterator[None]:
        async with self._hosts.setdefault(host, asyncio.Semaphore(self._each)):
            yield
