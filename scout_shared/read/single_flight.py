"""Lets simultaneous requests for one page share one read."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import dataclass
from typing import Any

from scout_shared.attempts import Stopwatch
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.read.state import RETRY_TIME_FACTOR, FetchedPage, ReadState, with_attempts
from scout_shared.schemas.read import PageRequest

# Callers that start together should all get the read's own result, although their deadlines differ a little.
_GRACE_SECONDS = 0.5


@dataclass(slots=True)
class _RunningRead:
    task: asyncio.Task[FetchedPage]
    state: ReadState
    waiters: int = 0


class SingleFlight:
    """A read runs on its first caller's deadline, and is cancelled when no caller waits for it."""

    def __init__(self, load: Callable[[ReadState], Coroutine[Any, Any, FetchedPage]]) -> None:
        self._load = load
        self._running: dict[Hashable, _RunningRead] = {}

    async def run(self, url: str, request: PageRequest, deadline: Deadline, *, html_only: bool = False) -> FetchedPage:
        """A caller that joined a read which then ran short of time starts another, if it has much more time."""
        key = url, request.render, request.jina_fallback, request.fresh, frozenset(request.headers.items()), html_only
        while True:
            seconds, watch = deadline.remaining, Stopwatch("wait")
            read = self._running.get(key)
            if read is None or read.task.done():
                state = ReadState(url, request, deadline, html_only=html_only)
                read = self._running[key] = _RunningRead(asyncio.create_task(self._load(state)), state)
            if not await self._wait(key, read, deadline):
                late = ScoutError("timeout", f"The page was not read within {seconds:.1f} s. Try later.")
                raise with_attempts(late, [*read.state.attempts, watch.stop("timeout", "a step was still running")])
            error = read.task.exception()
            if read.state.short_of_time and seconds > RETRY_TIME_FACTOR * read.state.seconds and not deadline.expired:
                continue
            if isinstance(error, ScoutError):
                raise with_attempts(error, read.state.attempts)
            return read.task.result()

    async def _wait(self, key: Hashable, read: _RunningRead, deadline: Deadline) -> bool:
        """Whether the read finished in time."""
        ends_soon_after = read.state.deadline.remaining <= deadline.remaining + _GRACE_SECONDS
        timeout = deadline.remaining + (_GRACE_SECONDS if ends_soon_after else 0)
        read.waiters += 1
        try:
            done, _ = await asyncio.wait([read.task], timeout=timeout)
            return bool(done)
        finally:
            read.waiters -= 1
            if not read.waiters:
                read.task.cancel()
                if self._running.get(key) is read:
                    del self._running[key]
