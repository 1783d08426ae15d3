"""Runs extraction off the event loop: small inputs on a thread, risky ones in a child process that can be killed."""

import asyncio
import contextlib
import math
import mmap
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any, Protocol, TypeVar, cast

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.extraction.candidates import Extraction, Part, Scan
from scout_shared.extraction.extract import MAX_IN_PROCESS_BYTES, extract_candidates, extract_if_safe
from scout_shared.extraction.ocr import scans
from scout_shared.extraction.ocr.languages import LanguageData, usable_data
from scout_shared.extraction.ocr.pages import RecognisedPage
from scout_shared.threads import COMPUTE, Threads

MAX_CHILDREN = 2  # for small inputs, and as many for large ones
MAX_MEMORY_BYTES = 1_500_000_000  # for each child
MAX_IDLE_BYTES = 160_000_000  # a child keeps what a large file made it allocate, so past this it is replaced
_PARENT_MEGABYTES = 224
_NICENESS = 10

# A thread cannot be killed. If this many are stuck on inputs that looked safe, later inputs go to a child process,
# and the rest of the thread pool stays free.
_MAX_THREADS = 2
_THREAD_WAIT_SECONDS = 3.0
_INPUTS_BEFORE_CHILDREN = 100  # fewer take less time than starting the children
_LARGE_BYTES = 500_000  # larger inputs have a thread and children of their own, so small ones never wait for them

# A killed child's thread takes a moment to notice, and several engines may share one process.
_PIPES = Threads("extract", 8 * MAX_CHILDREN)

# What an interpreter needs in order to start. API keys and cloud credentials are not passed on.
_INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "SYSTEMROOT")
# Lambda's runtime adds the layer to sys.path by itself, so the child is told the parent's.
_PROGRAM = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from scout_shared.extraction.sandbox.child import serve; serve(int(sys.argv[1]))"
)
_REPLY_TYPES = {
    "scout_shared.document": ("Document", "Heading", "Link", "Notice"),
    "scout_shared.errors": ("ScoutError",),
    "scout_shared.extraction.candidates": ("Extraction", "Scan"),
    "scout_shared.extraction.ocr.pages": ("RecognisedLine", "RecognisedPage"),
}


Result = TypeVar("Result")


class RecognisedPages(Protocol):
    """Keeps what OCR made of a file's pages, so that the next call can go on from there."""

    async def load(self) -> dict[int, RecognisedPage]: ...

    async def save(self, pages: dict[int, RecognisedPage]) -> None: ...


