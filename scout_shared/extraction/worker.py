"""Examines replies off the event loop: ordinary ones on a thread, the rest in a child process that can be killed."""

import asyncio
from typing import TYPE_CHECKING

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.extraction.examine import Examination, examine_if_ordinary
from scout_shared.threads import COMPUTE, Threads

if TYPE_CHECKING:
    from scout_shared.extraction.process import Child

MAX_CHILDREN = 2

# A thread cannot be killed. Should pages that pass for ordinary hold this many, later ones go to a child instead,
# and the rest of the pool stays free.
_MAX_THREADS = 2
_THREAD_WAIT_SECONDS = 3.0

# A killed child's thread takes a moment to notice, and several engines may share one process.
_PIPES = Threads("examine", 8 * MAX_CHILDREN)


class Examiner:
    """Children start on first need and stay warm. One that is late, abandoned or dead is replaced on the next call."""

    def __init__(self) -> None:
        self._threads = asyncio.Semaphore(_MAX_THREADS)
        self._turns = asyncio.Semaphore(MAX_CHILDREN)
        self._idle: list[Child] = []
        self._busy: set[Child] = set()

    async def examine(self, data: bytes, url: str, content_type: str | None, deadline: Deadline) -> Examination:
        """Raises `timeout` at the deadline, and `too_large` or `unsupported_content` when the input kills a child."""
        try:
            async with asyncio.timeout(deadline.remaining):
                found = await self._on_thread(data, url, content_type)
                return found or await self._in_child(data, url, content_type, deadline)
        except TimeoutError:
            raise ScoutError(
                "timeout", "The file arrived, but reading it took too long. Try again, or look for a smaller copy."
            ) from None

    async def aclose(self) -> None:
        idle, self._idle = self._idle, []
        for child in (*idle, *self._busy):
            child.kill()
        for child in idle:
            await _PIPES.run(child.close)

    async def _on_thread(self, data: bytes, url: str, content_type: str | None) -> Examination | None:
        try:
            async with asyncio.timeout(_THREAD_WAIT_SECONDS):
                await self._threads.acquire()
        except TimeoutError:
            return None
        job = asyncio.ensure_future(COMPUTE.run(examine_if_ordinary, data, url, content_type))
        job.add_done_callback(lambda _: self._threads.release())
        return await asyncio.shield(job)

    async def _in_child(self, data: bytes, url: str, content_type: str | None, deadline: Deadline) -> Examination:
        async with self._turns:
            child = self._take()
            self._busy.add(child)
            try:
                found = await _PIPES.run(child.examine, data, url, content_type, deadline)
            except BaseException:
                child.kill()
                raise
            finally:
                self._busy.discard(child)
            self._idle.append(child)
            return found

    def _take(self) -> "Child":
        from scout_shared.extraction.process import Child

        return self._idle.pop() if self._idle else Child()
