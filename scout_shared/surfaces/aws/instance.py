"""What one Lambda instance keeps between calls: an event loop, and an engine with its connections."""

import asyncio
from collections.abc import Coroutine
from typing import Any, Protocol, TypeVar

from scout_shared.deadline import CALL_SECONDS, Deadline
from scout_shared.engine import Engine
from scout_shared.surfaces.aws import end_cold_start
from scout_shared.surfaces.aws.configuration import Configuration

T = TypeVar("T")

# Kept back from the time that Lambda has left, for the last writes and the reply.
_MARGIN_SECONDS = 2.5


class LambdaContext(Protocol):
    aws_request_id: str

    def get_remaining_time_in_millis(self) -> int: ...


class Instance:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self.configuration = Configuration()
        self._engine: Engine | None = None

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            return self._loop.run_until_complete(work)
        finally:
            end_cold_start()

    def engine(self) -> Engine:
        """A new one when a secret has changed. Raises `unavailable` when the settings cannot be had."""
        settings = self.configuration.settings()
        if self._engine is None or (self._engine.settings is not settings and self._engine.settings != settings):
            if self._engine:
                self.run(self._engine.aclose())
            self._engine = Engine(settings)
        return self._engine


def deadline_of(context: LambdaContext) -> Deadline:
    left = context.get_remaining_time_in_millis() / 1000
    return Deadline.after(min(CALL_SECONDS, left - min(_MARGIN_SECONDS, left * 0.4)))
