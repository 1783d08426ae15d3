"""Any server with OpenAI's chat completions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from scout_shared.answer.llm.base import (
    SAMPLING,
    Completion,
    Endpoint,
    ModelStatusError,
    count,
    dig,
    text_of,
)
from scout_shared.deadline import Deadline
from scout_shared.net.fetch import Fetcher
from scout_shared.schemas.ask import Message
from scout_shared.settings import Settings

DEFAULT_URL = "https://api.openai.com/v1"
_PATH = "/chat/completions"
_EFFORT = "reasoning_effort"


class OpenAi:
    def __init__(self, name: str, settings: Settings, fetcher: Fetcher) -> None:
        self._name = name
        self._endpoint = Endpoint((settings.model_url or DEFAULT_URL).removesuffix(_PATH) + _PATH, settings, fetcher)
        self._options: dict[str, object] = {"max_tokens": settings.model_max_tokens, **SAMPLING}
        self._reasons = False

    async def complete(self, messages: Sequence[Message], deadline: Deadline) -> Completion:
        """Low effort is asked only of a model that was seen to reason: others refuse the option, or start to reason."""
        body = {"model": self._name, "messages": [message.body() for message in messages]}
        was_known = self._reasons
        reply = await self._post(body, deadline)
        first = parse(reply)
        if not self._reasons and (first.ran_out_reasoning or _shows_reasoning(reply)):
            self._reasons, self._options = True, self._options | {_EFFORT: "low"}
        if was_known or not first.ran_out_reasoning:
            return first
        second = parse(await self._post(body, deadline))
        return replace(
            second,
            input_tokens=_both(first.input_tokens, second.input_tokens),
            output_tokens=_both(first.output_tokens, second.output_tokens),
        )

    async def _post(self, body: dict[str, Any], deadline: Deadline) -> Any:
        """Reasoning models reject some options. A rejected one is dropped or renamed for the life of the process."""
        while True:
            options = dict(self._options)
            try:
                return (await self._endpoint.post(body | options, deadline)).json()
            except ModelStatusError as error:
                refused = [name for name in SAMPLING if name in options and error.names_parameter(name)]
                if error.names_parameter("max_completion_tokens") and "max_tokens" in options:
                    options["max_completion_tokens"] = options.pop("max_tokens")
                elif refused:
                    del options[refused[0]]
                elif _EFFORT in options and error.names_parameter("reasoning", "effort"):
                    del options[_EFFORT]
                else:
                    raise
                self._options = options


def _shows_reasoning(body: Any) -> bool:
    thoughts = (dig(body, "choices", 0, "message", name) for name in ("reasoning", "reasoning_content"))
    return any(thoughts) or bool(count(body, "usage", "completion_tokens_details", "reasoning_tokens"))


def _both(first: float | None, second: float | None) -> float | None:
    return first and second and first + second


def parse(body: Any) -> Completion:
    if not isinstance(message := dig(body, "choices", 0, "message"), dict):
        raise ValueError("no message")
    return Completion(
        text_of(message.get("content")),
        count(body, "usage", "prompt_tokens"),
        count(body, "usage", "completion_tokens"),
        cut_off=dig(body, "choices", 0, "finish_reason") == "length",
    )
