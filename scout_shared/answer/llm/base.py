"""The protocol that each language-model provider implements, and the HTTP and JSON handling that they share."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from scout_shared.deadline import Deadline
from scout_shared.net.fetch import Fetcher
from scout_shared.net.messages import FetchRequest, Response
from scout_shared.schemas.ask import Message
from scout_shared.settings import Settings

SAMPLING = {"top_p": 0.9, "temperature": 0}  # in the order in which they are dropped if a model rejects them

_REASONING_END = re.compile(r"</(?:think|thinking|reasoning)>", re.IGNORECASE)
_REASONING_START = re.compile(r"<(?:think|thinking|reasoning)>", re.IGNORECASE)
# Where providers put the message in an error reply.
_ERROR_PATHS: tuple[tuple[str | int, ...], ...] = (
    ("error", "message"),
    ("errors", 0, "message"),
    ("error",),
    ("message",),
    ("detail",),
)


@dataclass(frozen=True, slots=True)
class Completion:
    """A count is None unless the provider reported it."""

    text: str
    input_tokens: float | None = None
    output_tokens: float | None = None
    neurons: float | None = None
    cut_off: bool = False

    @property
    def ran_out_reasoning(self) -> bool:
        return self.cut_off and not without_reasoning(self.text).strip()


def without_reasoning(text: str) -> str:
    """Some chat templates open the tag themselves, and a model that runs out of tokens never closes it."""
    return _REASONING_START.split(_REASONING_END.split(text)[-1])[0]


class ModelStatusError(Exception):
    """The provider answered with an error status. `message` is its own text, which may still contain a key.

    A provider that knows the refusal gives `advice`, and thereby says that the message is safe to show.
    """

    def __init__(self, status: int, message: str, *, retry_after: float | None = None, advice: str = "") -> None:
        super().__init__(status)
        self.status = status
        self.message = message
        self.retry_after = retry_after
        self.advice = advice

    def names_parameter(self, *spellings: str) -> bool:
        """Whether the request was refused for a parameter with one of these names."""
        return self.status in (400, 422) and any(spelling in self.message.lower() for spelling in spellings)


class LanguageModel(Protocol):
    async def complete(self, messages: Sequence[Message], deadline: Deadline) -> Completion:
        """Raises ModelStatusError, ScoutError if the provider was not reached, or ValueError for a malformed reply."""


class Endpoint:
    """Posts JSON to the model server that the operator configured."""

    def __init__(self, url: str, settings: Settings, fetcher: Fetcher) -> None:
        self._url = url
        self._headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if (key := settings.model_key) else {}
        self._fetcher = fetcher

    async def post(self, body: dict[str, Any], deadline: Deadline) -> Response:
        request = FetchRequest(self._url, "POST", headers=self._headers, json=body, follow=False, trusted=True)
        response = await self._fetcher.fetch(request, deadline)
        # Gateways and Workers AI can send an error with status 200.
        if (message := _error_message(response)) or response.status != 200:
            raise ModelStatusError(response.status, message, retry_after=response.retry_after)
        return response


def _error_message(response: Response) -> str:
    try:
        body = response.json()
    except ValueError:
        return ""
    return next((message for path in _ERROR_PATHS if isinstance(message := dig(body, *path), str)), "")


def dig(value: Any, *path: str | int) -> Any:
    """What is at `path` in parsed JSON, or None."""
    for step in path:
        if isinstance(step, str):
            value = value.get(step) if isinstance(value, Mapping) else None
        else:
            value = value[step] if isinstance(value, list) and step < len(value) else None
    return value


def count(value: Any, *path: str) -> float | None:
    """The usage figure at `path`, or None. Zero counts as missing: servers that do not count tokens send it."""
    number = dig(value, *path)
    return number if type(number) in (int, float) and 0 < number < 1e9 else None


def text_of(content: Any) -> str:
    """Content is a string, null, or a list of blocks, of which only those of plain text are the answer."""
    if isinstance(content, list):
        texts = (dig(block, "text") for block in content if dig(block, "type") in (None, "text", "output_text"))
        return "".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""
