"""Fetches and applies robots.txt (RFC 9309)."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from weakref import WeakValueDictionary

from cachetools import LRUCache
from pydantic import BaseModel

from scout_shared import urls
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.messages import FetchRequest, Response
from scout_shared.store.base import TimedStore
from scout_shared.store.cache import Cache
from scout_shared.threads import COMPUTE

MAX_ROBOTS_BYTES = 500 * 1024
ROBOTS_SECONDS = 5.0
KEEP_SECONDS = 3600
MAX_DELAY_SECONDS = 24 * 3600

# The crawler's name in "Mozilla/5.0 (compatible; Name/1.0)", or else the first word.
_PRODUCT = re.compile(r"(?:.*?compatible; *)?([A-Za-z_-]*)")

Fetch = Callable[[FetchRequest, Deadline], Awaitable[Response]]


class _RobotsFile(BaseModel, defer_build=True):
    text: str


@dataclass(frozen=True, slots=True)
class RobotsRules:
    """What one site asks of Scout. The default allows everything."""

    allows: Callable[[str], bool] = lambda url: True
    delay: float = 0  # Crawl-delay, in seconds
    sitemaps: tuple[str, ...] = ()


class Robots:
    def __init__(self, agent: str, fetch: Fetch, store: TimedStore) -> None:
        self._name = _PRODUCT.findall(agent)[0] or "Scout"
        self._fetch = fetch
        self._files = Cache(store, "robots", _RobotsFile)
        self._parsed: LRUCache[str, RobotsRules] = LRUCache(32)
        # By origin, so that simultaneous reads of a site download its file once.
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def rules(self, url: str, deadline: Deadline, *, shared: bool) -> RobotsRules:
        """Raises `refused_url` if the site's robots.txt cannot be fetched."""
        origin = urls.origin_of(url)
        async with self._locks.setdefault(origin, asyncio.Lock()):
            file = await self._files.get(origin, deadline)
            if file is None:
                file = await self._download(origin, deadline)
                await self._files.put(origin, file, deadline, ttl=KEEP_SECONDS, shared=shared)
            if (rules := self._parsed.get(file.text)) is None:
                rules = self._parsed[file.text] = await COMPUTE.run(_parse, file.text, self._name)
        return rules

    async def _download(self, origin: str, deadline: Deadline) -> _RobotsFile:
        try:
            response = await self._fetch(FetchRequest(f"{origin}/robots.txt"), deadline.within(ROBOTS_SECONDS))
        except ScoutError as error:
            raise error if error.code == "refused_url" else _unreachable(origin, error.message) from None
        if response.status >= 500 or response.status == 429:
            raise _unreachable(origin, f"It answered with status {response.status}. Try later.")
        rules = response.body[:MAX_ROBOTS_BYTES] if response.status < 300 else b""
        return _RobotsFile(text=rules.decode("utf-8-sig", "replace"))


def _parse(text: str, name: str) -> RobotsRules:
    if not text:
        return RobotsRules()
    from protego import Protego  # only some reads need it

    parsed = Protego.parse(text)
    delay = parsed.crawl_delay(name) or 0
    delay = min(delay, MAX_DELAY_SECONDS) if delay > 0 else 0
    return RobotsRules(lambda url: parsed.can_fetch(url, name), delay, tuple(parsed.sitemaps))


def forbidden_by_robots(url: str) -> ScoutError:
    message = f"The robots.txt of {urls.host_of(url)} forbids this page, and this Scout obeys it."
    return ScoutError("refused_url", f"{message} Try another source.")


def _unreachable(origin: str, cause: str) -> ScoutError:
    message = f"This Scout obeys robots.txt, and could not get that of {urls.host_of(origin)}. {cause}"
    return ScoutError("refused_url", message, retryable=True)
