"""What one provider or reader step did. It feeds the reply, the breakers, the site profiles and the metrics."""

import time
from dataclasses import dataclass
from typing import Literal

Outcome = Literal["ok", "empty", "throttled", "blocked", "timeout", "error", "skipped"]


@dataclass(frozen=True, slots=True)
class Attempt:
    name: str
    outcome: Outcome
    ms: int = 0
    detail: str | None = None


class Stopwatch:
    """Times one step and words its Attempt."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._started = time.monotonic()

    def stop(self, outcome: Outcome, detail: str | None = None) -> Attempt:
        return Attempt(self._name, outcome, round(1000 * (time.monotonic() - self._started)), detail)
