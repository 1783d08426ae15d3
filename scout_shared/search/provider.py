"""What a provider is: a declaration and two pure functions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from scout_shared.net.messages import Request, Response
from scout_shared.schemas.search import Intent
from scout_shared.search.lookup import Lookup
from scout_shared.search.result import Result
from scout_shared.settings import ProviderName, Settings

# `rejected` is an error that this one query may have caused, so it does not count against the provider.
Failure = Literal["throttled", "blocked", "error", "rejected"]


class ProviderError(Exception):
    """A reply that is no answer. `wait` is a pause, in seconds, that its body asks for."""

    def __init__(self, failure: Failure, detail: str, wait: float | None = None) -> None:
        super().__init__(detail)
        self.failure = failure
        self.wait = wait


class Answer(NamedTuple):
    results: list[Result]
    wait: float | None = None
    quota_left: int | None = None

    @classmethod
    def of(cls, entries: Iterable[Result | None], *, wait: float | None = None, quota_left: int | None = None) -> Self:
        """An entry that could not be read is dropped. If none could, the layout has changed."""
        listed = list(entries)
        results = [result for result in listed if result]
        if listed and not results:
            raise ProviderError("error", "none of its results had a web address; its layout may have changed")
        return cls(results, wait, quota_left)


class Pace(NamedTuple):
    burst: int
    per_second: float


@dataclass(frozen=True, slots=True)
class Provider:
    name: ProviderName
    build: Callable[[Lookup, Settings], Request]
    parse: Callable[[Response, Lookup], Answer]
    index: str  # providers that draw on one index do not confirm each other
    general: bool = False
    intents: tuple[Intent, ...] = ()  # those that it is asked for; none named means all
    suits: Callable[[Lookup], bool] = lambda _: True
    needs: tuple[str, ...] = ()  # the settings without which it is off
    paid: bool = False
    preference: float = 0.0  # from 0 to 1: how much its results are favoured over equal ones
    site: str | None = None  # where all of its results are, if in one place
    timeout: float = 5.0
    fair_seconds: float = 1.5  # it is given this long even when enough hits are in, and is late only after it
    pace: Callable[[Settings], Pace] = lambda _: Pace(300, 10)
    takes_variants: bool = True
    retries_throttle: bool = False
    strays: bool = False  # it is known to send well-formed results for some other query
    news_only: bool = False
    mode: str | None = None  # another way of calling it, with a breaker of its own

    @property
    def breaker(self) -> str:
        return f"{self.name}.{self.mode}" if self.mode else self.name

    def missing(self, settings: Settings) -> list[str]:
        """The variables that it needs and lacks."""
        return [name.upper() for name in self.needs if getattr(settings, name) is None]

    def is_listed(self, settings: Settings) -> bool:
        return not settings.providers or self.name in settings.providers

    def is_on(self, settings: Settings) -> bool:
        return self.is_listed(settings) and not self.missing(settings)

    def serves(self, lookup: Lookup) -> bool:
        is_routed = not self.intents or (lookup.intent in self.intents and bool(lookup.keywords(1)))
        return is_routed and self.suits(lookup) and (not self.site or lookup.may_allow_part_of(self.site))
