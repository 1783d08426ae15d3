"""Circuit breakers that every instance shares. In DynamoDB they are written only on failure and recovery."""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict

from scout_shared.deadline import Deadline
from scout_shared.store.base import ABSENT, ConflictError, Record, StoreError, TimedStore

# `rejected` is a failure that one odd query may have caused: it is recorded, but counts only in a trial or a probe.
Cause = Literal["throttled", "blocked", "junk", "late", "error", "rejected"]
State = Literal["closed", "open", "trial"]

# How many failures in a row open a breaker, and for how many seconds. Each failed trial doubles the time.
SUSPENSIONS: dict[Cause, tuple[int, float]] = {
    "throttled": (1, 180),
    "blocked": (1, 180),
    "junk": (1, 900),
    "late": (3, 120),
    "error": (3, 60),
    "rejected": (1, 60),
}
MAX_SUSPENSION_SECONDS = 1800
MAX_WAIT_SECONDS = 86_400
STREAK_SECONDS = 3600  # failures further apart than this are not in a row
TRIAL_SECONDS = 30  # after this, a trial that never reported is given to another caller
TRUST_SECONDS = 2.0  # how long breakers read from the store are used before they are read again
LOCAL_PUBLISH_SECONDS = 60

_GROUP = "breakers/v1"
_KEEP_SECONDS = 2 * MAX_WAIT_SECONDS
_WRITE_TRIES = 4


class Report(NamedTuple):
    """The outcome of one call to a service."""

    cause: Cause | None = None  # None for a success
    detail: str | None = None
    wait: float | None = None  # the pause that the service itself asked for, which a success may carry too
    latency_ms: int | None = None
    quota_left: int | None = None
    decisive: bool = False  # a trial or a probe, which opens or closes the breaker at once


class Breaker(BaseModel):
    """Times are seconds since the epoch."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    failures: int = 0
    trips: int = 0
    open_until: float = 0  # 0 when closed; in the past when a trial is due
    trial_until: float = 0
    held_until: float = 0  # the end of the service's own Retry-After, which the probe obeys too
    last_error: str | None = None  # None again after a recovery
    checked_at: float = 0
    latency_ms: int | None = None
    usual_ms: int = 0  # rises at once to a slow answer's latency, and falls by degrees
    quota_left: int | None = None

    @property
    def state(self) -> State:
        if not self.open_until:
            return "closed"
        return "open" if self.open_until > time.time() else "trial"

    @property
    def is_held(self) -> bool:
        return self.held_until > time.time()

    def after(self, report: Report) -> Self:
        now = time.time()
        seen = {"latency_ms": report.latency_ms, "quota_left": report.quota_left, "last_error": report.detail}
        changes = {name: value for name, value in seen.items() if value is not None}
        new = self.model_copy(update=changes | self._state_after(report, now) | {"checked_at": now})
        if report.cause or new.open_until:
            return new
        ms = report.latency_ms or 0
        return new.model_copy(update={"last_error": None, "usual_ms": max(ms, (4 * self.usual_ms + ms) // 5)})

    def _state_after(self, report: Report, now: float) -> dict[str, float]:
        if report.wait is not None:
            until = max(self.held_until, now + min(max(report.wait, 1), MAX_WAIT_SECONDS))
            return {"open_until": until, "held_until": until, "trial_until": 0}
        if self.is_held or (self.open_until and not report.decisive):
            return {}  # the call was under way before the breaker opened
        if report.cause == "rejected" and not report.decisive:
            return {}
        if report.cause is None:
            return {"failures": 0, "trips": 0, "open_until": 0, "trial_until": 0}
        failures = self.failures + 1 if now - self.checked_at < STREAK_SECONDS else 1
        enough, seconds = SUSPENSIONS[report.cause]
        if failures < enough and not report.decisive:
            return {"failures": failures}
        until = now + min(seconds * 2 ** min(self.trips, 10), MAX_SUSPENSION_SECONDS)
        return {"failures": failures, "trips": self.trips + 1, "open_until": until, "trial_until": 0}


class Breakers:
    """While the store is down, they go on working within this process."""

    def __init__(self, store: TimedStore) -> None:
        self._store = store
        self._known: dict[str, Breaker] = defaultdict(Breaker)
        self._versions: dict[str, str] = {}
        self._changing: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._loading = asyncio.Lock()
        self._trusted = Deadline(0)
        self._published: dict[str, Deadline] = defaultdict(lambda: Deadline(0))

    def __getitem__(self, name: str) -> Breaker:
        return self._known[name]

    async def load(self, deadline: Deadline) -> None:
        """Reads every breaker from the store, at most once in TRUST_SECONDS."""
        async with self._loading:
            if not self._trusted.expired:
                return
            before = dict(self._versions)
            with contextlib.suppress(StoreError):
                for name, record in (await self._store.list(_GROUP, deadline)).items():
                    # What this process wrote during the read is newer than what the read found.
                    if record.version != before.get(name) == self._versions.get(name):
                        self._adopt(name, record)
            self._trusted = Deadline.after(TRUST_SECONDS)

    async def admit(self, name: str, deadline: Deadline) -> State:
        """`closed` to call the service, `open` to skip it, or `trial` (half-open) for the one caller that tests it."""

        def claim(breaker: Breaker) -> Breaker:
            if breaker.state != "trial" or breaker.trial_until > time.time():
                return breaker
            return breaker.model_copy(update={"trial_until": time.time() + TRIAL_SECONDS})

        if self[name].state == "trial" and await self._change(name, claim, deadline):
            return "trial"
        return "closed" if self[name].state == "closed" else "open"

    async def record(self, name: str, report: Report, deadline: Deadline, *, publish: bool = False) -> None:
        """`publish` shares the figures with other instances even if the breaker stays as it was."""
        # A laptop has no scheduled probe to give `scout status` its figures, and its writes cost nothing.
        if self._store.kind == "sqlite" and self._published[name].expired:
            self._published[name], publish = Deadline.after(LOCAL_PUBLISH_SECONDS), True
        await self._change(name, lambda breaker: breaker.after(report), deadline, publish)

    async def _change(
        self, name: str, change: Callable[[Breaker], Breaker], deadline: Deadline, publish: bool = False
    ) -> bool:
        """Whether the breaker's state changed. After a write conflict, `change` is retried on the stored value."""
        async with self._changing[name]:
            for tries_left in reversed(range(_WRITE_TRIES)):
                old = self[name]
                new = self._known[name] = change(old)
                if not publish and _shared_fields(new) == _shared_fields(old):
                    return False
                try:
                    if await self._save(name, new, deadline, catch_up=tries_left > 0):
                        break
                except StoreError:
                    break
            return True

    async def _save(self, name: str, breaker: Breaker, deadline: Deadline, *, catch_up: bool) -> bool:
        value, expected = breaker.model_dump_json().encode(), self._versions.get(name, ABSENT)
        try:
            version = await self._store.put(_GROUP, name, value, deadline, ttl=_KEEP_SECONDS, expect=expected)
        except ConflictError:
            if catch_up:
                self._adopt(name, await self._store.get(_GROUP, name, deadline) or Record(b"{}", ABSENT))
            return False
        self._known[name], self._versions[name] = breaker, version
        return True

    def _adopt(self, name: str, record: Record) -> None:
        self._versions[name] = record.version
        try:
            self._known[name] = Breaker.model_validate_json(record.value)
        except ValueError:
            self._known[name] = Breaker()


def _shared_fields(breaker: Breaker) -> tuple[object, ...]:
    """The fields whose change is worth a write to the store."""
    return breaker.failures, breaker.open_until, breaker.trial_until, breaker.last_error
