"""The record of one read: what each step did and found, and what is still lacking."""

from dataclasses import dataclass, field
from typing import Literal

from scout_shared.attempts import Attempt
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.extraction.candidates import Extraction
from scout_shared.schemas.read import PageRequest
from scout_shared.store.profiles import Profile

# What stands between a read and its content: the page is unasked, is built by scripts, is walled, or is rationed.
Obstacle = Literal["unasked", "scripts", "wall", "quota"]


@dataclass(slots=True)
class Log:
    """What a call has done so far. Every caller that waits on the call can see it."""

    deadline: Deadline
    seconds: float  # that the call had at its start
    attempts: list[Attempt] = field(default_factory=list)
    hurried: bool = False  # a step had too little time


@dataclass(frozen=True, slots=True)
class Finding:
    """What one step saw at `url`."""

    url: str
    found: Extraction
    obstacle: Obstacle | None = None  # None when no further step can do better
    detail: str | None = None


@dataclass(slots=True)
class Trail:
    """One address on its way through the chain."""

    url: str
    request: PageRequest
    log: Log
    profile: Profile
    confidential: bool
    last_url: str  # where redirects have led so far
    obstacle: Obstacle | None = "unasked"
    findings: dict[str, Finding] = field(default_factory=dict)  # by step, as are the next two
    errors: dict[str, ScoutError] = field(default_factory=dict)
    excuses: dict[str, str] = field(default_factory=dict)

    def has_met(self, step: str) -> bool:
        return step in self.findings or step in self.errors or step in self.excuses


def with_attempts(error: ScoutError, attempts: list[Attempt]) -> ScoutError:
    """A copy, since several callers may be given one error."""
    return ScoutError(
        error.code, error.message, retryable=error.retryable, retry_after=error.retry_after, attempts=attempts
    )
