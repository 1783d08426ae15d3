"""One warm browser with a few pages at a time, replaced when it fails and closed when nobody needs it."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from playwright.async_api import BrowserContext

from scout_shared.errors import ScoutError
from scout_shared.read.browser.chromium import Chromium
from scout_shared.settings import Settings

MAX_PAGES = 4
IDLE_SECONDS = 300.0
# A browser that takes longer than this to close a page and answer is taken for hung.
HUNG_SECONDS = 5.0

_log = logging.getLogger(__name__)


class Pool:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._slots = asyncio.Semaphore(MAX_PAGES)
        self._users = 0
        # A task, so that a call which runs out of time leaves the start to finish for the next one.
        self._starting: asyncio.Task[Chromium | ScoutError] | None = None
        self._chores: set[asyncio.Task[None]] = set()
        self._idle_timer: asyncio.TimerHandle | None = None

    @asynccontextmanager
    async def context(self, proxy: str, user_agent: str) -> AsyncIterator[BrowserContext]:
        """A context that shares nothing with any other. It is closed in the background, off the caller's clock."""
        self._users += 1
        self._stop_idle_timer()
        try:
            async with self._slots:
                chromium = await self._chromium()
                opening = asyncio.create_task(chromium.new_context(proxy, user_agent))
                try:
                    yield await asyncio.shield(opening)
                finally:
                    self._in_background(_close_context(chromium, opening))
        finally:
            self._users -= 1
            if not self._users:
                self._idle_timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._retire)

    async def finish_chores(self) -> None:
        if self._chores:
            await asyncio.wait(self._chores)

    async def aclose(self) -> None:
        self._stop_idle_timer()
        self._retire()
        await self.finish_chores()

    async def _chromium(self) -> Chromium:
        await self.finish_chores()  # one of them may be about to find the browser hung
        if self._starting and self._starting.done():
            last = self._starting.result()
            if isinstance(last, ScoutError) or not last.is_running:
                self._retire()
        self._starting = self._starting or asyncio.create_task(_start(self._settings))
        started = await asyncio.shield(self._starting)
        if isinstance(started, ScoutError):
            raise started
        return started

    def _retire(self) -> None:
        if self._starting:
            self._in_background(_stop(self._starting))
            self._starting = None

    def _stop_idle_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()

    def _in_background(self, chore: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(chore)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)


async def _start(settings: Settings) -> Chromium | ScoutError:
    chromium = Chromium(settings)
    try:
        await chromium.start()
    except ScoutError as error:
        return error
    return chromium


async def _stop(starting: asyncio.Task[Chromium | ScoutError]) -> None:
    if isinstance(chromium := await starting, Chromium):
        await chromium.stop()


async def _close_context(chromium: Chromium, opening: asyncio.Task[BrowserContext]) -> None:
    try:
        async with asyncio.timeout(HUNG_SECONDS):
            await (await opening).close()
            await chromium.ping()
    except Exception as error:
        if chromium.is_running:
            _log.warning("The browser stopped answering (%r), and will be replaced.", error)
        await chromium.stop()
