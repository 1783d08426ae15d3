"""A search from request to reply: the cache, the calls, the ranking, and an honest status."""

import asyncio
import json
import time
from dataclasses import replace

from scout_shared.attempts import Attempt
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.fetch import Fetcher
from scout_shared.schemas.health import ProviderHealth
from scout_shared.schemas.search import SearchReply, SearchRequest
from scout_shared.search.caller import Caller
from scout_shared.search.exchange import Exchange, attempts_of
from scout_shared.search.fanout import Fanout, keyless_errand, web_answered
from scout_shared.search.findings import MAX_HITS, Findings, Found
from scout_shared.search.fuse import merge
from scout_shared.search.health import Health
from scout_shared.search.limits import Quotas
from scout_shared.search.lookup import Lookup
from scout_shared.search.plan import Errand, Plan, make_plan
from scout_shared.search.providers.registry import PROVIDERS
from scout_shared.search.rank import rank
from scout_shared.search.stories import Stories
from scout_shared.settings import Settings
from scout_shared.store.breakers import Breakers
from scout_shared.store.cache import Cache
from scout_shared.store.timed import TimedStore
from scout_shared.threads import COMPUTE

CACHE_SECONDS = 15 * 60
BRIEF_CACHE_SECONDS = 60  # when no general web provider answered, or a failure may be why there are no hits


class Searcher:
    def __init__(self, settings: Settings, fetcher: Fetcher, store: TimedStore) -> None:
        quotas = Quotas(store, settings.daily_cap)
        self._settings = settings
        self._caller = Caller(settings, fetcher, quotas)
        self._breakers = Breakers(store)
        self._health = Health(settings, self._caller, self._breakers, quotas)
        self._cache = Cache(store, "search", Findings)
        self._stories = Stories(store)
        self._usable = [provider for provider in PROVIDERS.values() if provider.is_on(settings)]

    async def search(self, request: SearchRequest, deadline: Deadline) -> SearchReply:
        """Raises `unavailable` when there are no hits and no way to know that there are none."""
        key = self._cache_key(request)
        if not request.fresh and (known := await self._cache.get(key, deadline)):
            newly_shown = known.pool[known.first_shown : request.max_results]
            await self._stories.remember(newly_shown, deadline, shown_for=0)
            return known.reply(request, cached=True)

        plan = make_plan(request, self._settings)
        exchanges = await self._fan_out(plan.errands, plan.lookups[0], request.max_results, deadline)
        findings = await COMPUTE.run(_findings, request, plan, exchanges)
        if not findings.pool and not web_answered(exchanges):
            self._require_no_failure(exchanges, findings.attempts)
        is_settled = web_answered(exchanges) and (findings.pool or all(each.answered for each in exchanges))
        ttl = CACHE_SECONDS if is_settled else BRIEF_CACHE_SECONDS
        await asyncio.gather(
            self._cache.put(key, findings, deadline, ttl=ttl),
            self._stories.remember(findings.pool[: request.max_results], deadline, shown_for=ttl),
        )
        return findings.reply(request, cached=False)

    async def find_story(self, news_link: str, deadline: Deadline) -> list[str]:
        """Direct addresses for a Google News link that a recent search returned; none if in any doubt."""
        if not (story := await self._stories.recall(news_link, deadline)):
            return []
        lookup = Lookup(story.headline, "news")
        others = (provider for provider in self._usable if provider.name != "google_news")
        errands = [Errand(provider, lookup) for provider in others if provider.serves(lookup)]
        exchanges = await self._fan_out(errands, lookup, MAX_HITS, deadline)
        return story.addresses_among(result for exchange in exchanges for result in exchange.results)

    async def health(self, deadline: Deadline) -> list[ProviderHealth]:
        """Calls no provider."""
        return await self._health.report(deadline)

    async def probe(self, deadline: Deadline) -> list[Attempt]:
        """Tries every provider that is on, and opens or closes its breaker."""
        return await self._health.probe(deadline)

    async def _fan_out(self, errands: list[Errand], lookup: Lookup, wanted: int, deadline: Deadline) -> list[Exchange]:
        fanout = Fanout(self._caller, self._breakers, wanted, deadline)
        return await fanout.run(errands, keyless_errand(lookup, self._settings))

    def _cache_key(self, request: SearchRequest) -> str:
        asked = request.model_dump(exclude={"max_results", "snippet_chars", "fresh"})
        usable = [provider.name for provider in self._usable]
        return json.dumps([asked, usable, self._settings.providers, self._settings.searxng_url])

    def _require_no_failure(self, exchanges: list[Exchange], attempts: list[Attempt]) -> None:
        if not exchanges and not self._usable:
            needs = "; ".join(f"{attempt.name} {attempt.detail}" for attempt in attempts)
            message = f"No provider in SCOUT_PROVIDERS is set up: {needs}. Set that, or name other providers."
            raise ScoutError("unavailable", message, retryable=False, attempts=attempts)
        if failed := [exchange for exchange in exchanges if not exchange.answered]:
            faults = ", ".join(dict.fromkeys(f"{each.errand.provider.name}: {each.outcome}" for each in failed))
            has_key = any(provider.general and provider.needs for provider in self._usable)
            advice = (
                "check the providers with `scout status`"
                if has_key
                else "set TAVILY_API_KEY, BRAVE_API_KEY or SEARXNG_URL"
            )
            message = (
                f"No general web provider answered ({faults}), so there may be results that Scout could not reach. "
                f"Try again in a few minutes; if it keeps happening, {advice}."
            )
            raise ScoutError("unavailable", message, attempts=attempts)


def _findings(request: SearchRequest, plan: Plan, exchanges: list[Exchange]) -> Findings:
    lookups = plan.lookups
    everything = merge(exchanges, fused=request.rerank)
    candidates = [candidate for candidate in everything if lookups[0].is_recent(candidate.published)]
    if everything and not candidates and request.recency == "auto":
        # The window was only a guess, and a guess must not cost the whole search.
        candidates, lookups = everything, [replace(lookup, recency="all") for lookup in lookups]
    is_timeline = request.rerank and request.scope == "news" and lookups[0].intent == "news"
    if request.rerank:
        candidates = rank(
            candidates, lookups, MAX_HITS, by_publisher=is_timeline, window_is_guess=request.recency == "auto"
        )
    all_answered = all(exchange.answered for exchange in exchanges)
    attempts = attempts_of(exchanges)
    asked = {attempt.name for attempt in attempts}
    return Findings(
        status="empty" if not candidates else "ok" if all_answered else "partial",
        intent=lookups[0].intent,
        recency=lookups[0].recency,
        variants=plan.variants,
        pool=[Found.of(candidate) for candidate in candidates[:MAX_HITS]],
        first_shown=request.max_results,
        is_timeline=is_timeline,
        attempts=attempts + [attempt for attempt in plan.unasked if attempt.name not in asked],
        searched_at=time.time(),
    )
