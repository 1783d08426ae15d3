"""One question for one provider, with the filters that it should pass upstream."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from scout_shared import urls
from scout_shared.schemas.search import Intent, Recency
from scout_shared.search.locales import Locale, locale_for
from scout_shared.search.query import key_terms

WINDOW_DAYS: dict[Recency, int] = {"day": 1, "week": 7, "month": 31, "year": 366}
# Engines give up on longer lists. Scout enforces every domain itself in any case.
MAX_SITE_OPERATORS = 5

# DuckDuckGo and SearXNG answer "!w tides" with a redirect to another site, which would count as their failure.
_BANG = re.compile(r"(?<!\S)!++(?![^\w\s])")


@dataclass(frozen=True, slots=True)
class Lookup:
    text: str
    intent: Intent = "generic"
    recency: Recency = "all"
    language: str | None = None  # as the caller gave it
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    subreddit: str | None = None
    now: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def locale(self) -> Locale:
        return locale_for(self.language, self.text)

    @property
    def since(self) -> datetime | None:
        return self.now - timedelta(WINDOW_DAYS[self.recency]) if self.recency != "all" else None

    def keywords(self, most: int) -> str:
        """For sources that need every word to match."""
        return " ".join(key_terms(self.text, most))

    def with_sites(self, most_chars: int = 490) -> str:
        """The text and its domain filters in the operators that web engines share."""
        text = _BANG.sub("", self.text).strip() or self.text
        wanted = [f"site:{domain}" for domain in self.include] if len(self.include) <= MAX_SITE_OPERATORS else []
        either = [f"({' OR '.join(wanted)})"] if len(wanted) > 1 else wanted
        operators = " ".join([*either, *(f"-site:{domain}" for domain in self.exclude[:MAX_SITE_OPERATORS])])
        if not operators or len(operators) > most_chars // 2:
            return text[:most_chars]
        return f"{text[: most_chars - len(operators) - 1]} {operators}"

    def allows(self, host: str) -> bool:
        is_wanted = not self.include or urls.is_within(host, *self.include)
        return is_wanted and not urls.is_within(host, *self.exclude)

    def may_allow_part_of(self, site: str) -> bool:
        return self.allows(site) or any(urls.is_within(domain, site) for domain in self.include)

    def is_recent(self, published: datetime | None) -> bool:
        """Whether it may lie in the window. An undated page may, and a bare date stands for its whole day."""
        if published is None or self.since is None:
            return True
        is_bare_date = (published.hour, published.minute, published.second) == (0, 0, 0)
        return published + timedelta(days=is_bare_date) >= self.since
