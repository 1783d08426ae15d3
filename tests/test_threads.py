import asyncio
import threading
import time
from functools import cached_property

import pytest

from scout_shared import threads
from scout_shared.evidence.checker import ParsedEvidence
from scout_shared.schemas.research import Passage
from scout_shared.text.sentences import sentence_spans
from scout_shared.text.words import terms
from scout_shared.threads import ComputeThreads, checkpoint

TEXT = "The pilots took soundings at the pier. " * 50
PASSAGE = Passage(id="E1", text=TEXT, url=None, title="", section=None, offset=0, content_hash="")


class Endless:
    """Work that goes on until it is stopped."""

    def __init__(self, step=checkpoint):
        self.step, self.rounds, self.started, self.ended = step, 0, threading.Event(), threading.Event()

    def __call__(self):
        give_up_at = time.monotonic() + 60
        self.started.set()
        while time.monotonic() < give_up_at:
            try:
                self.step()
            except BaseException:
                self.ended.set()
                raise
            self.rounds += 1


async def stop(tasks, jobs):
    for task in tasks:
        task.cancel()
    assert all([await asyncio.to_thread(job.ended.wait, 20) for job in jobs])


def burn(seconds):
    ends_at = time.thread_time() + seconds
    while time.thread_time() < ends_at:
        checkpoint()
    return "done"


async def test_shorter_jobs_pass_more_long_ones_than_the_pool_has_threads():
    pool, jobs = ComputeThreads("test", 2), [Endless() for _ in range(4)]
    tasks = [asyncio.create_task(pool.run(job)) for job in jobs]
    await asyncio.sleep(0)
    async with asyncio.timeout(30):
        assert await pool.run(burn, 0) == "done"
        assert await pool.run(burn, 3 * threads.LONG_SECONDS) == "done"
    await stop(tasks, jobs)


async def test_long_jobs_run_one_at_a_time(monkeypatch):
    monkeypatch.setattr(threads, "_STALL_SECONDS", 30)
    monkeypatch.setattr(threads, "SLICE_SECONDS", 0)
    pool, running, overlaps = ComputeThreads("test", 4), set(), []

    def work():
        burn(1.5 * threads.LONG_SECONDS)
        checkpoint()
        running.add(threading.current_thread())
        time.sleep(0.05)
        overlaps.append(len(running) - 1)
        running.remove(threading.current_thread())

    first = asyncio.create_task(pool.run(work))
    while not (running or overlaps):  # noqa: ASYNC110
        await asyncio.sleep(0.005)
    await asyncio.gather(first, pool.run(work))
    assert overlaps == [0, 0]


@pytest.mark.parametrize("is_busy", [False, True])
async def test_a_long_job_sleeps_for_other_work_but_still_ends(monkeypatch, is_busy):
    naps, sleep = [], time.sleep
    monkeypatch.setattr(threads, "_QUIET_SECONDS", 600 if is_busy else 0)
    monkeypatch.setattr(time, "sleep", lambda seconds: (naps.append(seconds), sleep(0.01)))
    assert await ComputeThreads("test", 1).run(burn, 6 * threads.LONG_SECONDS) == "done"
    assert (threads._QUIET_SECONDS in naps) == is_busy


@pytest.mark.parametrize("step", [lambda: terms(TEXT), lambda: sentence_spans(TEXT), lambda: ParsedEvidence([PASSAGE])])
async def test_work_on_text_stops_when_its_caller_goes(step):
    job = Endless(step)
    task = asyncio.create_task(ComputeThreads("test", 1).run(job))
    await asyncio.to_thread(job.started.wait, 20)
    await stop([task], [job])


@pytest.mark.skipif(threads._LOCKING_GETTER is None, reason="cached_property has no lock")
async def test_a_job_is_never_paused_with_a_property_lock_held(monkeypatch):
    class Page:
        @cached_property
        def index(self):
            return burn(2 * threads.LONG_SECONDS)

    monkeypatch.setattr(ComputeThreads, "_pause", lambda *_: pytest.fail("paused"))
    assert await ComputeThreads("test", 1).run(lambda: Page().index) == "done"
