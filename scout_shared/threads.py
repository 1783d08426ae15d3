"""Runs blocking work off the event loop, on daemon threads.

The standard executor joins its threads at exit, so one stuck DNS query or store call would hang the process.

Python runs one thread at a time, and cannot stop one from outside. So computing is cooperative: the functions that all
work on text goes through call `checkpoint`, where abandoned work stops and long jobs take turns.
"""

import asyncio
import atexit
import contextlib
import inspect
import math
import queue
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import cached_property, partial
from typing import Any, TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

SLICE_SECONDS = 0.001  # between a job's checks
LONG_SECONDS = 0.02  # of CPU, after which a job is long
_STALL_SECONDS = 0.25  # a long job that passes no checkpoint for this long holds no other back
_QUIET_SECONDS = 0.005  # without a job that starts or ends, after which no light call seems to be running
_MOST_YIELDED = 4  # seconds that a long job gives to light calls for each of its own, so that it is never starved
_LOCKING_GETTER = cached_property.__get__.__code__ if sys.version_info < (3, 12) else None


class Threads:
    """A bounded pool that grows on demand. Each kind of work has its own, so a stuck one blocks no other."""

    active_at = 0.0  # when a job of any pool last started or ended

    def __init__(self, name: str, most: int, *, native: bool = False) -> None:
        """`native` is for short work in C++. It hardly needs the interpreter, but aborts if Python ends under it."""
        self._native = native
        self._name = name
        self._unstarted = threading.Semaphore(most)
        self._idle = threading.Semaphore(0)
        self._jobs: queue.Queue[tuple[Future[Any], Callable[[], Any]]] = queue.Queue()
        if native:
            atexit.register(self._jobs.join)

    async def run(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Cancelling drops work that has not started, and abandons work that has."""
        future: Future[T] = Future()
        self._note_activity()
        self._jobs.put((future, lambda: function(*arguments)))
        if not self._idle.acquire(blocking=False) and self._unstarted.acquire(blocking=False):
            self._start_thread()
        return await asyncio.wrap_future(future)

    def _note_activity(self) -> None:
        if not self._native:
            Threads.active_at = time.monotonic()

    def _start_thread(self, *, idle: bool = False) -> None:
        if idle:
            self._idle.release()
        threading.Thread(target=self._work, name=f"scout-{self._name}", daemon=True).start()

    def _work(self) -> None:
        while True:
            _run_job(*self._jobs.get())
            self._jobs.task_done()
            self._note_activity()
            if _current.is_replaced:
                return
            self._idle.release()


class AbandonedError(BaseException):
    """Ends a job whose caller has gone. It is no `Exception`, so that no fallback in the job catches it."""


class _Job:
    def __init__(self, pause: Callable[["_Job"], None]) -> None:
        self.pause = pause
        self.is_abandoned = self.is_waiting = False
        self.cpu_at_start = self.checked_at = 0.0
        self.yielded = 0.0  # seconds
        self.rank = (0, time.monotonic())


class _Current(threading.local):
    job: _Job | None = None
    is_replaced = False  # the pool has started another thread, so this one ends with its job


_current = _Current()


class ComputeThreads(Threads):
    """A job that turns out to be long gives its place in the pool away, so that short ones never queue behind it.

    Long jobs run one at a time, since each that competes for the interpreter slows everything else. Those that have
    used the least CPU, to a factor of four, go first, and among them the oldest. Even one costs a light call dozens of
    waits for the interpreter, so from the second rank on they also sleep while there is other work.
    """

    def __init__(self, name: str, most: int) -> None:
        super().__init__(name, most)
        self._running: set[_Job] = set()
        self._long: set[_Job] = set()
        self._turn = threading.Condition()

    async def run(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Cancelling also stops work that has started, at its next checkpoint."""
        job = _Job(self._pause)
        try:
            return await super().run(self._run_as, job, partial(function, *arguments))
        finally:
            job.is_abandoned = True

    def _run_as(self, job: _Job, work: Callable[[], T]) -> T:
        job.cpu_at_start, job.checked_at, _current.job = time.thread_time(), time.monotonic(), job
        self._running.add(job)
        try:
            return work()
        finally:
            self._running.remove(job)
            _current.job = None
            if job in self._long:
                with self._turn:
                    self._long.remove(job)
                    self._turn.notify_all()

    def _pause(self, job: _Job) -> None:
        if (used := time.thread_time() - job.cpu_at_start) < LONG_SECONDS:
            return
        if not _current.is_replaced:
            self._start_thread(idle=True)
            _current.is_replaced = True
        with self._turn:
            self._long.add(job)
            job.rank, job.is_waiting = (int(math.log(used / LONG_SECONDS, 4)), job.rank[1]), True
            if self._next() is not job:
                self._turn.notify_all()
            while self._next() is not job and not job.is_abandoned:
                self._turn.wait(_STALL_SECONDS)
            job.checked_at, job.is_waiting = time.monotonic(), False
        if job.rank[0]:
            self._yield(job, _MOST_YIELDED * used)

    def _yield(self, job: _Job, allowed: float) -> None:
        job.yielded = max(job.yielded, allowed - _STALL_SECONDS)  # little is saved up in quiet times
        while job.yielded < allowed and self._has_light_work() and not job.is_abandoned:
            time.sleep(_QUIET_SECONDS)
            now = time.monotonic()
            job.yielded, job.checked_at = job.yielded + now - job.checked_at, now

    def _has_light_work(self) -> bool:
        now = time.monotonic()
        ages = (now - created_at for level, created_at in [job.rank for job in self._running.copy()] if not level)
        return now - Threads.active_at < _QUIET_SECONDS or any(age < _STALL_SECONDS for age in ages)

    def _next(self) -> _Job:
        stalled_at = time.monotonic() - _STALL_SECONDS
        ready = (job for job in self._long if job.is_waiting or job.checked_at > stalled_at)
        return min(ready, key=lambda job: job.rank)


def checkpoint() -> None:
    """On a compute thread, it may wait for the job's turn or end the job. Never call it with a lock held."""
    job = _current.job
    if job and (now := time.monotonic()) - job.checked_at > SLICE_SECONDS:
        job.checked_at = now
        if not _is_initialising():
            job.pause(job)
            if job.is_abandoned:
                raise AbandonedError


def _is_initialising() -> bool:
    """An import holds a lock that other jobs may need, and so does a `cached_property` before Python 3.12."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "<module>" and frame.f_code is not _LOCKING_GETTER:
        frame = frame.f_back
    return frame is not None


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
COMPUTE = ComputeThreads("compute", 4)
