"""Cloudflare Workers AI."""

import re
from collections.abc import Sequence
from typing import Any

from scout_shared.answer.llm.base import SAMPLING, Completion, Endpoint, count, dig, text_of
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.fetch import Fetcher
from scout_shared.schemas.ask import Message
from scout_shared.settings import Settings

DEFAULT_MODEL = "@cf/meta/llama-3.1-8b-instruct-fast"

# Neurons for a million input and output tokens, from developers.cloudflare.com/workers-ai/platform/pricing.
# A rate holds for its exact id only: models with nearly the same name can differ severalfold.
NEURON_RATES = {
    "@cf/meta/llama-3.1-70b-instruct-fp8-fast": (26_668, 204_805),
    "@cf/meta/llama-3.1-8b-instruct-fp8-fast": (4_119, 34_868),
    "@cf/meta/llama-3.3-70b-instruct-fp8-fast": (26_668, 204_805),
}
_API_PATH = re.compile(r"/ai(?:/run|/v1)?$")
_TEXT_PLACES: tuple[tuple[str | int, ...], ...] = (
    ("response",),
    ("response_text",),
    ("choices", 0, "message", "content"),
)


class WorkersAi:
    def __init__(self, name: str, settings: Settings, fetcher: Fetcher) -> None:
        if not (base := settings.model_url):
            message = "Set SCOUT_MODEL_URL to https://api.cloudflare.com/client/v4/accounts/ACCOUNT_ID."
            raise ScoutError("model_unavailable", message, retryable=False)
        base = base.removesuffix(f"/{name}")
        if not base.endswith("/workers-ai"):  # an AI Gateway's URL is complete
            base = _API_PATH.sub("", base) + "/ai/run"
        self._endpoint = Endpoint(f"{base}/{name}", settings, fetcher)
        self._max_tokens = settings.model_max_tokens

    async def complete(self, messages: Sequence[Message], deadline: Deadline) -> Completion:
        body = {"messages": [message.body() for message in messages], "max_tokens": self._max_tokens, **SAMPLING}
        return parse((await self._endpoint.post(body, deadline)).json(), self._max_tokens)


def parse(body: Any, max_tokens: int) -> Completion:
    result = dig(body, "result")
    if not isinstance(result, dict) or body.get("success") is False:
        raise ValueError("no result")
    written = count(result, "usage", "completion_tokens")
    return Completion(
        next((text for place in _TEXT_PLACES if (text := text_of(dig(result, *place)))), ""),
        count(result, "usage", "prompt_tokens"),
        written,
        count(result, "usage", "neurons"),
        cut_off=dig(result, "choices", 0, "finish_reason") == "length" or (written or 0) >= max_tokens,
    )
