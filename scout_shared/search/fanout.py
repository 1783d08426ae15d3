"""Makes a search's provider calls concurrently, within their circuit breakers, rate limits and timeouts."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.fetch import Fetcher
from scout_shared.net.messages import Response
from scout_shared.search.limits import Quotas, TokenBucket
from scout_shared.search.matching import on_topic
from scout_shared.search.merge import canonical
from scout_shared.search.outcome import ProviderOutcome, breaker_report, interpret, web_answered
from scout_shared.search.provider import Provider, ProviderCall
from scout_shared.settings import Settings
from scout_shared.store.breakers import SUSPENSIONS, Breaker, Breakers
from scout_shared.text.markup import one_line
from scout_shared.threads import COMPUTE, Threads

ENOUGH_HITS = 8  # or as many as were asked for, if that is fewer
GRACE_SECONDS = 0.4  # how long slow providers are awaited once there are enough hits
SOFT_TIMEOUT_SECONDS = 1.9  # the same, from the start of the search, once there are any
USUAL_LATENCY_MARGIN = 1.5  # a provider is not late until it has taken this many times its usual latency
RESERVE_SECONDS = 0.5  # of the deadline, for ranking and saving
RETRY_PAUSE_SECONDS = 0.3
MAX_RETRY_PAUSE_SECONDS = 1.0
MAX_QUEUE_SECONDS = 3.0  # the longest wait for a rate limit
MAX_DETAIL_CHARS = 200

_CLOCK_SLACK = 0.05
_SIGNING = Threads("signing", 4)


class GracePeriod:
    """A timeout shared by a search's requests. It is unset until `end_within` is called."""

    def __init__(self) -> None:
        self._ends_at: float | None = None
        self._waiting: dict[asyncio.Timeout, float] = {}

    def end_within(self, seconds: float) -> None:
        """Can only make the end earlier."""
        self._ends_at = min(self._ends_at or math.inf, asyncio.get_running_loop().time() + seconds)
        for timeout, earliest in self._waiting.items():
            if not timeout.expired():
                timeout.reschedule(max(self._ends_at, earliest))

    @asynccontextmanager
    async def limit(self, min_wait: float) -> AsyncIterator[None]:
        """Raises TimeoutError when the period is over and the block has run for at least `min_wait` seconds."""
        earliest = asyncio.get_running_loop().time() + min_wait
        async with asyncio.timeout_at(self._ends_at and max(self._ends_at, earliest)) as timeout:
            self._waiting[timeout] = earliest
            try:
                yield
            finally:
                del self._waiting[timeout]


