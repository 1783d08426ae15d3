"""Tries each provider on a query that it must be able to answer, and reports how each stands."""

import asyncio

from scout_shared.attempts import Attempt
from scout_shared.deadline import Deadline
from scout_shared.schemas.health import ProviderHealth
from scout_shared.search.caller import Caller
from scout_shared.search.exchange import OFF_TOPIC, Exchange, attempts_of
from scout_shared.search.fanout import RESERVE_SECONDS, report_of, suspension
from scout_shared.search.grace import Grace
from scout_shared.search.limits import Quotas
from scout_shared.search.lookup import Lookup
from scout_shared.search.matching import has_strayed
from scout_shared.search.plan import Errand
from scout_shared.search.provider import Provider
from scout_shared.search.providers import tavily
from scout_shared.search.providers.registry import PROVIDERS
from scout_shared.settings import Settings
from scout_shared.store.breakers import Breakers, Report
from scout_shared.text.dates import timestamp

# Every source, from news to preprints, has plenty on this.
PROBE_QUERY, PROBE_SUBREDDIT = "rust programming language", "rust"


class Health:
    def __init__(self, settings: Settings, caller: Caller, breakers: Breakers, quotas: Quotas) -> None:
        self._settings = settings
        self._caller = caller
        self._breakers = breakers
        self._quotas = quotas

    async def report(self, deadline: Deadline) -> list[ProviderHealth]:
        await self._breakers.load(deadline)
        return await asyncio.gather(*(self._standing(provider, deadline) for provider in PROVIDERS.values()))

    async def probe(self, deadline: Deadline) -> list[Attempt]:
        await self._breakers.load(deadline)
        usable = (provider for provider in PROVIDERS.values() if provider.is_on(self._settings))
        return attempts_of(await asyncio.gather(*(self._try(provider, deadline) for provider in usable)))

    async def _try(self, provider: Provider, deadline: Deadline) -> Exchange:
        errand = Errand(provider, Lookup(PROBE_QUERY, subreddit=PROBE_SUBREDDIT))
        breaker = self._breakers[provider.name]
        if provider.paid and not self._settings.probe_paid:
            return Exchange(errand, "skipped", "a probe would spend paid quota; SCOUT_PROBE_PAID allows it")
        if breaker.is_held:
            return Exchange(errand, "skipped", suspension(breaker))
        exchange = await self._caller.call(errand, deadline.less(RESERVE_SECONDS), Grace())
        if _is_junk(exchange):
            exchange = exchange._replace(outcome="error", detail=OFF_TOPIC, cause="junk")
        report = report_of([exchange], decisive=True)
        if exchange.outcome == "empty":
            # A quiet block looks like this, but so does a passing hiccup: it takes several to open the breaker.
            exchange = exchange._replace(detail="it found nothing for a query that has answers")
            report = Report("error", exchange.detail, exchange.wait, exchange.ms)
        if report:
            await self._breakers.record(provider.name, report, deadline, publish=True)
        return exchange

    async def _standing(self, provider: Provider, deadline: Deadline) -> ProviderHealth:
        if (
            provider is tavily.PROVIDER
            and provider.missing(self._settings)
            and self._breakers[tavily.KEYLESS.breaker].checked_at
        ):
            provider = tavily.KEYLESS
        breaker, is_on = self._breakers[provider.breaker], provider.is_on(self._settings)
        is_metered = is_on and provider.paid
        return ProviderHealth(
            name=provider.name,
            state=breaker.state if is_on else "off",
            general=provider.general,
            latency_ms=breaker.latency_ms,
            last_error=breaker.last_error,
            checked_at=_iso(breaker.checked_at),
            retry_at=_iso(breaker.open_until) if breaker.state == "open" else None,
            quota_left=await self._quotas.left(provider.name, deadline) if is_metered else breaker.quota_left,
        )


def _is_junk(exchange: Exchange) -> bool:
    # Some sources match on text that their results do not show, so any one word of the query will do.
    return exchange.detail == OFF_TOPIC or all(has_strayed(word, exchange.results) for word in PROBE_QUERY.split())


def _iso(moment: float) -> str | None:
    return timestamp(moment) if moment else None
