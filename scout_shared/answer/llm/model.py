"""What every provider does, and how it fails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from scout_shared.deadline import Deadline
from scout_shared.schemas.ask import Message

MAX_TOKENS = 512
TEMPERATURE = 0
TOP_P = 0.9


@dataclass(frozen=True, slots=True)
class Completion:
    """A count is None unless the provider reported it."""

    text: str
    input_tokens: float | None = None
    output_tokens: float | None = None
    neurons: float | None = None
    cut_off: bool = False


class RefusalError(Exception):
    """The provider answered with an error status. `said` is its own explanation, not yet scrubbed of keys."""

    def __init__(self, status: int, said: str, *, retry_after: float | None = None) -> None:
        super().__init__(status)
        self.status = status
        self.said = said
        self.retry_after = retry_after

    def objects_to(self, *spellings: str) -> bool:
        """Whether the request was refused for a parameter with one of these names."""
        return self.status in (400, 422) and any(spelling in self.said.lower() for spelling in spellings)


class Model(Protocol):
    async def complete(self, messages: Sequence[Message], deadline: Deadline) -> Completion:
        """Raises RefusalError, ScoutError if the provider was not reached, or ValueError for a malformed reply."""


def dig(value: Any, *path: str | int) -> Any:
    """What is at `path` in parsed JSON, or None."""
    for step in path:
        if isinstance(step, str):
            value = value.get(step) if isinstance(value, Mapping) else None
        else:
            value = value[step] if isinstance(value, list) and step < len(value) else None
    return value


def count(value: Any, *path: str) -> float | None:
    """Servers that do not count send zero, which no real call uses."""
    number = dig(value, *path)
    return number if type(number) in (int, float) and 0 < number < 1e9 else None


def text_of(content: Any) -> str:
    """Content is a string, null, or a list of blocks, of which only those of plain text are the answer."""
    if isinstance(content, list):
        texts = (dig(block, "text") for block in content if dig(block, "type") in (None, "text", "output_text"))
        return "".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""