class ProviderClient:
    """Sends single calls, and holds the rate limits that all searches share. The only code that contacts a provider."""

    def __init__(self, settings: Settings, fetcher: Fetcher, quotas: Quotas) -> None:
        self._settings = settings
        self._fetcher = fetcher
        self._quotas = quotas
        self._buckets: dict[str, TokenBucket] = {}

    async def send(
        self, call: ProviderCall, deadline: Deadline, grace: GracePeriod, breaker: Breaker
    ) -> ProviderOutcome:
        """A failure is returned as an outcome, not raised."""
        provider = call.provider
        min_wait = _min_wait(provider, breaker)
        may_queue = not breaker.failures  # a provider that has just failed is not worth queueing for
        if skip_reason := await self._acquire(provider, deadline, may_queue):
            return ProviderOutcome(call, "skipped", skip_reason)
        started = time.monotonic()
        try:
            async with grace.limit(min_wait):
                response = await self._fetch(call, deadline.within(provider.timeout))
            outcome = await COMPUTE.run(interpret, call, response)
        except TimeoutError:
            outcome = ProviderOutcome(call, "timeout", "too slow; the search went on without it", "late")
        except ScoutError as error:
            if error.code == "timeout":
                outcome = ProviderOutcome(call, "timeout", error.message, "late")
            else:
                outcome = ProviderOutcome(call, "error", error.message, "error")
        seconds = time.monotonic() - started
        if outcome.cause == "late" and seconds < min_wait - _CLOCK_SLACK:
            outcome = ProviderOutcome(call, "timeout", "the search had too little time left to wait for it")
        detail = outcome.detail and one_line(self._settings.scrubbed(outcome.detail), MAX_DETAIL_CHARS)
        return outcome._replace(detail=detail, ms=round(1000 * seconds))

    async def _fetch(self, call: ProviderCall, deadline: Deadline) -> Response:
        request = call.provider.build(call.lookup, self._settings)
        if call.provider.sign:
            try:
                request = await asyncio.wait_for(_SIGNING.run(call.provider.sign, request), deadline.remaining)
            except TimeoutError:
                raise ScoutError("timeout", "its credentials could not be fetched in time") from None
        return await self._fetcher.fetch(request, deadline)

    async def _acquire(self, provider: Provider, deadline: Deadline, may_queue: bool) -> str | None:
        """Waits for the rate limit and takes from the daily quota. Returns the reason if the call must be skipped."""
        if deadline.expired:
            return "the search had no time left"
        bucket = self._buckets.setdefault(provider.name, TokenBucket(provider.rate(self._settings)))
        wait = bucket.reserve(min(MAX_QUEUE_SECONDS, deadline.remaining / 2) if may_queue else 0)
        if wait is None:
            return "held back to keep within its rate limit; try again in a few seconds"
        await asyncio.sleep(wait)
        return await self._quotas.take(provider.name, deadline) if provider.paid else None


