"""Merges the providers' results into one list of distinct pages, by canonical URL and by title."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit, urlunsplit

from scout_shared import urls
from scout_shared.schemas.search import SourceType
from scout_shared.search.outcome import ProviderOutcome
from scout_shared.search.provider import Provider, Result
from scout_shared.search.source_types import source_type
from scout_shared.text.scoring import reciprocal_rank_fusion
from scout_shared.text.words import words

# Shorter texts can be equal by chance: "Home", "Release notes".
MIN_COPY_TITLE_WORDS = 6
MIN_COPY_SNIPPET_CHARS = 80
_FULL_SNIPPET_CHARS = 120

_EDITION = re.compile(
    r"^(?:www\d?|m|mobile|amp)\.(?=.+\.)|(?<=\.)m\.(?=wikipedia\.org$)|^(?:old|new|np)\.(?=reddit\.com$)"
)
_AMP_CACHE = re.compile(r"https?://(?:[\w-]+\.cdn\.ampproject\.org/[cv]|(?:www\.)?google\.com/amp)/(?:s/)?(.+)")
_AMP_PATH = re.compile(r"^/amp(?=/.)|(?<=.)/amp/?$|\.amp(?=(?:\.html?)?$)")
_INDEX_FILE = re.compile(r"/index\.(?:html?|php)$")
# Sites where an id identifies the page, and the slug or version after it can be ignored.
_IDENTITY = re.compile(
    r"(?:stackoverflow|superuser|serverfault|askubuntu|\w+\.stackexchange)\.com/questions/\d+(?=/|$)"
    r"|reddit\.com/r/\w+/comments/\w+(?=/[^/]*$|$)"
    r"|arxiv\.org/abs/\d+\.\d+"
)


@dataclass
class Candidate:
    """One page, with every result that points to it, in provider order."""

    results: list[Result] = field(default_factory=list)
    found_by: list[Provider] = field(default_factory=list)  # the provider of each result

    @cached_property
    def best(self) -> Result:
        """The result with the best URL to read: direct, not AMP, and HTTPS."""
        if len(self.results) == 1:
            return self.results[0]
        return min(self.results, key=lambda seen: (seen.opaque, is_amp(seen.url), seen.url.startswith("http:")))

    @cached_property
    def snippet(self) -> str:
        return max((seen.snippet for seen in self.results), key=lambda text: min(len(text), _FULL_SNIPPET_CHARS))

    @cached_property
    def published(self) -> datetime | None:
        """The earliest date, since a later one is usually when somebody linked to it."""
        return min((seen.published for seen in self.results if seen.published), default=None)

    @cached_property
    def providers(self) -> list[Provider]:
        return list({provider.name: provider for provider in self.found_by}.values())

    @cached_property
    def site(self) -> str:
        return site_of(self.best)

    @cached_property
    def source_type(self) -> SourceType:
        is_news = any(provider.news_only for provider in self.providers)
        return source_type(self.best.host, self.best.url, from_news_feed=is_news)


def site_of(result: Result) -> str:
    """The publisher's registered domain, even when an AMP cache serves the page."""
    host = result.host
    if urls.is_within(host, "ampproject.org", "google.com") and not result.opaque:
        host = urls.host_of(f"//{canonical(result.url)}")
    return urls.site_of(host.removeprefix("www."))


def merge(outcomes: Sequence[ProviderOutcome], *, fused: bool) -> list[Candidate]:
    """In the order of one Reciprocal Rank Fusion or, if not `fused`, provider after provider."""
    candidates: dict[str, Candidate] = {}
    merged_into: dict[str, str] = {}
    by_title: dict[tuple[str, ...], list[str]] = {}
    # Providers that share an index make one ranking, so that their agreement counts once.
    rankings: dict[tuple[str, str], dict[str, int]] = {}
    for outcome in outcomes:
        provider = outcome.call.provider
        ranks = rankings.setdefault((provider.index or provider.name, outcome.call.lookup.text), {})
        for rank, result in enumerate(outcome.allowed):
            url = canonical(result.url)
            if url not in merged_into:
                same_title = by_title.setdefault(tuple(words(result.title)), [])
                copied = (key for key in same_title if _is_copy(result, candidates[key].results[0]))
                merged_into[url] = next(copied, url)
                if merged_into[url] == url:
                    same_title.append(url)
            key = merged_into[url]
            candidate = candidates.setdefault(key, Candidate())
            candidate.results.append(result)
            candidate.found_by.append(provider)
            ranks[key] = min(rank, ranks.get(key, rank))
    if not fused:
        return list(candidates.values())
    order = reciprocal_rank_fusion(sorted(ranks, key=ranks.__getitem__) for ranks in rankings.values())
    return [candidates[key] for key in order]


def _is_copy(result: Result, other: Result) -> bool:
    """Whether two results with one title are one text: a news link and its target, or a story that two sites carry."""
    if site_of(result) == site_of(other):
        return result.opaque != other.opaque
    if len(words(result.title)) < MIN_COPY_TITLE_WORDS:
        return False
    is_same_snippet = len(result.snippet) >= MIN_COPY_SNIPPET_CHARS and result.snippet == other.snippet
    return is_same_snippet or result.opaque or other.opaque


def canonical(url: str) -> str:
    """The URL without scheme, www, tracking parameters, AMP marks, fragment or final slash.

    Distinct pages can share one, so never use it as a cache key.
    """
    if cached := _AMP_CACHE.fullmatch(url):
        url = f"https://{cached[1]}"
    try:
        parts = urlsplit(url)
        port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    except ValueError:
        return url
    path = unquote(parts.path)
    path = _INDEX_FILE.sub("", _AMP_PATH.sub("", path) if "amp" in path else path).rstrip("/")
    place = _EDITION.sub("", urls.host_of(url)) + port + path
    if identity := _IDENTITY.match(place):
        return identity[0]
    pairs = parse_qsl(parts.query, keep_blank_values=True)
    query = urlencode(sorted(pair for pair in pairs if not urls.is_tracker(pair[0]) and not _is_amp_switch(*pair)))
    route = f"#{parts.fragment}" if parts.fragment.startswith(("/", "!")) else ""  # a page of a single-page app
    return place + (f"?{query}" if query else "") + route


def without_trackers(url: str) -> str:
    """The URL without tracking parameters, and otherwise unchanged."""
    parts = urlsplit(url)
    kept = "&".join(pair for pair in parts.query.split("&") if not urls.is_tracker(pair.partition("=")[0]))
    return url if kept == parts.query else urlunsplit(parts._replace(query=kept))


def is_amp(url: str) -> bool:
    parts = urlsplit(url)
    is_switched = any(_is_amp_switch(*pair) for pair in parse_qsl(parts.query, keep_blank_values=True))
    return bool(is_switched or parts.netloc.startswith("amp.") or _AMP_CACHE.match(url) or _AMP_PATH.search(parts.path))


def _is_amp_switch(name: str, value: str) -> bool:
    return name.lower() == "amp" or (name.lower() in ("output", "outputtype") and value == "amp")
