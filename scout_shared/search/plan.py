"""Turns a search request into the provider calls to make. No I/O."""

from dataclasses import replace
from typing import NamedTuple

from scout_shared.attempts import Attempt
from scout_shared.schemas.search import SearchRequest
from scout_shared.search.intent import resolve_intent, resolve_recency
from scout_shared.search.lookup import Lookup
from scout_shared.search.provider import ProviderCall
from scout_shared.search.providers.registry import PROVIDERS, asked_first
from scout_shared.search.query import split_sites, subreddit_of
from scout_shared.settings import Settings

# Retries, standbys and fallbacks are not counted.
MAX_CALLS = 20


class SearchPlan(NamedTuple):
    variants: list[str]
    lookups: list[Lookup]  # one for each variant, the query's first
    calls: list[ProviderCall]  # the most important first
    skipped: list[Attempt]  # providers in SCOUT_PROVIDERS that cannot be used, and why


def make_plan(request: SearchRequest, settings: Settings) -> SearchPlan:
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
    first = _lookup_for(filters, request.query)
    # The query's site: holds for every alternative that names no site of its own.
    unsited = replace(filters, exclude=first.exclude)
    lookups = [first, *(_lookup_for(unsited if split_sites(each).include else first, each) for each in variants[1:])]
    usable = asked_first(settings)
    calls = [ProviderCall(provider, first) for provider in usable if provider.serves(first)]
    if _wants_reddit(request, first):
        # Not general: an answer about one site does not show that the whole web was searched.
        on_reddit = replace(first, include=("reddit.com",))
        calls += (ProviderCall(replace(each, general=False), on_reddit) for each in usable if each.searches_reddit)
    # Ordered by provider, so that MAX_CALLS drops the last providers of every alternative, not whole alternatives.
    calls += (
        ProviderCall(provider, lookup)
        for provider in usable
        for lookup in lookups[1:]
        if provider.takes_alternatives and provider.serves(lookup)
    )
    return SearchPlan(variants, lookups, calls[:MAX_CALLS], _skipped(settings, any_called=bool(calls)))


def _lookup_for(filters: Lookup, query: str) -> Lookup:
    """The lookup for one wording. Its site: operators can narrow `filters`, but never widen them."""
    wording = split_sites(query)
    return replace(
        filters,
        text=wording.text,
        include=wording.narrow(filters.include),
        exclude=tuple(dict.fromkeys(filters.exclude + wording.exclude)),
        subreddit=subreddit_of(query),
    )


def _wants_reddit(request: SearchRequest, lookup: Lookup) -> bool:
    is_wanted = request.reddit_bias == "on" or (request.reddit_bias == "auto" and lookup.intent == "opinion")
    return is_wanted and lookup.allows("reddit.com") and lookup.include != ("reddit.com",)


def _skipped(settings: Settings, *, any_called: bool) -> list[Attempt]:
    skipped = []
    for name in dict.fromkeys(settings.providers):
        if missing := PROVIDERS[name].missing(settings):
            skipped.append(Attempt(name, "skipped", detail=f"needs {' and '.join(missing)}"))
        elif not any_called:
            skipped.append(Attempt(name, "skipped", detail="not a source for this intent or these domains"))
    return skipped
