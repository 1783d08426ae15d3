"""One call to a provider and what came of it."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from scout_shared.attempts import Attempt, Outcome
from scout_shared.net.messages import MEGABYTE, Response
from scout_shared.search.matching import has_strayed
from scout_shared.search.plan import Errand
from scout_shared.search.provider import ProviderError
from scout_shared.search.result import Result
from scout_shared.store.breakers import Cause

logger = logging.getLogger(__name__)

MAX_REPLY_BYTES = 2 * MEGABYTE
MAX_RESULTS = 100
OFF_TOPIC = "its results do not match the query"


class Exchange(NamedTuple):
    errand: Errand
    outcome: Outcome
    detail: str | None = None
    cause: Cause | None = None  # what the breaker is told; None for an answer, or a failure that is not the provider's
    results: Sequence[Result] = ()
    wait: float | None = None
    quota_left: int | None = None
    ms: int = 0

    @property
    def answered(self) -> bool:
        return self.outcome in ("ok", "empty")

    @property
    def allowed(self) -> list[Result]:
        """The results that pass the domain filters, which providers often ignore."""
        return [result for result in self.results if self.errand.lookup.allows(result.host)]


def interpret(errand: Errand, response: Response) -> Exchange:
    """Never raises, whatever the reply holds."""
    try:
        if len(response.body) > MAX_REPLY_BYTES:
            raise ProviderError("error", f"its reply is over {MAX_REPLY_BYTES // MEGABYTE} MB")
        answer = errand.provider.parse(response, errand.lookup)
    except ProviderError as error:
        wait = max(error.wait or 0, response.retry_after or 0) or None
        failure: Outcome = "error" if error.failure == "rejected" else error.failure
        return Exchange(errand, failure, str(error), error.failure, wait=wait)
    except Exception as error:
        # The reply may repeat a key, so only the fault's type is logged.
        logger.warning("Could not read a reply from %s: %s", errand.provider.name, type(error).__name__)
        return Exchange(errand, "error", "its reply could not be read; its layout may have changed", "error")
    results = answer.results[:MAX_RESULTS]
    # Nonsense queries get nonsense too, so only the probe holds this against a provider.
    if errand.provider.strays and has_strayed(errand.lookup.text, results):
        return Exchange(errand, "error", OFF_TOPIC, "rejected")
    outcome: Outcome = "ok" if results else "empty"
    return Exchange(errand, outcome, results=results, wait=answer.wait, quota_left=answer.quota_left)


def attempts_of(exchanges: Sequence[Exchange]) -> list[Attempt]:
    """One for each provider, and one more for each different way in which its calls failed."""
    groups: dict[tuple[str, Outcome | None], list[Exchange]] = {}
    for exchange in exchanges:
        failure = None if exchange.answered else exchange.outcome
        groups.setdefault((exchange.errand.provider.breaker, failure), []).append(exchange)
    return [_attempt(group) for group in groups.values()]


def _attempt(group: list[Exchange]) -> Attempt:
    telling = max(group, key=lambda exchange: exchange.outcome == "ok")
    provider = telling.errand.provider
    notes = (provider.mode, f"{len(group)} queries" if len(group) > 1 else None, telling.detail)
    slowest = max(exchange.ms for exchange in group)
    return Attempt(provider.name, telling.outcome, slowest, "; ".join(filter(None, notes)) or None)
