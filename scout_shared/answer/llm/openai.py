"""Any server with OpenAI's chat completions."""

from collections.abc import Sequence
from typing import Any

from scout_shared.answer.llm.base import (
    MAX_TOKENS,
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


class OpenAi:
    def __init__(self, name: str, settings: Settings, fetcher: Fetcher) -> None:
        self._name = name
        self._endpoint = Endpoint((settings.model_url or DEFAULT_URL).removesuffix(_PATH) + _PATH, settings, fetcher)
        self._options = {"max_tokens": MAX_TOKENS, **SAMPLING}

    async def complete(self, messages: Sequence[Message], deadline: Deadline) -> Completion:
        """Reasoning models reject some options. A rejected one is dropped or renamed for the life of the process."""
        body = {"model": self._name, "messages": [message.body() for message in messages]}
        while True:
            options = dict(self._options)
            try:
                return parse((await self._endpoint.post(body | options, deadline)).json())
            except ModelStatusError as error:
                if error.names_parameter("max_completion_tokens") and "max_tokens" in options:
                    options["max_completion_tokens"] = options.pop("max_tokens")
                elif refused := [name for name in SAMPLING if name in options and error.names_parameter(name)]:
                    del options[refused[0]]
                else:
                    raise
                self._options = options


def parse(body: Any) -> Completion:
    if not isinstance(message := dig(body, "choices", 0, "message"), dict):
        raise ValueError("no message")
    return Completion(
        text_of(message.get("content")),
        count(body, "usage", "prompt_tokens"),
        count(body, "usage", "completion_tokens"),
        cut_off=dig(body, "choices", 0, "finish_reason") == "length",
    )
