"""Cloudflare Workers AI."""

import re
from collections.abc import Sequence
from typing import Any

from scout_shared.answer.llm.base import MAX_TOKENS, SAMPLING, Completion, Endpoint, count, dig, text_of
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.fetch import Fetcher
from scout_shared.schemas.ask import Message
from scout_shared.settings import Settings

DEFAULT_MODEL = "@cf/meta/llama-3.1-8b-instruct-fast"

# Neurons for a million input and output tokens, from developers.cloudflare.com/workers-ai/platform/pricing.
# A rate holds for its exact id only: models with nearly the same name differ sixfold.
NEURON_RATES = {
    "@cf/deepseek-ai/deepseek-r1-distill-qwen-32b": (45_170, 443_756),
    "@cf/meta/llama-3.1-70b-instruct-fp8-fast": (26_668, 204_805),
    "@cf/meta/llama-3.1-8b-instruct": (25_608, 75_147),
    "@cf/meta/llama-3.1-8b-instruct-awq": (11_161, 24_215),
    "@cf/meta/llama-3.1-8b-instruct-fp8": (13_778, 26_128),
    "@cf/meta/llama-3.1-8b-instruct-fp8-fast": (4_119, 34_868),
    "@cf/meta/llama-3.2-1b-instruct": (2_457, 18_252),
    "@cf/meta/llama-3.2-3b-instruct": (4_625, 30_475),
    "@cf/meta/llama-3.3-70b-instruct-fp8-fast": (26_668, 204_805),
    "@cf/mistral/mistral-7b-instruct-v0.1": (10_000, 17_300),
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

    async def complete(self, messages: Sequence[Message], deadline: Deadline) -> Completion:
        body = {"messages": [message.body() for message in messages], "max_tokens": MAX_TOKENS, **SAMPLING}
        return parse((await self._endpoint.post(body, deadline)).json())


def parse(body: Any) -> Completion:
    result = dig(body, "result")
    if not isinstance(result, dict) or body.get("success") is False:
        raise ValueError("no result")
    return Completion(
        next((text for place in _TEXT_PLACES if (text := text_of(dig(result, *place)))), ""),
        count(result, "usage", "prompt_tokens"),
        count(result, "usage", "completion_tokens"),
        count(result, "usage", "neurons"),
        cut_off=dig(result, "choices", 0, "finish_reason") == "length",
    )
