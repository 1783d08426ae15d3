"""The outcome of a provider call: read from its response, and summarised for the breaker and for the reply."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from scout_shared.attempts import Attempt, Outcome
from scout_shared.net.messages import MEBIBYTE, Response
from scout_shared.search.matching import is_off_topic
from scout_shared.search.provider import ProviderCall, ProviderError, Result
from scout_shared.store.breakers import Cause, Report

logger = logging.getLogger(__name__)

MAX_REPLY_BYTES = 2 * MEBIBYTE
MAX_RESULTS = 100
OFF_TOPIC = "its results do not match the query"


class ProviderOutcome(NamedTuple):
    call: ProviderCall
    status: Outcome
    detail: str | None = None
    cause: Cause | None = None  # for the breaker; None after an answer, or a failure that is not the provider's fault
    results: Sequence[Result] = ()
    wait: float | None = None
    quota_left: int | None = None
    ms: int = 0

    @property
    def answered(self) -> bool:
        return self.status in ("ok", "empty")

    @property
    def allowed(self) -> list[Result]:
        """The results that pass the domain filters, which providers often ignore. An opaque link hides its path."""
        lookup = self.call.lookup
        return [
            result
            for result in self.results
            if (lookup.allows_all_of(result.host) if result.opaque else lookup.allows(result.url))
        ]


def interpret(call: ProviderCall, response: Response) -> ProviderOutcome:
    """Runs the provider's parser. Never raises, whatever the response holds."""
    try:
        if len(response.body) > MAX_REPLY_BYTES:
            raise ProviderError("error", f"its reply is over {MAX_REPLY_BYTES // MEBIBYTE} MB")
        parsed = call.provider.parse(response, call.lookup)
    except ProviderError as error:
        wait = max(error.wait or 0, response.retry_after or 0) or None
        failure: Outcome = "error" if error.failure == "rejected" else error.failure
        return ProviderOutcome(call, failure, str(error), error.failure, wait=wait)
    except Exception as error:
        # The reply may repeat a key, so only the exception's type is logged.
        logger.warning("Could not read a reply from %s: %s", call.provider.name, type(error).__name__)
        return ProviderOutcome(call, "error", "its reply could not be read; its layout may have changed", "error")
    results = parsed.results[:MAX_RESULTS]
    # A nonsense query also gets off-topic results, so this is `rejected`, which does not open the breaker.
    if call.provider.may_ignore_query and is_off_topic(call.lookup.text, results):
        return ProviderOutcome(call, "error", OFF_TOPIC, "rejected")
    status: Outcome = "ok" if results else "empty"
    return ProviderOutcome(call, status, results=results, wait=parsed.wait, quota_left=parsed.quota_left)


def web_answered(outcomes: Sequence[ProviderOutcome]) -> bool:
    """Whether any general provider answered, with or without results."""
    return any(outcome.answered and outcome.call.provider.general for outcome in outcomes)


def breaker_report(outcomes: Sequence[ProviderOutcome], *, decisive: bool) -> Report | None:
    """One report for all of a provider's calls in a search, so they count as one failure. None if it is blameless."""
    main = max(outcomes, key=_priority)
    if not (main.cause or main.answered):
        return None
    detail = main.detail if not main.answered else "it asked for a pause" if main.wait else None
    return Report(main.cause, detail, main.wait, main.ms, main.quota_left, decisive)


def _priority(outcome: ProviderOutcome) -> tuple[float, bool, int]:
    """A requested pause, a throttle or a block comes first, then an answer, then any other failure."""
    blame = 0 if outcome.cause is None else 1 if outcome.cause == "rejected" else 2
    return outcome.wait or 0, outcome.cause in ("throttled", "blocked"), 3 if outcome.answered else blame


def attempts_of(outcomes: Sequence[ProviderOutcome]) -> list[Attempt]:
    """One for each provider, and one more for each different way in which its calls failed."""
    groups: dict[tuple[str, Outcome | None], list[ProviderOutcome]] = {}
    for outcome in outcomes:
        failure = None if outcome.answered else outcome.status
        groups.setdefault((outcome.call.provider.breaker, failure), []).append(outcome)
    return [_attempt(group) for group in groups.values()]


def _attempt(group: list[ProviderOutcome]) -> Attempt:
    main = max(group, key=lambda outcome: outcome.status == "ok")
    provider = main.call.provider
    notes = (provider.mode, f"{len(group)} queries" if len(group) > 1 else None, main.detail)
    slowest = max(outcome.ms for outcome in group)
    return Attempt(provider.name, main.status, slowest, "; ".join(filter(None, notes)) or None)
