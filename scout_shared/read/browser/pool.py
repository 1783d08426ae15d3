"""One warm browser with a few pages at a time, replaced when it fails and closed when nobody needs it."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from playwright.async_api import BrowserContext

from scout_shared import urls
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.guard import Guard
from scout_shared.net.proxy import GuardedProxy
from scout_shared.read.browser.chromium import Chromium
from scout_shared.read.browser.renderer import Rendered, crash_error, timeout_error
from scout_shared.read.browser.tab import Tab
from scout_shared.read.policy import refuse_denied, refuse_unlisted
from scout_shared.settings import Settings

MAX_PAGES = 4
IDLE_SECONDS = 300.0
# A browser that takes longer than this to close a page and answer counts as hung.
HUNG_SECONDS = 5.0

_log = logging.getLogger(__name__)


class Pool:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._slots = asyncio.Semaphore(MAX_PAGES)
        self._users = 0
        # A task, so that a call which runs out of time leaves the start to finish for the next one.
        self._starting: asyncio.Task[Chromium | ScoutError] | None = None
        self._cleanups: set[asyncio.Task[None]] = set()
        self._idle_timer: asyncio.TimerHandle | None = None

    async def render(self, settings: Settings, guard: Guard, url: str, deadline: Deadline) -> Rendered:
        """Renders `url` with a proxy, a context and a tab of its own. `settings` are the caller's."""

        def check_page(target: str) -> None:
            guard.route(target)
            refuse_unlisted(target, settings)

        check_page(url)
        allowed = deadline.remaining
        try:
            async with (
                asyncio.timeout(allowed),
                GuardedProxy(settings, guard, partial(refuse_denied, settings=settings)) as proxy,
                self.context(proxy.url, settings.agent) as context,
            ):
                page = await context.new_page()
                return await Tab(page, await context.new_cdp_session(page), proxy, check_page).render(url, deadline)
        except TimeoutError:
            raise timeout_error(url, allowed) from None
        except ScoutError:
            raise
        except Exception as error:  # Playwright reports the loss of its driver as a bare Exception
            _log.warning("The browser failed on %s: %s", urls.host_of(url), str(error).partition("\n")[0])
            raise crash_error(url) from None

    @asynccontextmanager
    async def context(self, proxy: str, user_agent: str) -> AsyncIterator[BrowserContext]:
        """A context that shares nothing with any other. It is closed in the background, after the caller is done."""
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
                self._idle_timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._shut_down)

    async def finish_cleanup(self) -> None:
        if self._cleanups:
            await asyncio.wait(self._cleanups)

    async def aclose(self) -> None:
        self._stop_idle_timer()
        self._shut_down()
        await self.finish_cleanup()

    async def _chromium(self) -> Chromium:
        await self.finish_cleanup()  # closing a context may show that the browser is hung
        if self._starting and self._starting.done():
            last = self._starting.result()
            if isinstance(last, ScoutError) or not last.is_running:
                self._shut_down()
        self._starting = self._starting or asyncio.create_task(_start(self._settings))
        started = await asyncio.shield(self._starting)
        if isinstance(started, ScoutError):
            raise started
        return started

    def _shut_down(self) -> None:
        if self._starting:
            self._in_background(_stop(self._starting))
            self._starting = None

    def _stop_idle_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()

    def _in_background(self, cleanup: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(cleanup)
        self._cleanups.add(task)
        task.add_done_callback(self._cleanups.discard)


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
