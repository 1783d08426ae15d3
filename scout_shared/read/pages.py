"""Gets a page: past the policy, from the cache if that will do, and otherwise through the chain."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import cached_property
from typing import TYPE_CHECKING

from scout_shared import urls
from scout_shared.attempts import Stopwatch
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.fetch import Fetcher
from scout_shared.read.outcomes import failed_attempt
from scout_shared.read.page import NEWS_HOST, Page, page_address
from scout_shared.read.policy import Policy
from scout_shared.read.trail import Log, Trail
from scout_shared.schemas.read import PageRequest
from scout_shared.settings import Settings
from scout_shared.store.base import TimedStore
from scout_shared.store.cache import Cache
from scout_shared.store.profiles import Profile, Profiles
from scout_shared.threads import COMPUTE

if TYPE_CHECKING:
    from scout_shared.extraction.sandbox.pool import Extractor
    from scout_shared.read.browser.renderer import Renderer
    from scout_shared.read.chain import Chain

FindStory = Callable[[str, Deadline], Awaitable[list[str]]]


class Pages:
    """The chain, the extractor and the browser are imported on first use: a cached read needs none of them."""

    def __init__(self, settings: Settings, fetcher: Fetcher, store: TimedStore, find_story: FindStory) -> None:
        self._settings = settings
        self._guard = fetcher.guard
        self._find_story = find_story
        self._policy = Policy(settings, fetcher, store)
        self._cache = Cache(store, "page", Page, memory_bytes=16 * 2**20)
        self._profiles = Profiles(store)
        self._closing = AsyncExitStack()

    async def get(self, url: str, request: PageRequest, log: Log) -> tuple[Page, bool]:
        """The page, and whether it came from the cache."""
        if urls.host_of(url) == NEWS_HOST:
            from scout_shared.read.news import article_id

            if article := article_id(url):
                return await self._story(url, article, request, log)
        return await self._page(url, request, log)

    async def aclose(self) -> None:
        await self._closing.aclose()

    @cached_property
    def extractor(self) -> "Extractor":
        from scout_shared.extraction.sandbox.pool import Extractor

        extractor = Extractor()
        self._closing.push_async_callback(extractor.aclose)
        return extractor

    @cached_property
    def renderer(self) -> "Renderer | None":
        from scout_shared.read.browser.renderer import open_renderer

        if renderer := open_renderer(self._settings, self._guard):
            self._closing.push_async_callback(renderer.aclose)
        return renderer

    @cached_property
    def _chain(self) -> "Chain":
        from scout_shared.read.chain import Chain

        return Chain(self._settings, self._policy, self.extractor, lambda: self.renderer)

    async def _page(self, url: str, request: PageRequest, log: Log) -> tuple[Page, bool]:
        await _admitted(self._policy.admit(url, log.deadline), log)
        confidential = self._policy.is_confidential(url)
        # A hit in this process's own cache never yields to the loop, so it cancels this before it reads the store.
        profile = asyncio.create_task(self._profile(url, confidential, log.deadline))
        try:
            if page := await self._cached(url, request, log):
                return page, True
            trail = Trail(url, request, log, await profile, confidential, last_url=url)
        finally:
            profile.cancel()
        return await self._follow(trail), False

    async def _follow(self, trail: Trail) -> Page:
        from scout_shared.read.learning import learn
        from scout_shared.read.verdict import conclude

        await self._chain.follow(trail)
        page = await COMPUTE.run(conclude, trail)
        await asyncio.gather(self._keep(trail.url, page, trail.log), learn(self._profiles, trail, page))
        return page

    async def _story(self, link: str, article: str, request: PageRequest, log: Log) -> tuple[Page, bool]:
        """The publisher's page behind a Google News link."""
        from scout_shared.read.news import find_publisher
        from scout_shared.read.service import Api

        await _admitted(self._policy.admit_service(link), log)
        if page := await self._cached(link, request, log):
            return page, True
        api = Api(self._settings, self._policy, log.deadline)
        lead = await find_publisher(link, article, api, self._find_story, log)
        errors = []
        for url in lead.urls:
            try:
                page, cached = await self._page(page_address(url), request, log)
            except ScoutError as error:
                errors.append(error)
                continue
            page = page.warned(lead.warning) if lead.warning else page
            await self._keep(link, page, log)
            return page, cached
        raise errors[0]

    async def _cached(self, url: str, request: PageRequest, log: Log) -> Page | None:
        watch = Stopwatch("cache")
        page = None if request.fresh else await self._cache.get(url, log.deadline)
        if page is None:
            log.attempts.append(watch.stop("skipped", "fresh is true") if request.fresh else watch.stop("empty"))
            return None
        objection = page.objection(request, log.seconds)
        if not objection and page.lacks_rendering(request) and self.renderer:
            objection = "the cached copy was not rendered"
        if objection:
            log.attempts.append(watch.stop("skipped", objection))
            return None
        if page.final_url != url:
            # The rules may have changed since, or be another instance's.
            await _admitted(self._policy.admit(page.final_url, log.deadline), log)
        log.attempts.append(watch.stop("ok"))
        return page

    async def _keep(self, url: str, page: Page, log: Log) -> None:
        shared = not (page.confidential or self._policy.is_confidential(url))
        await self._cache.put(url, page, log.deadline, ttl=page.seconds_to_live, shared=shared)

    async def _profile(self, url: str, confidential: bool, deadline: Deadline) -> Profile:
        return Profile() if confidential else await self._profiles.get(url, deadline)


async def _admitted(admission: Awaitable[None], log: Log) -> None:
    watch = Stopwatch("policy")
    try:
        await admission
    except ScoutError as error:
        log.attempts.append(failed_attempt(watch, error))
        raise