class Fanout:
    """One search's calls. Every breaker is written before `run` returns, since Lambda freezes after the reply."""

    def __init__(
        self, client: ProviderClient, breakers: Breakers, standbys: Sequence[Provider], wanted: int, deadline: Deadline
    ) -> None:
        self._standbys = standbys
        self._client = client
        self._breakers = breakers
        self._enough = min(wanted, ENOUGH_HITS)
        self._deadline = deadline
        self._calls_end = deadline.less(min(RESERVE_SECONDS, deadline.remaining / 4))
        self._soft_timeout = Deadline.after(SOFT_TIMEOUT_SECONDS)
        self._grace = GracePeriod()
        self._good_urls: set[str] = set()
        self._has_web_hits = False
        self._may_retry: set[str] = set()  # the providers that have a retry left

    async def run(self, calls: Sequence[ProviderCall], fallbacks: Sequence[ProviderCall]) -> list[ProviderOutcome]:
        """`fallbacks` are tried in turn for as long as no general provider has answered."""
        await self._breakers.load(self._deadline)
        by_provider: dict[str, list[ProviderCall]] = {}
        for call in calls:
            by_provider.setdefault(call.provider.name, []).append(call)
        general = {call.provider.name for call in calls if call.provider.general}
        from_web, from_others = await asyncio.gather(
            self._call_general([group for name, group in by_provider.items() if name in general], fallbacks),
            self._call_all([group for name, group in by_provider.items() if name not in general]),
        )
        return from_web + from_others

    async def _call_general(
        self, groups: list[list[ProviderCall]], fallbacks: Sequence[ProviderCall]
    ) -> list[ProviderOutcome]:
        outcomes = await self._call_all(groups)
        for fallback in fallbacks:
            # A provider that asked for a pause is not called in another mode either.
            if not web_answered(outcomes) and not self._breakers[fallback.provider.name].is_held:
                outcomes += await self._call_provider([fallback])
        if web_answered(outcomes):
            self._apply_soft_timeout()
        return outcomes

    async def _call_all(self, groups: list[list[ProviderCall]]) -> list[ProviderOutcome]:
        return [outcome for group in await asyncio.gather(*map(self._call_in_turn, groups)) for outcome in group]

    async def _call_in_turn(self, calls: list[ProviderCall]) -> list[ProviderOutcome]:
        """One provider's calls. The wordings that a paid one leaves unanswered go to the next standby."""
        outcomes = await self._call_provider(calls)
        for standby in self._standbys if calls[0].provider.paid else ():
            answered = [outcome.call.lookup for outcome in outcomes if outcome.answered]
            if left := [ProviderCall(standby, call.lookup) for call in calls if call.lookup not in answered]:
                outcomes += await self._call_provider(left)
        return outcomes

    async def _call_provider(self, calls: list[ProviderCall]) -> list[ProviderOutcome]:
        """All of one provider's calls, behind its breaker. A breaker on trial lets only the first through."""
        provider = calls[0].provider
        state = await self._breakers.admit(provider.breaker, self._deadline)
        if state == "open":
            return [skipped_by_breaker(calls[0], self._breakers[provider.breaker])]
        is_trial = state == "trial"
        if provider.retries_throttle and not is_trial:
            self._may_retry.add(provider.name)
        outcomes = await asyncio.gather(*map(self._send, calls[:1] if is_trial else calls))
        if report := breaker_report(outcomes, decisive=is_trial):
            await self._breakers.record(provider.breaker, report, self._deadline)
        return outcomes

    async def _send(self, call: ProviderCall) -> ProviderOutcome:
        provider = call.provider
        outcome = await self._client.send(call, self._calls_end, self._grace, self._breakers[provider.breaker])
        pause = outcome.wait or RETRY_PAUSE_SECONDS
        has_time = pause <= MAX_RETRY_PAUSE_SECONDS and self._calls_end.remaining > pause + provider.min_wait
        if outcome.status == "throttled" and provider.name in self._may_retry and has_time:
            self._may_retry.remove(provider.name)
            await asyncio.sleep(pause)
            retry = await self._send(call)
            return retry._replace(detail="; ".join(filter(None, (retry.detail, "tried again after a 429"))))
        self._count_hits(outcome)
        return outcome

    def _count_hits(self, outcome: ProviderOutcome) -> None:
        """A specialised source's hits are no substitute for the web's, so alone they never end the wait."""
        is_general = outcome.call.provider.general
        if len(self._good_urls) < self._enough or (is_general and not self._has_web_hits):
            found = _good_urls(outcome)
            self._good_urls.update(found)
            self._has_web_hits |= is_general and bool(found)
        if not self._has_web_hits:
            return
        if len(self._good_urls) >= self._enough:
            self._grace.end_within(GRACE_SECONDS)
        else:
            self._apply_soft_timeout()

    def _apply_soft_timeout(self) -> None:
        self._grace.end_within(max(GRACE_SECONDS, self._soft_timeout.remaining))


def _min_wait(provider: Provider, breaker: Breaker) -> float:
    """A trial gets the whole timeout, so that a provider that is only slow shows how slow.

    So does the call that could open the breaker of a provider that the operator set up.
    """
    is_last_chance = provider.needs and breaker.failures + 1 >= SUSPENSIONS["late"][0]
    if breaker.state == "trial" or is_last_chance:
        return provider.timeout
    return min(provider.timeout, max(provider.min_wait, USUAL_LATENCY_MARGIN * breaker.usual_ms / 1000))


def skipped_by_breaker(call: ProviderCall, breaker: Breaker) -> ProviderOutcome:
    seconds = math.ceil(breaker.open_until - time.time())
    state = f"resting for {seconds} s more" if seconds > 0 else "on trial in another search"
    return ProviderOutcome(call, "skipped", f"{state} after: {breaker.last_error}")


def _good_urls(outcome: ProviderOutcome) -> list[str]:
    """The results that pass the filters. A specialised provider's must be on topic too, or junk would end the wait."""
    provider, lookup = outcome.call
    results = [result for result in outcome.allowed if lookup.is_recent(result.published)][: 2 * ENOUGH_HITS]
    return [canonical(result.url) for result in (results if provider.general else on_topic(lookup.text, results))]
