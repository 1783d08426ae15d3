"""The operator's rules for reading, and the fetches that keep to them on every hop."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import cached_property
from typing import TYPE_CHECKING

from scout_shared import urls
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.fetch import Fetcher, HopCheck
from scout_shared.net.messages import Request, Response
from scout_shared.read.domains import refuse_denied, refuse_unlisted
from scout_shared.read.slots import Slots
from scout_shared.settings import Settings
from scout_shared.store.base import TimedStore
from scout_shared.urls import holds_secret

if TYPE_CHECKING:
    from scout_shared.read.robots import Robots


class Policy:
    """A page must pass every rule. A service that helps to read one, such as a site's API, must only not be denied."""

    def __init__(self, settings: Settings, fetcher: Fetcher, store: TimedStore) -> None:
        self.slots = Slots(settings.fetches_per_host)
        self._settings = settings
        self._fetcher = fetcher
        self._store = store

    async def admit(self, url: str, deadline: Deadline) -> None:
        """Raises `refused_url` unless the address guard, the domain lists and robots.txt all let the page be read."""
        self._admit_domain(url)
        if self._settings.robots:
            await self._robots.check(url, deadline, shared=not self._is_private(url))

    async def admit_service(self, url: str) -> None:
        self._fetcher.guard.route(url)
        refuse_denied(url, self._settings)

    def is_confidential(self, url: str) -> bool:
        """Whether an admitted `url` must be kept from third parties and from the store."""
        return self._is_private(url) or holds_secret(url)

    async def fetch_page(self, request: Request, deadline: Deadline, on_hop: Callable[[str], None]) -> Response:
        async def check(url: str) -> None:
            await self.admit(url, deadline)
            on_hop(url)

        return await self._fetch(request, deadline, check)

    async def fetch_service(self, request: Request, deadline: Deadline) -> Response:
        """A service cannot pass its standing on: a redirect elsewhere must be public, and pass both domain lists."""

        async def check(url: str) -> None:
            if urls.origin_of(url) == urls.origin_of(request.url):
                await self.admit_service(url)
                return
            self._admit_domain(url)
            if self._is_private(url) and not self._is_private(request.url):
                raise ScoutError("upstream_error", f"{urls.host_of(request.url)} redirected to a private origin.")

        return await self._fetch(request, deadline, check)

    async def _fetch(self, request: Request, deadline: Deadline, check: HopCheck) -> Response:
        async with AsyncExitStack() as slot:

            async def take_turn(url: str) -> None:
                await slot.aclose()  # first, since the check may itself fetch from this host
                await check(url)
                await slot.enter_async_context(self.slots.hold(urls.host_of(url)))

            return await self._fetcher.fetch(request, deadline, check_hop=take_turn)

    def _admit_domain(self, url: str) -> None:
        self._fetcher.guard.route(url)
        refuse_unlisted(url, self._settings)

    def _is_private(self, url: str) -> bool:
        return self._fetcher.guard.route(url) == "private"

    @cached_property
    def _robots(self) -> "Robots":
        from scout_shared.read.robots import Robots

        return Robots(self._settings.agent, self.fetch_service, self._store)
