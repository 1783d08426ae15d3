"""Reports each provider's health, and probes it with a query that it must be able to answer."""

import asyncio

from scout_shared.attempts import Attempt
from scout_shared.deadline import Deadline
from scout_shared.schemas.health import ProviderHealth
from scout_shared.search.fanout import RESERVE_SECONDS, GracePeriod, ProviderClient, skipped_by_breaker
from scout_shared.search.limits import Quotas
from scout_shared.search.lookup import Lookup
from scout_shared.search.matching import is_off_topic
from scout_shared.search.outcome import OFF_TOPIC, ProviderOutcome, attempts_of, breaker_report
from scout_shared.search.provider import Provider, ProviderCall
from scout_shared.search.providers.registry import PROVIDERS
from scout_shared.settings import Settings
from scout_shared.store.breakers import Breakers, Report
from scout_shared.text.dates import timestamp

# Every source, from news to preprints, has plenty on this.
PROBE_QUERY, PROBE_SUBREDDIT = "rust programming language", "rust"


class ProviderMonitor:
    def __init__(self, settings: Settings, client: ProviderClient, breakers: Breakers, quotas: Quotas) -> None:
        self._settings = settings
        self._client = client
        self._breakers = breakers
        self._quotas = quotas

    async def report(self, deadline: Deadline) -> list[ProviderHealth]:
        """From the stored breakers and quotas, without calling any provider."""
        await self._breakers.load(deadline)
        return await asyncio.gather(*(self._status(provider, deadline) for provider in PROVIDERS.values()))

    async def probe(self, deadline: Deadline) -> list[Attempt]:
        """Tries every provider that is on, and opens or closes its breaker."""
        await self._breakers.load(deadline)
        in_use = (each for each in map(self._mode_in_use, PROVIDERS.values()) if each.is_on(self._settings))
        due = (each for each in in_use if not each.mode or self._breakers[each.breaker].state == "trial")
        return attempts_of(await asyncio.gather(*(self._probe_one(provider, deadline) for provider in due)))

    async def _probe_one(self, provider: Provider, deadline: Deadline) -> ProviderOutcome:
        call = ProviderCall(provider, Lookup(PROBE_QUERY, subreddit=PROBE_SUBREDDIT))
        breaker = self._breakers[provider.breaker]
        # A trial is one call that the next search would make anyway. Left for that, a quiet stack would stay in alarm.
        may_spend = not provider.paid or self._settings.probe_paid
        if not may_spend and await self._breakers.admit(provider.breaker, deadline) != "trial":
            return ProviderOutcome(call, "skipped", "a probe would spend paid quota; SCOUT_PROBE_PAID allows it")
        if breaker.is_held:
            return skipped_by_breaker(call, breaker)
        outcome = await self._client.send(call, deadline.less(RESERVE_SECONDS), GracePeriod(), breaker)
        if _is_junk(outcome):
            outcome = outcome._replace(status="error", detail=OFF_TOPIC, cause="junk")
        report = breaker_report([outcome], decisive=True)
        if outcome.status == "empty":
            # This may be a silent block or a transient fault, so it takes several to open the breaker.
            outcome = outcome._replace(detail="it found nothing for a query that has answers")
            report = Report("error", outcome.detail, outcome.wait, outcome.ms)
        if report:
            await self._breakers.record(provider.breaker, report, deadline, publish=True)
        return outcome

    def _mode_in_use(self, provider: Provider) -> Provider:
        fallback = provider.fallback
        if fallback and provider.missing(self._settings) and self._breakers[fallback.breaker].checked_at:
            return fallback
        return provider

    async def _status(self, provider: Provider, deadline: Deadline) -> ProviderHealth:
        provider = self._mode_in_use(provider)
        breaker, is_on = self._breakers[provider.breaker], provider.is_on(self._settings)
        is_metered = is_on and provider.paid
        return ProviderHealth(
            name=provider.name,
            state=breaker.state if is_on else "off",
            general=provider.general,
            latency_ms=breaker.latency_ms,
            last_error=breaker.last_error if is_on else None,
            checked_at=timestamp(breaker.checked_at) if breaker.checked_at else None,
            retry_at=timestamp(breaker.open_until) if breaker.state == "open" else None,
            quota_left=await self._quotas.left(provider.name, deadline) if is_metered else breaker.quota_left,
        )


def _is_junk(outcome: ProviderOutcome) -> bool:
    # Some sources match on text that their results do not show, so any one word of the query will do.
    return outcome.detail == OFF_TOPIC or all(is_off_topic(word, outcome.results) for word in PROBE_QUERY.split())
