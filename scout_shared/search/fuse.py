"""Merges every provider's results into one list of pages."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from scout_shared import urls
from scout_shared.schemas.search import SourceType
from scout_shared.search.canonical import canonical, is_amp
from scout_shared.search.exchange import Exchange
from scout_shared.search.provider import Provider
from scout_shared.search.result import Result
from scout_shared.search.sources import source_type
from scout_shared.text.scoring import reciprocal_rank_fusion
from scout_shared.text.words import words

# Shorter texts are the same by chance: "Home", "Release notes".
MIN_COPY_TITLE_WORDS = 6
MIN_COPY_SNIPPET_CHARS = 80
_FULL_SNIPPET_CHARS = 120


@dataclass
class Candidate:
    """One page, and every sighting of it, the preferred provider's first."""

    sightings: list[tuple[Provider, Result]]

    @cached_property
    def best(self) -> Result:
        """The sighting whose address is best to read."""
        if len(self.sightings) == 1:
            return self.sightings[0][1]
        return min(self._results, key=lambda seen: (seen.opaque, is_amp(seen.url), seen.url.startswith("http:")))

    @cached_property
    def snippet(self) -> str:
        return max((seen.snippet for seen in self._results), key=lambda text: min(len(text), _FULL_SNIPPET_CHARS))

    @cached_property
    def published(self) -> datetime | None:
        """The earliest date, since a later one is usually when somebody linked to it."""
        return min((seen.published for seen in self._results if seen.published), default=None)

    @cached_property
    def providers(self) -> list[Provider]:
        return list({provider.name: provider for provider, _ in self.sightings}.values())

    @cached_property
    def site(self) -> str:
        return site_of(self.best)

    @cached_property
    def site_count(self) -> int:
        return len(set(map(site_of, self._results)))

    @cached_property
    def source_type(self) -> SourceType:
        is_news = any(provider.news_only for provider in self.providers)
        return source_type(self.best.host, self.best.url, from_news_feed=is_news)

    @property
    def _results(self) -> Iterable[Result]:
        return (result for _, result in self.sightings)


def site_of(result: Result) -> str:
    """Whose page it is, even when an AMP cache serves it."""
    host = result.host
    if host.endswith(("ampproject.org", "google.com")) and not result.opaque:
        host = urls.host_of(f"//{canonical(result.url)}")
    return urls.site_of(host.removeprefix("www."))


def merge(exchanges: Sequence[Exchange], *, fused: bool) -> list[Candidate]:
    """In the order of one Reciprocal Rank Fusion or, if not `fused`, provider after provider."""
    candidates: dict[str, Candidate] = {}
    merged_into: dict[str, str] = {}
    by_title: dict[tuple[str, ...], list[str]] = {}
    # Providers that share an index make one ranking, so that their agreement counts once.
    rankings: dict[tuple[str, str], dict[str, int]] = {}
    for exchange in exchanges:
        provider = exchange.errand.provider
        ranks = rankings.setdefault((provider.index, exchange.errand.lookup.text), {})
        for rank, result in enumerate(exchange.allowed):
            address = canonical(result.url)
            if address not in merged_into:
                namesakes = by_title.setdefault(tuple(words(result.title)), [])
                copied = (key for key in namesakes if _is_copy(result, candidates[key].sightings[0][1]))
                merged_into[address] = next(copied, address)
                if merged_into[address] == address:
                    namesakes.append(address)
            key = merged_into[address]
            candidates.setdefault(key, Candidate([])).sightings.append((provider, result))
            ranks[key] = min(rank, ranks.get(key, rank))
    if not fused:
        return list(candidates.values())
    order = reciprocal_rank_fusion(sorted(ranks, key=ranks.__getitem__) for ranks in rankings.values())
    return [candidates[key] for key in order]


def _is_copy(result: Result, namesake: Result) -> bool:
    """Whether two results with one title are one text: a news link and its target, or a story that two sites carry."""
    is_same_site = site_of(result) == site_of(namesake)
    if is_same_site:
        return result.opaque != namesake.opaque
    if len(words(result.title)) < MIN_COPY_TITLE_WORDS:
        return False
    is_same_snippet = len(result.snippet) >= MIN_COPY_SNIPPET_CHARS and result.snippet == namesake.snippet
    return is_same_snippet or result.opaque or namesake.opaque
