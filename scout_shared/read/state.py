"""The types of a read: a `ReadState` collects each `Step`'s `StepResult`, and the best becomes a `FetchedPage`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from scout_shared.attempts import Attempt, Outcome, Stopwatch
from scout_shared.deadline import Deadline
from scout_shared.document import Document, Notice
from scout_shared.errors import ScoutError
from scout_shared.extraction.candidates import Extraction
from scout_shared.extraction.formats.registry import FILE_METHODS
from scout_shared.schemas.read import PageRequest
from scout_shared.store.profiles import Profile
from scout_shared.text.dates import timestamp

CACHE_SECONDS = 600
# A read that ran short of time is repeated only for a caller with this many times its seconds.
RETRY_TIME_FACTOR = 1.5

# Why a read does not have its content yet.
Problem = Literal["not_fetched", "needs_scripts", "blocked", "rate_limited"]
# A field of the request that can switch a step off.
StepOption = Literal["render", "jina_fallback"]

_OUTCOMES: dict[str, Outcome] = {
    "blocked": "blocked",
    "refused_url": "blocked",
    "rate_limited": "throttled",
    "timeout": "timeout",
    "not_found": "empty",
    "needs_javascript": "empty",
}


class FetchedPage(BaseModel):
    """What a read returns and what the cache holds. Raise the cache's version in `Reader` when a field changes."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    document: Document
    content_hash: str
    final_url: str
    retrieved_at: str
    step: str  # the name of the step that found the document
    option: StepOption | None = None  # the request's field that can switch that step off
    untried: frozenset[StepOption] = frozenset()  # options whose steps did not run, and might add to a thin page
    short_seconds: float | None = None  # the read's time limit, if that may have cut the page short
    confidential: bool = False  # nothing of the page may enter the store

    # These describe one call, and are never set on the copy in the cache.
    cached: bool = False
    attempts: list[Attempt] = []

    @classmethod
    def of(cls, document: Document, final_url: str, step: str, **fields: Any) -> Self:
        return cls(
            document=document,
            content_hash=document.content_hash,
            final_url=final_url,
            retrieved_at=timestamp(),
            step=step,
            **fields,
        )

    @property
    def seconds_to_live(self) -> float:
        return CACHE_SECONDS - (datetime.now(UTC) - datetime.fromisoformat(self.retrieved_at)).total_seconds()

    def with_warning(self, notice: Notice) -> Self:
        return self.model_copy(update={"document": replace(self.document, warnings=(*self.document.warnings, notice))})

    def lacks_rendering(self, request: PageRequest) -> bool:
        return request.render == "always" and self.option != "render" and self.document.method not in FILE_METHODS


@dataclass(frozen=True, slots=True)
class StepResult:
    """What one step got from `url`: candidate documents, or the site's refusal."""

    url: str
    extraction: Extraction
    problem: Problem | None = None  # None when no later step can do better
    detail: str | None = None  # why it is empty

    def attempt(self, watch: Stopwatch) -> Attempt:
        if refusal := self.extraction.refusal:
            is_throttled = self.problem == "rate_limited"
            return watch.stop("throttled", refusal.message) if is_throttled else failed_attempt(watch, refusal)
        if self.extraction.thin or not self.extraction.candidates:
            return watch.stop("empty", self.detail or "the page shows little or nothing until its scripts run")
        return watch.stop("ok")


class ReadState:
    """One read in progress. Every caller that waits for the same page sees the same state."""

    def __init__(self, url: str, request: PageRequest, deadline: Deadline) -> None:
        self.request = request
        self.deadline = deadline
        self.seconds = deadline.remaining  # at the start
        self.attempts: list[Attempt] = []
        self.short_of_time = False  # a step was skipped or may have been cut short
        self.cache_hit = False
        self.start_url(url)

    def start_url(self, url: str) -> None:
        """Forgets what the steps found. One read can try several URLs, as it does for a Google News link."""
        self.url = url
        self.last_url = url  # after the redirects so far
        self.profile = Profile()  # what earlier reads learnt about the host
        self.confidential = False  # the URL, or one that it redirected to, is private or holds a secret
        self.problem: Problem | None = "not_fetched"
        self.results: dict[Step, StepResult] = {}
        self.errors: dict[Step, ScoutError] = {}
        self.skipped: list[Step] = []

    @property
    def disabled_options(self) -> frozenset[StepOption]:
        allowed: dict[StepOption, bool] = {
            "render": self.request.render != "never",
            "jina_fallback": self.request.jina_fallback,
        }
        return frozenset(option for option in allowed if not allowed[option])

    def has_reached(self, step: "Step") -> bool:
        return any(step.name == earlier.name for earlier in (*self.results, *self.errors, *self.skipped))


class Step(ABC):
    """One way to get a page. It declares what is special about it, so that no other code tests its name."""

    name: str  # as shown in `attempts` and stored in a host's profile
    option: StepOption | None = None
    # It requests the page from the site itself, so its error can be the read's. A service's error never is.
    asks_site = False
    # It runs however little time is left, and its failure ends the read.
    is_required = False

    @property
    def renders(self) -> bool:
        return self.option == "render"

    def skip_reason(self, state: ReadState) -> str | None:
        """Why the step must be skipped although the read has reached it."""
        return None

    @abstractmethod
    def timeout(self, state: ReadState) -> float:
        """The step's share of the seconds that are left."""

    @abstractmethod
    async def run(self, state: ReadState, deadline: Deadline) -> StepResult:
        """The site's answer, even if that is a refusal. Raises `ScoutError` if no answer came."""

    def attempts(self, result: StepResult, watch: Stopwatch) -> list[Attempt]:
        return [result.attempt(watch)]

    def skip_next_time(self, state: ReadState, page: FetchedPage) -> bool | None:
        """Whether later reads of this host should skip the step. None if this read did not show either way."""
        return None


def failed_attempt(watch: Stopwatch, error: ScoutError) -> Attempt:
    return watch.stop(_OUTCOMES.get(error.code, "error"), error.message)


def with_attempts(error: ScoutError, attempts: list[Attempt]) -> ScoutError:
    """A copy, since several callers may be given one error."""
    return ScoutError(
        error.code, error.message, retryable=error.retryable, retry_after=error.retry_after, attempts=attempts
    )
