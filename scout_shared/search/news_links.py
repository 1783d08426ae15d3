"""Finds where an opaque news link leads, by searching for its headline elsewhere."""

import asyncio
import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict

from scout_shared import urls
from scout_shared.deadline import Deadline
from scout_shared.search.cached import CachedHit
from scout_shared.search.merge import MIN_COPY_TITLE_WORDS, canonical, site_of, without_trackers
from scout_shared.search.provider import Result
from scout_shared.store.base import TimedStore
from scout_shared.store.cache import Cache
from scout_shared.text.words import words

REMEMBER_SECONDS = 30 * 60
MAX_URLS = 3
MIN_SHARED_WORDS = 0.8

_SITE_NAME = re.compile(r" [-|–—·] (?!.* [-|–—·] )")


class Story(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    headline: str
    publisher: str  # a host

    def urls_among(self, results: Iterable[Result]) -> list[str]:
        """The URLs of the results that are clearly this story, the publisher's own first."""
        publisher = urls.site_of(self.publisher)
        same = [
            result
            for result in results
            if not result.opaque and self._is_titled(result.title, site_of(result) == publisher)
        ]
        same.sort(key=lambda result: site_of(result) != publisher)
        found: dict[str, str] = {}
        for result in same:
            found.setdefault(canonical(result.url), without_trackers(result.url))
        return list(found.values())[:MAX_URLS]

    def _is_titled(self, title: str, by_publisher: bool) -> bool:
        """Another site must carry a long headline word for word. The publisher's may be cut short or lightly edited."""
        wanted, found = words(self.headline), words(_SITE_NAME.split(title)[0])
        if wanted in (found, words(title)):
            return by_publisher or len(wanted) >= MIN_COPY_TITLE_WORDS
        if not by_publisher:
            return False
        if title.endswith(("...", "…")) and len(found) >= MIN_COPY_TITLE_WORDS:
            return wanted[: len(found) - 1] == found[:-1]
        differing = set(wanted) ^ set(found)
        is_close = len(differing) <= (1 - MIN_SHARED_WORDS) * len({*wanted, *found})
        return is_close and not any(word.isdigit() for word in differing)


class NewsLinks:
    """Stores the headline and publisher of each opaque link that a search returns."""

    def __init__(self, store: TimedStore) -> None:
        self._cache = Cache(store, "story", Story)

    async def remember(self, shown: Iterable[CachedHit], deadline: Deadline, *, shown_for: float) -> None:
        """`shown_for` is how long the search cache may still return these links, and is added to their TTL."""
        stories = {
            _key(found.hit.url): Story(headline=found.hit.title, publisher=found.hit.domain)
            for found in shown
            if found.opaque
        }
        ttl = shown_for + REMEMBER_SECONDS
        await asyncio.gather(*(self._cache.put(key, story, deadline, ttl=ttl) for key, story in stories.items()))

    async def recall(self, link: str, deadline: Deadline) -> Story | None:
        return await self._cache.get(_key(link), deadline)


def _key(link: str) -> str:
    """The article's id, which is the same under /rss/articles/, /articles/ and /read/."""
    return urlsplit(link).path.rstrip("/").rpartition("/")[2]
