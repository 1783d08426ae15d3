"""Per-host profiles: the read steps that failed there, which later reads skip, and the API URLs its pages call."""

import re
import time
from collections.abc import Iterable
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, ConfigDict

from scout_shared import urls
from scout_shared.deadline import Deadline
from scout_shared.store.base import TimedStore
from scout_shared.store.cache import Cache

RETEST_SECONDS = 30 * 60
KEEP_SECONDS = 7 * 24 * 3600
MAX_PATTERNS = 20
MAX_PATTERN_CHARS = 300

_MEMORY_SECONDS = 60
# Anything else in a path or a parameter's name may identify a page or a visitor.
_FIXED_WORD = re.compile(r"[A-Za-z_.\[\]$-]{0,24}|v\d{1,2}(?:\.\d)?")


class Profile(BaseModel):
    """The default is the profile of an ordinary host, and is not stored."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    failed: frozenset[str] = frozenset()  # the steps that came before the one that worked
    api_patterns: tuple[str, ...] = ()
    tested_at: float = 0

    @property
    def skips(self) -> frozenset[str]:
        """The steps to skip. Empty once a retest is due, so that a passing failure does not slow a host for good."""
        return self.failed if time.time() - self.tested_at < RETEST_SECONDS else frozenset()


class Profiles:
    def __init__(self, store: TimedStore) -> None:
        self._cache = Cache(store, "profile", Profile, memory_seconds=_MEMORY_SECONDS)

    async def get(self, url: str, deadline: Deadline) -> Profile:
        return await self._cache.get(host_key(url), deadline) or Profile()

    async def learn(
        self, url: str, known: Profile, failed: frozenset[str], endpoints: Iterable[str], deadline: Deadline
    ) -> None:
        """Writes only if the profile differs from `known`, or was due for a retest."""
        seen = filter(None, map(api_pattern, endpoints))
        patterns = tuple(dict.fromkeys((*known.api_patterns, *seen)))[:MAX_PATTERNS]
        if failed == known.failed == known.skips and patterns == known.api_patterns:
            return
        # Steps that were skipped were not retested, so the profile keeps its age.
        tested_at = known.tested_at if known.skips & failed else time.time()
        profile = Profile(failed=failed, api_patterns=patterns, tested_at=tested_at)
        await self._cache.put(host_key(url), profile, deadline, ttl=KEEP_SECONDS)


def host_key(url: str) -> str:
    """Subdomains are kept apart, since a site's application and its documentation are seldom built alike."""
    return urls.host_of(url).removeprefix("www.")


def api_pattern(endpoint: str) -> str | None:
    """`https://a.org/posts/{id}?lang=` for `https://a.org/posts/7?lang=en`. None if the URL is invalid or too long."""
    try:
        parts, origin = urlsplit(endpoint), urls.origin_of(endpoint)
    except ValueError:
        return None
    path = "/".join(part if _FIXED_WORD.fullmatch(part) else "{id}" for part in parts.path.split("/"))
    pairs = "&".join(pair for pair in parts.query.split("&") if "=" in pair)  # a bare word is a value
    names = sorted({name for name, _ in parse_qsl(pairs, keep_blank_values=True) if _FIXED_WORD.fullmatch(name)})
    pattern = origin + path + ("?" + "&".join(f"{name}=" for name in names) if names else "")
    return pattern if parts.hostname and len(pattern) <= MAX_PATTERN_CHARS else None
