"""Renders in a Chromium on this machine."""

from importlib import import_module
from typing import TYPE_CHECKING

from scout_shared.deadline import Deadline
from scout_shared.net.guard import Guard
from scout_shared.read.browser.renderer import Rendered
from scout_shared.settings import Settings
from scout_shared.threads import COMPUTE

if TYPE_CHECKING:
    from scout_shared.read.browser.pool import Pool


class LocalRenderer:
    def __init__(self, settings: Settings, guard: Guard) -> None:
        self._settings = settings
        self._guard = guard
        self._pool: Pool | None = None

    async def render(self, url: str, deadline: Deadline) -> Rendered:
        if not self._pool:
            await COMPUTE.run(import_module, "playwright.async_api")  # too slow an import for the event loop
        from scout_shared.read.browser.pool import Pool
        from scout_shared.read.browser.visit import visit

        self._pool = self._pool or Pool(self._settings)
        return await visit(self._pool, self._settings, self._guard, url, deadline)

    async def aclose(self) -> None:
        if self._pool:
            await self._pool.aclose()
