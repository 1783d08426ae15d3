"""Turns a request into the calls to make. No I/O."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from scout_shared import urls
from scout_shared.attempts import Attempt
from scout_shared.errors import ScoutError
from scout_shared.schemas.search import SearchRequest
from scout_shared.search.intent import resolve_intent, resolve_recency
from scout_shared.search.lookup import Lookup
from scout_shared.search.provider import Provider
from scout_shared.search.providers.registry import PROVIDERS
from scout_shared.search.query import split_sites, subreddit_of
from scout_shared.settings import Settings

# DuckDuckGo's one retry and the keyless last resort may come on top.
MAX_CALLS = 20


class Errand(NamedTuple):
    provider: Provider
    lookup: Lookup


class Plan(NamedTuple):
    variants: list[str]
    lookups: list[Lookup]  # one for each variant, the query's first
    errands: list[Errand]  # the most important first
    unasked: list[Attempt]  # providers that the operator named and that could not be used


def make_plan(request: SearchRequest, settings: Settings) -> Plan:
    wordings: dict[str, str] = {}
    for variant in [request.query, *request.alternatives]:
        wordings.setdefault(variant.casefold(), variant)
    variants = list(wordings.values())[:MAX_CALLS]
    filters = Lookup(
        "",
        resolve_intent(request),
        resolve_recency(request),
        request.language,
        tuple(request.include_domains),
        tuple(request.exclude_domains),
    )
    first = _worded(filters, request.query)
    # The query's site: holds for every alternative that names no site of its own.
    unsited = replace(filters, exclude=first.exclude)
    lookups = [first, *(_worded(unsited if split_sites(each).include else first, each) for each in variants[1:])]
    usable = [provider for provider in PROVIDERS.values() if provider.is_on(settings)]
    errands = [Errand(provider, first) for provider in usable if provider.serves(first)]
    if PROVIDERS["bing"] in usable and _wants_reddit(request, first):
        # What this pass finds, or does not, says nothing of the web at large.
        errands.append(Errand(replace(PROVIDERS["bing"], general=False), replace(first, include=("reddit.com",))))
    # Provider by provider, so that the cap costs every alternative its last sources and none of them its first.
    errands += (
        Errand(provider, lookup)
        for provider in usable
        for lookup in lookups[1:]
        if provider.takes_variants and provider.serves(lookup)
    )
    return Plan(variants, lookups, errands[:MAX_CALLS], _unasked(settings, any_asked=bool(errands)))


def _worded(filters: Lookup, query: str) -> Lookup:
    """`filters` for this wording, whose own site operators can only narrow them."""
    wording = split_sites(query)
    include = filters.include or wording.include
    if filters.include and wording.include:
        include = (*_within(wording.include, filters.include), *_within(filters.include, wording.include))
        if not include:
            named, allowed = wording.include[0], ", ".join(filters.include[:5])
            raise ScoutError(
                "invalid_request",
                f"site:{named} lies outside the domains to include ({allowed}). Drop one or the other.",
            )
    return replace(
        filters,
        text=wording.text,
        include=tuple(dict.fromkeys(include)),
        exclude=tuple(dict.fromkeys(filters.exclude + wording.exclude)),
        subreddit=subreddit_of(query),
    )


def _within(domains: Sequence[str], bounds: Sequence[str]) -> list[str]:
    return [domain for domain in domains if urls.is_within(domain, *bounds)]


def _wants_reddit(request: SearchRequest, lookup: Lookup) -> bool:
    is_wanted = request.reddit_bias == "on" or (request.reddit_bias == "auto" and lookup.intent == "opinion")
    return is_wanted and lookup.allows("reddit.com") and lookup.include != ("reddit.com",)


def _unasked(settings: Settings, *, any_asked: bool) -> list[Attempt]:
    unasked = []
    for name in dict.fromkeys(settings.providers):
        if missing := PROVIDERS[name].missing(settings):
            unasked.append(Attempt(name, "skipped", detail=f"needs {' and '.join(missing)}"))
        elif not any_asked:
            unasked.append(Attempt(name, "skipped", detail="not a source for this intent or these domains"))
    return unasked
