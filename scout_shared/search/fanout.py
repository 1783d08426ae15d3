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
LONG_GRACE_SECONDS = 1.9  # once a general web provider has found something, though not enough
RESERVE_SECONDS = 0.5  # of the deadline, for ranking and saving


class Fanout:
    """One search's calls. Every breaker is written before `run` returns, since Lambda freezes after the reply."""

    def __init__(self, caller: Caller, breakers: Breakers, wanted: int, deadline: Deadline) -> None:
        self._caller = caller
        self._breakers = breakers
        self._enough = min(wanted, ENOUGH_HITS)
        self._deadline = deadline
        self._calls_end = deadline.less(min(RESERVE_SECONDS, deadline.remaining / 4))
        self._grace = Grace()
        self._good: set[str] = set()

    async def run(self, errands: Sequence[Errand], last_resort: Errand | None) -> list[Exchange]:
        """`last_resort` is run if no general web provider answers."""
        await self._breakers.load(self._deadline)
        by_provider: dict[str, list[Errand]] = {}
        for errand in errands:
            by_provider.setdefault(errand.provider.name, []).append(errand)
        groups = await asyncio.gather(*map(self._ask, by_provider.values()))
        exchanges = [exchange for group in groups for exchange in group]
        if last_resort and not web_answered(exchanges) and not self._breakers[last_resort.provider.name].is_held:
            exchanges += await self._ask([last_resort])
        return exchanges

    async def _ask(self, errands: list[Errand]) -> list[Exchange]:
        name = errands[0].provider.breaker
        state = await self._breakers.admit(name, self._deadline)
        if state == "open":
            return [Exchange(errands[0], "skipped", suspension(self._breakers[name]))]
        is_trial = state == "trial"
        # A provider that has just failed is not worth queueing for.
        may_queue = not self._breakers[name].failures
        calls = (
            self._call(errand, may_queue=may_queue, may_retry=errand is errands[0] and not is_trial)
            for errand in (errands[:1] if is_trial else errands)
        )
        exchanges = await asyncio.gather(*calls)
        if report := report_of(exchanges, decisive=is_trial):
            await self._breakers.record(name, report, self._deadline)
        return exchanges

    async def _call(self, errand: Errand, *, may_queue: bool, may_retry: bool) -> Exchange:
        exchange = await self._caller.call(
            errand, self._calls_end, self._grace, may_queue=may_queue, may_retry=may_retry
        )
        if len(self._good) < self._enough and (good := _good_hits(exchange)):
            self._good.update(good)
            if len(self._good) >= self._enough:
                self._grace.end_within(GRACE_SECONDS)
            elif errand.provider.general:
                self._grace.end_within(LONG_GRACE_SECONDS)
        return exchange


def keyless_errand(lookup: Lookup, settings: Settings) -> Errand | None:
    return Errand(tavily.KEYLESS, lookup) if tavily.KEYLESS.is_on(settings) else None


def web_answered(exchanges: Sequence[Exchange]) -> bool:
    return any(exchange.answered and exchange.errand.provider.general for exchange in exchanges)


def report_of(exchanges: Sequence[Exchange], *, decisive: bool) -> Report | None:
    """One verdict on a provider's calls, so that many variants are still one failure. None if they prove nothing."""
    telling = max(exchanges, key=_weight)
    cause = telling.cause
    if decisive and not cause and telling.outcome == "error":
        cause = "error"
    if not (cause or telling.answered or telling.wait):
        return None
    detail = telling.detail if not telling.answered else "it asked for a pause" if telling.wait else None
    return Report(cause, detail, telling.wait, telling.ms, telling.quota_left, decisive)


def suspension(breaker: Breaker) -> str:
    seconds = math.ceil(breaker.open_until - time.time())
    rest = f"resting for {seconds} s more" if seconds > 0 else "on trial in another search"
    return f"{rest} after: {breaker.last_error}"


def _weight(exchange: Exchange) -> tuple[float, bool, bool, bool]:
    """Being told to stop outweighs an answer, which outweighs any other failure."""
    return exchange.wait or 0, exchange.cause in ("throttled", "blocked"), exchange.answered, bool(exchange.cause)


def _good_hits(exchange: Exchange) -> list[str]:
    """Those that pass the filters. A narrow source's must also match the query, or they could cut off better ones."""
    lookup = exchange.errand.lookup
    results = [result for result in exchange.allowed if lookup.is_recent(result.published)][: 2 * ENOUGH_HITS]
    good = results if exchange.errand.provider.general else on_topic(lookup.text, results)
    return [canonical(result.url) for result in good]