class Extractor:
    """OCR has a child of its own, so that no other file waits behind a scan."""

    def __init__(self, ocr_languages: Sequence[str] = (), *, in_bulk: bool = False) -> None:
        """`in_bulk` parses all but the first inputs in children, which use other cores and spare the event loop."""
        self._left_for_threads = _INPUTS_BEFORE_CHILDREN if in_bulk else math.inf
        self._ocr_languages = ocr_languages
        self._threads = asyncio.Semaphore(_MAX_THREADS)
        self._large_thread = asyncio.Semaphore()
        self._small_parsers = _Children(MAX_CHILDREN)
        self._large_parsers = _Children(MAX_CHILDREN, low_priority=True)
        self._recogniser = _Children(1, max_idle_bytes=MAX_MEMORY_BYTES)  # it is needed again for the next page
        self._ocr_turn = asyncio.Lock()

    async def extract(
        self, data: bytes, url: str, content_type: str | None, deadline: Deadline, part: Part | None = None
    ) -> Extraction:
        """Raises `timeout` at the deadline, and `too_large` or `unsupported_content` when the input kills a child."""
        seconds = deadline.remaining
        async with _within(deadline):
            found = await self._on_thread(data, url, content_type, part)
            job = partial(extract_candidates, part=part)
            found = found or await self._parsers(data).run(job, (data, url, content_type), deadline)
        scan = found.scan and replace(found.scan, data=data, seconds=seconds - deadline.remaining)
        return replace(found, scan=scan)

    async def read_scan(self, found: Extraction, deadline: Deadline, kept: RecognisedPages | None = None) -> Extraction:
        """`found`, with the text of as many scanned pages as the deadline allows. `scan` stays set if more are left."""
        if not (scan := found.scan):
            return found
        try:
            languages = usable_data(self._ocr_languages)
            pages = await kept.load() if kept else {}
            await self._recognise(scan, languages, pages, scans.recognition_deadline(scan, deadline))
        except ScoutError as error:
            return scans.without_ocr(found, error)
        if kept:
            await kept.save(pages)
        try:
            async with _within(deadline):
                return await self._parsers(scan.data).run(scans.read_recognised, (scan.data, pages), deadline)
        except ScoutError as error:
            return found if found.candidates else Extraction(refusal=error)

    async def aclose(self) -> None:
        await asyncio.gather(self._small_parsers.aclose(), self._large_parsers.aclose(), self._recogniser.aclose())

    def _parsers(self, data: bytes) -> "_Children":
        return self._large_parsers if len(data) > _LARGE_BYTES else self._small_parsers

    async def _recognise(
        self, scan: Scan, languages: LanguageData, pages: dict[int, RecognisedPage], deadline: Deadline
    ) -> None:
        """Adds to `pages`. Scans take turns page by page, and a page's own time starts with its turn."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(deadline.remaining):
                for number in scans.pages_to_recognise(scan, pages):
                    async with self._ocr_turn:
                        pages[number] = await self._recognise_page(scan.data, number, languages)
        if _memory_limit() < MAX_MEMORY_BYTES:  # the next call's parser may need all that the function has
            await self._recogniser.close_idle()

    async def _recognise_page(self, data: bytes, number: int, languages: LanguageData) -> RecognisedPage:
        deadline = Deadline.after(scans.PAGE_SECONDS)
        try:
            async with _within(deadline):
                return await self._recogniser.run(scans.recognise_page, (data, number, languages), deadline)
        except ScoutError as error:
            return scans.failed_page(error)

    async def _on_thread(self, data: bytes, url: str, content_type: str | None, part: Part | None) -> Extraction | None:
        self._left_for_threads -= 1
        if len(data) > MAX_IN_PROCESS_BYTES or self._left_for_threads < 0:
            return None
        threads = self._large_thread if len(data) > _LARGE_BYTES else self._threads
        try:
            async with asyncio.timeout(_THREAD_WAIT_SECONDS):
                await threads.acquire()
        except TimeoutError:
            return None
        job = asyncio.ensure_future(COMPUTE.run(extract_if_safe, data, url, content_type, part))
        job.add_done_callback(lambda _: threads.release())
        return await asyncio.shield(job)


@contextlib.asynccontextmanager
async def _within(deadline: Deadline) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(deadline.remaining):
            yield
    except TimeoutError:
        message = "The file arrived, but reading it took too long. Try again, or look for a smaller copy."
        raise ScoutError("timeout", message) from None


class _Children:
    """Child processes start on first use and are reused. One that times out, is cancelled or dies is replaced."""

    def __init__(self, most: int, *, low_priority: bool = False, max_idle_bytes: int = MAX_IDLE_BYTES) -> None:
        self._low_priority = low_priority
        self._max_idle_bytes = max_idle_bytes
        self._slots = asyncio.Semaphore(most)
        self._idle: list[ChildProcess] = []
        self._busy: set[ChildProcess] = set()

    async def run(self, job: Callable[..., Result], arguments: tuple[object, ...], deadline: Deadline) -> Result:
        """Calls `job(*arguments, seconds_left)` in a child."""
        async with self._slots:
            child = self._idle.pop() if self._idle else ChildProcess(low_priority=self._low_priority)
            self._busy.add(child)
            try:
                reply = await _PIPES.run(child.run, job, arguments, deadline)
            except BaseException:
                child.kill()
                raise
            finally:
                self._busy.discard(child)
            if child.resident_bytes() <= self._max_idle_bytes:
                self._idle.append(child)
            else:
                await _PIPES.run(child.close)
        if isinstance(reply, ScoutError):
            raise reply
        return cast("Result", reply)

    async def close_idle(self) -> None:
        idle, self._idle = self._idle, []
        for child in idle:
            child.kill()
        for child in idle:
            await _PIPES.run(child.close)

    async def aclose(self) -> None:
        for child in self._busy:
            child.kill()
        await self.close_idle()


class _ReplyUnpickler(pickle.Unpickler):
    """The child parses hostile files, so its reply may name only the classes that a job returns."""

    def find_class(self, module: str, name: str) -> Any:
        if name not in _REPLY_TYPES.get(module, ()):
            raise pickle.UnpicklingError(f"{module}.{name} is not allowed in a reply")
        return super().find_class(module, name)


class ChildProcess:
    """The parent's handle on one child process. Calls block, one at a time. Any thread may `kill` it for good."""

    def __init__(self, *, low_priority: bool = False) -> None:
        self._low_priority = low_priority
        self._process: subprocess.Popen[bytes] | None = None
        self._killed = False
        self._lock = threading.Lock()

    def run(self, job: Callable[..., object], arguments: tuple[object, ...], deadline: Deadline) -> object:
        process = self._running()
        requests, replies = cast("IO[bytes]", process.stdin), cast("IO[bytes]", process.stdout)
        try:
            pickle.dump((job, arguments), requests)
            requests.flush()
            # The time left is sent once the child is up and has the file, so that starting it is not counted twice.
            _ReplyUnpickler(replies).load()
            pickle.dump(deadline.remaining, requests)
            requests.flush()
            return _ReplyUnpickler(replies).load()
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            raise ScoutError(
                "unsupported_content",
                "The parser crashed or ran out of memory on this file, which is damaged or too complex. "
                "Look for another copy.",
            ) from None

    def resident_bytes(self) -> int:
        """0 where the system does not say."""
        try:
            pages = Path(f"/proc/{self._process.pid}/statm").read_text().split()[1] if self._process else 0
        except OSError:
            return 0
        return int(pages) * mmap.PAGESIZE

    def kill(self) -> None:
        with self._lock:
            self._killed = True
            if self._process:
                self._process.kill()

    def close(self) -> None:
        """Ends the process, waits for it and frees its pipes."""
        if self._process:
            self._process.kill()
            with contextlib.suppress(OSError), self._process:
                pass

    def _running(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._killed:
                raise ScoutError("unavailable", "Scout is shutting down. Try again.")
            if self._process is None or self._process.poll() is not None:
                self.close()
                self._process = _start()
                if self._low_priority:
                    _lower_priority(self._process.pid)
            return self._process


def _lower_priority(pid: int) -> None:
    """When the cores are all busy, light calls get them first."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, pid, os.getpriority(os.PRIO_PROCESS, pid) + _NICENESS)


def _memory_limit() -> int:
    """Lambda ends the whole instance when its memory runs out, so the child must reach its own limit first."""
    if not (megabytes := os.environ.get("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "")).isdecimal():
        return MAX_MEMORY_BYTES
    return min(MAX_MEMORY_BYTES, max(int(megabytes) - _PARENT_MEGABYTES, int(megabytes) // 2) * 2**20)


def _start() -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, str(_memory_limit()), *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={name: os.environ[name] for name in _INHERITED if name in os.environ},
        )
    except OSError as error:
        raise ScoutError("unavailable", f"The parser's process could not start ({error}). Try again.") from error
