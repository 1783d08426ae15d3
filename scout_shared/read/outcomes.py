"""Words what a step did as entries of `attempts`."""

from scout_shared.attempts import Attempt, Outcome, Stopwatch
from scout_shared.errors import ScoutError
from scout_shared.read.trail import Finding

_OUTCOMES: dict[str, Outcome] = {
    "blocked": "blocked",
    "refused_url": "blocked",
    "rate_limited": "throttled",
    "timeout": "timeout",
    "not_found": "empty",
    "needs_javascript": "empty",
}


def failed_attempt(watch: Stopwatch, error: ScoutError) -> Attempt:
    return watch.stop(_OUTCOMES.get(error.code, "error"), error.message)


def attempts_of(watch: Stopwatch, finding: Finding, *, shows_hydration: bool) -> list[Attempt]:
    """Hydration data is read from the bytes that HTTP brought, so its time is counted there."""
    found = finding.found
    is_carried = shows_hydration and any(each.method == "hydration" for each in found.candidates)
    if found.refusal and finding.obstacle == "quota":
        attempt = watch.stop("throttled", found.refusal.message)
    elif found.refusal:
        attempt = failed_attempt(watch, found.refusal)
    elif found.thin or len(found.candidates) == is_carried:
        attempt = watch.stop("empty", finding.detail or "the page shows little or nothing until its scripts run")
    else:
        attempt = watch.stop("ok")
    if is_carried and not found.thin:
        return [attempt, Attempt("hydration", "ok")]
    if shows_hydration and finding.obstacle == "scripts":
        return [attempt, Attempt("hydration", "empty", detail="the page's scripts carry no article")]
    return [attempt]
