"""Chooses the renderer that the settings ask for. Playwright and boto3 are not imported until the first render."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from scout_shared.deadline import Deadline
from scout_shared.net.guard import Guard
from scout_shared.read.browser.locate import installed_chromium
from scout_shared.read.browser.remote import RemoteRenderer
from scout_shared.read.browser.renderer import Rendered, Renderer
from scout_shared.settings import Settings
from scout_shared.threads import COMPUTE

if TYPE_CHECKING:
    from scout_shared.read.browser.pool import Pool


def open_renderer(settings: Settings, guard: Guard) -> Renderer | None:
    """None if there is no browser. One that SCOUT_BROWSER names counts, so that a wrong path is reported."""
    if settings.browser and settings.browser.lower() == "off":
        return None
    if settings.browser_function:
        return RemoteRenderer(settings.browser_function, settings, guard)
    if find_spec("playwright") and (settings.browser or installed_chromium()):
        return LocalRenderer(settings, guard)
    return None


class LocalRenderer:
    """Renders in a Chromium on this machine."""

    def __init__(self, settings: Settings, guard: Guard) -> None:
        self._settings = settings
        self._guard = guard
        self._pool: Pool | None = None

    async def render(self, url: str, deadline: Deadline) -> Rendered:
        if not self._pool:
            await COMPUTE.run(import_module, "playwright.async_api")  # too slow an import for the event loop
        from scout_shared.read.browser.pool import Pool

        self._pool = self._pool or Pool(self._settings)
        return await self._pool.render(self._settings, self._guard, url, deadline)

    async def aclose(self) -> None:
        if self._pool:
            await self._pool.aclose()
