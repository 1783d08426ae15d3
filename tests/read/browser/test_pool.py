"""The pool's bookkeeping, with a stand-in for the browser."""

import asyncio
from unittest.mock import AsyncMock, create_autospec

from scout_shared.settings import Settings


async def test_pages_share_one_browser_that_closes_when_idle(chromium, monkeypatch):
    from scout_shared.read.browser import pool

    browsers, stopped = [], asyncio.Event()

    async def start(settings):
        browsers.append(create_autospec(pool.Chromium, instance=True))
        browsers[-1].new_context.return_value = AsyncMock()
        browsers[-1].stop.side_effect = stopped.set
        return browsers[-1]

    monkeypatch.setattr(pool, "_start", start)
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0.01)
    pages, open_pages, most = pool.Pool(Settings()), set(), []

    async def use(number):
        async with pages.context("http://proxy.invalid", "Tester/1"):
            open_pages.add(number)
            most.append(len(open_pages))
            await asyncio.sleep(0.02)
            open_pages.remove(number)

    await asyncio.gather(*map(use, range(pool.MAX_PAGES + 2)))
    assert (len(browsers), max(most)) == (1, pool.MAX_PAGES)
    await asyncio.wait_for(stopped.wait(), 20)
