"""Runs blocking work off the event loop, on daemon threads.

The standard executor joins its threads at exit, so one stuck DNS query or store call would hang the process.
"""

import asyncio
import atexit
import contextlib
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class Threads:
    """A bounded pool that grows on demand. Each kind of work has its own, so a stuck one blocks no other."""

    def __init__(self, name: str, most: int, *, wait_at_exit: bool = False) -> None:
        """`wait_at_exit` is for short work in C++, which aborts the process if Python ends under it."""
        self._name = name
        self._unstarted = threading.Semaphore(most)
        self._idle = threading.Semaphore(0)
        self._jobs: queue.Queue[tuple[Future[Any], Callable[[], Any]]] = queue.Queue()
        if wait_at_exit:
            atexit.register(self._jobs.join)

    async def run(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Cancelling drops work that has not started, and abandons work that has."""
        future: Future[T] = Future()
        self._jobs.put((future, lambda: function(*arguments)))
        if not self._idle.acquire(blocking=False) and self._unstarted.acquire(blocking=False):
            threading.Thread(target=self._work, name=f"scout-{self._name}", daemon=True).start()
        return await asyncio.wrap_future(future)

    def _work(self) -> None:
        while True:
            _run_job(*self._jobs.get())
            self._jobs.task_done()
            self._idle.release()


def _run_job(future: Future[T], job: Callable[[], T]) -> None:
    if not future.set_running_or_notify_cancel():
        return
    # The event loop may have closed while the job ran.
    with contextlib.suppress(RuntimeError):
        try:
            result = job()
        except BaseException as error:
            future.set_exception(error)
        else:
            future.set_result(result)


# Python runs one thread at a time, so more of these would add memory and no speed.
COMPUTE = Threads("compute", 4)
