"""Ollama's own chat API."""

import json
import re
from collections.abc import Sequence

from scout_shared.answer.llm.base import SAMPLING, Completion, Endpoint, count, dig, text_of
from scout_shared.deadline import Deadline
from scout_shared.net.fetch import Fetcher
from scout_shared.schemas.ask import Message
from scout_shared.settings import Settings

DEFAULT_URL = "http://127.0.0.1:11434"
_PROMPT_TOKENS = 2560  # the prompt without its evidence, with a margin
_API_PATH = re.compile(r"/(?:v1|api|api/chat)$")


class Ollama:
    def __init__(self, name: str, settings: Settings, fetcher: Fetcher) -> None:
        self._name = name
        base = _API_PATH.sub("", settings.model_url or DEFAULT_URL)
        self._endpoint = Endpoint(f"{base}/api/chat", settings, fetcher)
        # Ollama silently truncates a prompt longer than its context, and in some scripts a character is a token.
        self._context = _PROMPT_TOKENS + settings.ask_chars + settings.model_max_tokens
        self._max_tokens = settings.model_max_tokens

    async def complete(self, messages: Sequence[Message], deadline: Deadline) -> Completion:
        body = {
            "model": self._name,
            "messages": [message.body() for message in messages],
            "stream": False,
            "think": "low" if "gpt-oss" in self._name else False,  # that family cannot stop reasoning
            "options": {**SAMPLING, "num_predict": self._max_tokens, "num_ctx": self._context},
        }
        return parse((await self._endpoint.post(body, deadline)).text)


def parse(body: str) -> Completion:
    """One JSON object, or one per line from a proxy that ignores `stream: false`."""
    try:
        parts = [json.loads(body)]
    except ValueError:
        parts = [json.loads(line) for line in body.split("\n") if line.strip()]
    if not parts or not all(isinstance(dig(part, "message"), dict) for part in parts):
        raise ValueError("no message")
    return Completion(
        "".join(text_of(dig(part, "message", "content")) for part in parts),
        count(parts[-1], "prompt_eval_count"),
        count(parts[-1], "eval_count"),
        cut_off=parts[-1].get("done_reason") == "length" or parts[-1].get("done") is False,
    )
