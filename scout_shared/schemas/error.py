from typing import Any

from scout_shared.attempts import Attempt
from scout_shared.errors import ErrorCode
from scout_shared.schemas.base import Reply


class Fault(Reply):
    code: ErrorCode
    message: str
    retryable: bool


class ErrorReply(Reply):
    """When `ask` fails after finding evidence, `passages` holds that evidence."""

    error: Fault
    attempts: list[Attempt]
    passages: list[dict[str, Any]] | None = None
