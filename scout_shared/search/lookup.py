"""One wording of a query, with the filters and the locale that a provider should send upstream."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from scout_shared import urls
from scout_shared.schemas.search import Intent, Recency
from scout_shared.search.query import api_keywords

# Where a language's usual country does not share its code, as de-DE does.
_COUNTRIES = dict(
    tag.split("-")
    for tag in """en-US pt-BR zh-CN ja-JP ko-KR ar-SA he-IL hi-IN bn-IN ta-IN te-IN el-GR uk-UA cs-CZ da-DK sv-SE nb-NO
    nn-NO vi-VN fa-IR ms-MY et-EE sl-SI sr-RS ca-ES eu-ES gl-ES ur-PK sw-KE ka-GE hy-AM sq-AL af-ZA cy-GB ga-IE kk-KZ
    be-BY fil-PH""".split()  # noqa: SIM905
)
# In order, since Japanese also writes Han characters, and Ukrainian and Persian add letters to a shared script.
_SCRIPTS = (
    ("ja", re.compile("[\u3040-\u30ff]")),
    ("ko", re.compile("[\uac00-\ud7af]")),
    ("zh", re.compile("[\u4e00-\u9fff]")),
    ("uk", re.compile("[іїєґ]")),
    ("ru", re.compile("[\u0400-\u04ff]{2}")),
    ("fa", re.compile("[پچژگ]")),
    ("ar", re.compile("[\u0600-\u06ff]")),
    ("he", re.compile("[\u0590-\u05ff]")),
    ("hi", re.compile("[\u0900-\u097f]")),
    ("th", re.compile("[\u0e00-\u0e7f]")),
    ("el", re.compile("[\u0370-\u03ff]{3}")),
)

WINDOW_DAYS: dict[Recency, int] = {"day": 1, "week": 7, "month": 31, "year": 366}
# Engines fail on longer lists. Scout also filters the results by domain itself.
MAX_SITE_OPERATORS = 5

# DuckDuckGo and SearXNG answer "!w tides" with a redirect to another site, which would count as their failure.
_BANG = re.compile(r"(?<!\S)!++(?![^\w\s])")


class Locale(NamedTuple):
    language: str
    country: str

    @property
    def tag(self) -> str:
        return f"{self.language}-{self.country}"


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
        """From `language`, such as `de` or `pt-BR`, else from the script of the text, else American English."""
        by_script = (language for language, letters in _SCRIPTS if letters.search(self.text))
        language, _, country = (self.language or next(by_script, "en")).partition("-")
        return Locale(language, country or _COUNTRIES.get(language, language[:2].upper()))

    @property
    def since(self) -> datetime | None:
        return self.now - timedelta(WINDOW_DAYS[self.recency]) if self.recency != "all" else None

    def keywords(self, most: int) -> str:
        """For providers that require every word to match."""
        return " ".join(api_keywords(self.text, most))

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
        """Whether it may be in the time window. An undated page may, and a date with no time covers its whole day."""
        if published is None or self.since is None:
            return True
        is_bare_date = (published.hour, published.minute, published.second) == (0, 0, 0)
        return published + timedelta(days=is_bare_date) >= self.since
