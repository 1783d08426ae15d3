"""Runs a search's calls at once, each provider behind its breaker."""

import asyncio
import math
import time
from collections.abc import Sequence

from scout_shared.deadline import Deadline
from scout_shared.search.caller import Caller
from scout_shared.search.canonical import canonical
from scout_shared.search.exchange import Exchange
from scout_shared.search.grace import Grace
from scout_shared.search.lookup import Lookup
from scout_shared.search.matching import on_topic
from scout_shared.search.plan import Errand
from scout_shared.search.providers import tavily
from scout_shared.settings import Settings
from scout_shared.store.breakers import Breaker, Breakers, Report

ENOUGH_HITS = 8  # or as many as were asked for, if that is fewer
GRACE_SECONDS = 0.4
PATIENCE_SECONDS = 1.9  # from the start, for a search that has something to say, though not enough
RESERVE_SECONDS = 0.5  # of the deadline, for ranking and saving
RETRY_PAUSE_SECONDS = 0.3
MAX_RETRY_PAUSE_SECONDS = 1.0


class Fanout:
    """One search's calls. Every breaker is written before `run` returns, since Lambda freezes after the reply."""

    def __init__(self, caller: Caller, breakers: Breakers, wanted: int, deadline: Deadline) -> None:
        self._caller = caller
        self._breakers = breakers
        self._enough = min(wanted, ENOUGH_HITS)
        self._deadline = deadline
        self._calls_end = deadline.less(min(RESERVE_SECONDS, deadline.remaining / 4))
        self._patience = Deadline.after(PATIENCE_SECONDS)
        self._grace = Grace()
        self._good: set[str] = set()
        self._retries: set[str] = set()  # the providers that have one left

    async def run(self, errands: Sequence[Errand], last_resort: Errand | None) -> list[Exchange]:
        """`last_resort` is run if no general web provider answers."""
        await self._breakers.load(self._deadline)
        general = {errand.provider.name for errand in errands if errand.provider.general}
        from_web, from_others = await asyncio.gather(
            self._ask_web([errand for errand in errands if errand.provider.name in general], last_resort),
            self._ask_each([errand for errand in errands if errand.provider.name not in general]),
        )
        return from_web + from_others

    async def _ask_web(self, errands: list[Errand], last_resort: Errand | None) -> list[Exchange]:
        exchanges = await self._ask_each(errands)
        if last_resort and not web_answered(exchanges) and not self._breakers[last_resort.provider.name].is_held:
            exchanges += await self._ask([last_resort])
        if web_answered(exchanges):
            self._limit_patience()
        return exchanges

    async def _ask_each(self, errands: list[Errand]) -> list[Exchange]:
        by_provider: dict[str, list[Errand]] = {}
        for errand in errands:
            by_provider.setdefault(errand.provider.name, []).append(errand)
        groups = await asyncio.gather(*map(self._ask, by_provider.values()))
        return [exchange for group in groups for exchange in group]

    async def _ask(self, errands: list[Errand]) -> list[Exchange]:
        provider = errands[0].provider
        state = await self._breakers.admit(provider.breaker, self._deadline)
        if state == "open":
            return [Exchange(errands[0], "skipped", suspension(self._breakers[provider.breaker]))]
        is_trial = state == "trial"
        if provider.retries_throttle and not is_trial:
            self._retries.add(provider.name)
        exchanges = await asyncio.gather(*map(self._call, errands[:1] if is_trial else errands))
        if report := report_of(exchanges, decisive=is_trial):
            await self._breakers.record(provider.breaker, report, self._deadline)
        return exchanges

    async def _call(self, errand: Errand) -> Exchange:
        provider = errand.provider
        # A provider that has just failed is not worth queueing for.
        may_queue = not self._breakers[provider.breaker].failures
        exchange = await self._caller.call(errand, self._calls_end, self._grace, may_queue=may_queue)
        pause = exchange.wait or RETRY_PAUSE_SECONDS
        has_time = pause <= MAX_RETRY_PAUSE_SECONDS and self._calls_end.remaining > pause + provider.fair_seconds
        if exchange.outcome == "throttled" and provider.name in self._retries and has_time:
            self._retries.remove(provider.name)
            await asyncio.sleep(pause)
            again = await self._call(errand)
            return again._replace(detail="; ".join(filter(None, (again.detail, "tried again after a 429"))))
        self._count(exchange)
        return exchange

    def _count(self, exchange: Exchange) -> None:
        if len(self._good) < self._enough:
            self._good.update(_good_hits(exchange))
        if len(self._good) >= self._enough:
            self._grace.end_within(GRACE_SECONDS)
        elif self._good:
            self._limit_patience()

    def _limit_patience(self) -> None:
        self._grace.end_within(max(GRACE_SECONDS, self._patience.remaining))


def keyless_errand(lookup: Lookup, settings: Settings) -> Errand | None:
    return Errand(tavily.KEYLESS, lookup) if tavily.KEYLESS.is_on(settings) else None


def web_answered(exchanges: Sequence[Exchange]) -> bool:
    return any(exchange.answered and exchange.errand.provider.general for exchange in exchanges)


def report_of(exchanges: Sequence[Exchange], *, decisive: bool) -> Report | None:
    """One verdict on a provider's calls, so that many variants are still one failure. None if they prove nothing."""
    telling = max(exchanges, key=_weight)
    if not (telling.cause or telling.answered):
        return None
    detail = telling.detail if not telling.answered else "it asked for a pause" if telling.wait else None
    return Report(telling.cause, detail, telling.wait, telling.ms, telling.quota_left, decisive)


def suspension(breaker: Breaker) -> str:
    seconds = math.ceil(breaker.open_until - time.time())
    rest = f"resting for {seconds} s more" if seconds > 0 else "on trial in another search"
    return f"{rest} after: {breaker.last_error}"


def _weight(exchange: Exchange) -> tuple[float, bool, int]:
    """Being told to stop outweighs an answer, which outweighs any other failure."""
    blame = 0 if exchange.cause is None else 1 if exchange.cause == "rejected" else 2
    return exchange.wait or 0, exchange.cause in ("throttled", "blocked"), 3 if exchange.answered else blame


def _good_hits(exchange: Exchange) -> list[str]:
    """Those that pass the filters. A narrow source's must also match the query, or they could cut off better ones."""
    lookup = exchange.errand.lookup
    results = [result for result in exchange.allowed if lookup.is_recent(result.published)][: 2 * ENOUGH_HITS]
    good = results if exchange.errand.provider.general else on_topic(lookup.text, results)
    return [canonical(result.url) for result in good]
