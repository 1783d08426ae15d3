"""Checks URLs against robots.txt (RFC 9309), if the operator has switched that on."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from pydantic import BaseModel

from scout_shared import urls
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.messages import FetchRequest, Response
from scout_shared.store.base import TimedStore
from scout_shared.store.cache import Cache
from scout_shared.threads import COMPUTE

if TYPE_CHECKING:
    from protego import Protego

MAX_ROBOTS_BYTES = 500 * 1024
ROBOTS_SECONDS = 5.0
KEEP_SECONDS = 3600

# The crawler's name in "Mozilla/5.0 (compatible; Name/1.0)", or else the first word.
_PRODUCT = re.compile(r"(?:.*?compatible; *)?([A-Za-z_-]*)")

Fetch = Callable[[FetchRequest, Deadline], Awaitable[Response]]


class _RobotsFile(BaseModel, defer_build=True):
    text: str


class Robots:
    def __init__(self, agent: str, fetch: Fetch, store: TimedStore) -> None:
        self._name = _PRODUCT.findall(agent)[0] or "Scout"
        self._fetch = fetch
        self._files = Cache(store, "robots", _RobotsFile)
        # By origin, so that simultaneous reads of a site download its file once.
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def check(self, url: str, deadline: Deadline, *, shared: bool) -> None:
        """Raises `refused_url` if the site forbids `url`, or if its robots.txt cannot be fetched."""
        origin = urls.origin_of(url)
        async with self._locks.setdefault(origin, asyncio.Lock()):
            file = await self._files.get(origin, deadline)
            if file is None:
                file = await self._download(origin, deadline)
                await self._files.put(origin, file, deadline, ttl=KEEP_SECONDS, shared=shared)
        if not await COMPUTE.run(lambda: _parsed(file.text).can_fetch(url, self._name)):
            message = f"The robots.txt of {urls.host_of(url)} forbids this page, and this Scout obeys it."
            raise ScoutError("refused_url", f"{message} Try another source.")

    async def _download(self, origin: str, deadline: Deadline) -> _RobotsFile:
        try:
            response = await self._fetch(FetchRequest(f"{origin}/robots.txt"), deadline.within(ROBOTS_SECONDS))
        except ScoutError as error:
            raise error if error.code == "refused_url" else _unreachable(origin, error.message) from None
        if response.status >= 500 or response.status == 429:
            raise _unreachable(origin, f"It answered with status {response.status}. Try later.")
        rules = response.body[:MAX_ROBOTS_BYTES] if response.status < 300 else b""
        return _RobotsFile(text=rules.decode("utf-8-sig", "replace"))


@lru_cache(maxsize=32)
def _parsed(text: str) -> "Protego":
    from protego import Protego  # most deployments never need it

    return Protego.parse(text)


def _unreachable(origin: str, cause: str) -> ScoutError:
    message = f"This Scout obeys robots.txt, and could not get that of {urls.host_of(origin)}. {cause}"
    return ScoutError("refused_url", message, retryable=True)
