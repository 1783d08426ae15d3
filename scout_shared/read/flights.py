"""Lets simultaneous reads of one page share one piece of work."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from scout_shared.attempts import Stopwatch
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.read.page import MUCH_LONGER
from scout_shared.read.trail import Log, with_attempts

T = TypeVar("T")

# Callers who start together should all hear how the work ended, although their clocks differ by a moment.
_GRACE_SECONDS = 0.5


@dataclass(slots=True)
class _Flight(Generic[T]):
    task: asyncio.Task[T]
    log: Log
    waiting: int = 0


class Flights(Generic[T]):
    """The work runs on its first caller's deadline, and for as long as anybody waits for it."""

    def __init__(self) -> None:
        self._flights: dict[Hashable, _Flight[T]] = {}

    async def share(self, key: Hashable, work: Callable[[Log], Coroutine[Any, Any, T]], deadline: Deadline) -> T:
        """A caller who joined work that then ran short of time starts it again, if it has much more."""
        while True:
            seconds, watch = deadline.remaining, Stopwatch("wait")
            flight = self._flights.get(key)
            if flight is None or flight.task.done():
                log = Log(deadline, seconds)
                flight = self._flights[key] = _Flight(asyncio.create_task(work(log)), log)
            if not await self._wait(key, flight, deadline):
                late = ScoutError("timeout", f"The page was not read within {seconds:.1f} s. Try later.")
                raise with_attempts(late, [*flight.log.attempts, watch.stop("timeout", "a step was still running")])
            error = flight.task.exception()
            if flight.log.hurried and seconds > MUCH_LONGER * flight.log.seconds and not deadline.expired:
                continue
            if isinstance(error, ScoutError):
                raise with_attempts(error, flight.log.attempts)
            return flight.task.result()

    async def _wait(self, key: Hashable, flight: _Flight[T], deadline: Deadline) -> bool:
        ends_soon_after = flight.log.deadline.remaining <= deadline.remaining + _GRACE_SECONDS
        patience = deadline.remaining + (_GRACE_SECONDS if ends_soon_after else 0)
        flight.waiting += 1
        try:
            done, _ = await asyncio.wait([flight.task], timeout=patience)
            return bool(done)
        finally:
            flight.waiting -= 1
            if not flight.waiting:
                flight.task.cancel()
                if self._flights.get(key) is flight:
                    del self._flights[key]
