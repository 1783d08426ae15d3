"""The interface through which every surface runs an operation, and its in-process implementation."""

import asyncio
import logging
import time
import traceback
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from scout_shared.deadline import Call
from scout_shared.engine import Engine
from scout_shared.errors import ScoutError
from scout_shared.operations import Operation, ReplyT
from scout_shared.schemas.base import Reply
from scout_shared.settings import Settings

logger = logging.getLogger(__name__)

# An operation that is still running this long after its deadline is cancelled.
GRACE_SECONDS = 1.0

Observer = Callable[[str, float, Reply | ScoutError], None]


class Backend(Protocol):
    async def call(
        self, operation: Operation[Any, ReplyT], fields: Mapping[str, Any], call: Call | None = None
    ) -> ReplyT:
        """Raises only ScoutError."""

    async def has_model(self) -> bool: ...

    async def aclose(self) -> None: ...


class LocalBackend:
    """Runs operations in this process. `observer` is called with each one's name, duration and result."""

    def __init__(self, engine: Engine, observer: Observer = lambda name, seconds, result: None) -> None:
        self.engine = engine
        self.settings_fault: str | None = None  # why the settings could not be refreshed, if the engine's are stale
        self._observer = observer

    async def call(
        self, operation: Operation[Any, ReplyT], fields: Mapping[str, Any], call: Call | None = None
    ) -> ReplyT:
        started = time.monotonic()
        try:
            reply = await self._run(operation, fields, call or Call())
        except ScoutError as error:
            self._observer(operation.name, time.monotonic() - started, error)
            raise
        self._observer(operation.name, time.monotonic() - started, reply)
        return reply

    async def has_model(self) -> bool:
        return self.engine.settings.model is not None

    async def aclose(self) -> None:
        await self.engine.aclose()

    async def _run(self, operation: Operation[Any, ReplyT], fields: Mapping[str, Any], call: Call) -> ReplyT:
        try:
            async with asyncio.timeout(call.deadline.remaining + GRACE_SECONDS):
                return await operation.run(self.engine, operation.request.parse(fields), call)
        except ScoutError:
            raise
        except TimeoutError:
            raise ScoutError("timeout", f"The {operation.name} call ran out of time. Try again.") from None
        except Exception as error:
            raise unexpected(error, self.engine.settings) from error


def unexpected(error: Exception, settings: Settings) -> ScoutError:
    """Logs the traceback, and returns an error that reveals none of it."""
    logger.error("Unexpected failure: %s", settings.scrubbed("".join(traceback.format_exception(error))))
    return ScoutError("internal", "Scout hit a bug. The operator's log has the details.")
