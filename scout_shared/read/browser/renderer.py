"""What the read chain sees of the browser. Importing this costs nothing: Playwright loads at the first render."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Protocol

from scout_shared.deadline import Deadline
from scout_shared.net.guard import Guard
from scout_shared.read.browser.locate import installed_chromium
from scout_shared.settings import Settings


@dataclass(frozen=True, slots=True)
class Payload:
    """A JSON response that the page loaded."""

    url: str  # without query values
    body: str  # as sent, so it may not parse


@dataclass(frozen=True, slots=True)
class Rendered:
    url: str  # after redirects, a script's included
    status: int
    html: str
    payloads: tuple[Payload, ...] = ()
    api_endpoints: tuple[str, ...] = ()  # without query values


class Renderer(Protocol):
    async def render(self, url: str, deadline: Deadline) -> Rendered:
        """The page, whatever its status. Raises ScoutError."""

    async def aclose(self) -> None: ...


def open_renderer(settings: Settings, guard: Guard) -> Renderer | None:
    """None if there is no browser. One that SCOUT_BROWSER names counts, so that a wrong path is reported."""
    if settings.browser and settings.browser.lower() == "off":
        return None
    if settings.browser_function:
        from scout_shared.read.browser.remote import RemoteRenderer

        return RemoteRenderer(settings.browser_function, settings, guard)
    if find_spec("playwright") and (settings.browser or installed_chromium()):
        from scout_shared.read.browser.local import LocalRenderer

        return LocalRenderer(settings, guard)
    return None
