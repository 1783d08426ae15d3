"""Makes one call to a provider: paced, counted, timed, and ending in an Exchange whatever happens."""

import asyncio
import time

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.fetch import Fetcher
from scout_shared.search.exchange import Exchange, interpret
from scout_shared.search.grace import Grace
from scout_shared.search.limits import Pacer, Quotas
from scout_shared.search.plan import Errand
from scout_shared.settings import Settings
from scout_shared.text.markup import one_line
from scout_shared.threads import COMPUTE

MAX_QUEUE_SECONDS = 3.0
MAX_DETAIL_CHARS = 200

_CLOCK_SLACK = 0.05


class Caller:
    def __init__(self, settings: Settings, fetcher: Fetcher, quotas: Quotas) -> None:
        self._settings = settings
        self._fetcher = fetcher
        self._quotas = quotas
        self._pacers: dict[str, Pacer] = {}

    async def call(self, errand: Errand, deadline: Deadline, grace: Grace, *, may_queue: bool = True) -> Exchange:
        provider = errand.provider
        if refusal := await self._refusal(errand, deadline, may_queue):
            return Exchange(errand, "skipped", refusal)
        started = time.monotonic()
        try:
            async with grace.limit(provider.fair_seconds):
                request = provider.build(errand.lookup, self._settings)
                response = await self._fetcher.fetch(request, deadline.within(provider.timeout))
            exchange = await COMPUTE.run(interpret, errand, response)
        except TimeoutError:
            exchange = Exchange(errand, "timeout", "too slow; the search went on without it", "late")
        except ScoutError as error:
            if error.code == "timeout":
                exchange = Exchange(errand, "timeout", error.message, "late")
            else:
                exchange = Exchange(errand, "error", error.message, "error")
        seconds = time.monotonic() - started
        if exchange.cause == "late" and seconds < provider.fair_seconds - _CLOCK_SLACK:
            exchange = Exchange(errand, "timeout", "the search had too little time left to wait for it")
        detail = exchange.detail and one_line(self._settings.scrubbed(exchange.detail), MAX_DETAIL_CHARS)
        return exchange._replace(detail=detail, ms=round(1000 * seconds))

    async def _refusal(self, errand: Errand, deadline: Deadline, may_queue: bool) -> str | None:
        """Waits for the provider's turn, or says why it is not to be called."""
        provider = errand.provider
        if deadline.expired:
            return "the search had no time left"
        if provider.name not in self._pacers:
            self._pacers[provider.name] = Pacer(provider.pace(self._settings))
        patience = min(MAX_QUEUE_SECONDS, deadline.remaining / 2) if may_queue else 0
        wait = self._pacers[provider.name].reserve(patience)
        if wait is None:
            return "held back to keep within its rate limit; try again in a few seconds"
        await asyncio.sleep(wait)
        return await self._quotas.refusal(provider.name, deadline) if provider.paid else None
