"""Amazon Bedrock's Converse API, with the process's AWS credentials and region."""

import asyncio
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from scout_shared.answer.llm.base import MAX_TOKENS, SAMPLING, Completion, ModelStatusError, count, dig, text_of
from scout_shared.deadline import CALL_SECONDS, Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.fetch import Fetcher
from scout_shared.schemas.ask import Message
from scout_shared.settings import Settings
from scout_shared.threads import Threads

_CALLS = Threads("bedrock", 16)
_SPELLINGS = {"topP": ("top_p", "topp"), "temperature": ("temperature",)}  # as error messages spell them


class Bedrock:
    def __init__(self, name: str, settings: Settings, _: Fetcher) -> None:
        self._name = name
        self._url = settings.model_url
        self._options = {"maxTokens": MAX_TOKENS, "topP": SAMPLING["top_p"], "temperature": SAMPLING["temperature"]}

    async def complete(self, messages: Sequence[Message], deadline: Deadline) -> Completion:
        """Some models take only one of the sampling options. A rejected one is dropped for the life of the process."""
        while True:
            options = self._options
            try:
                async with asyncio.timeout(deadline.remaining):
                    return parse(await _CALLS.run(self._converse, messages, options))
            except TimeoutError:
                raise ScoutError("timeout", "Bedrock did not finish answering in time. Try later.") from None
            except ModelStatusError as error:
                refused = [name for name in _SPELLINGS if name in options and error.names_parameter(*_SPELLINGS[name])]
                if not refused:
                    raise
                self._options = {name: value for name, value in options.items() if name != refused[0]}

    @cached_property
    def _client(self) -> Any:
        from scout_shared.aws_clients import aws_client

        client = aws_client("bedrock-runtime", read_seconds=CALL_SECONDS, tries=1)
        if url := self._url:
            client.meta.events.register("before-call", lambda params, **_: params.update(url=url + params["url_path"]))
        return client

    def _converse(self, messages: Sequence[Message], options: dict[str, float]) -> Any:
        from botocore.exceptions import BotoCoreError, ClientError, ConnectionClosedError

        request = {
            "modelId": self._name,
            "system": [{"text": message.content} for message in messages if message.role == "system"],
            "messages": [{"role": m.role, "content": [{"text": m.content}]} for m in messages if m.role != "system"],
            "inferenceConfig": options,
        }
        try:
            try:
                return self._client.converse(**request)
            except ConnectionClosedError:  # the idle connection was closed while Lambda was frozen
                return self._client.converse(**request)
        except ClientError as error:
            status = dig(error.response, "ResponseMetadata", "HTTPStatusCode")
            raise ModelStatusError(status, dig(error.response, "Error", "Message") or "") from None
        except (AttributeError, LookupError, TypeError):  # botocore's parser, on JSON of another shape
            raise ValueError("no message") from None
        except BotoCoreError as error:
            message = f"Bedrock was not reached ({type(error).__name__}). Check the AWS region and credentials."
            raise ScoutError("upstream_error", message) from None


def parse(body: Any) -> Completion:
    if not isinstance(content := dig(body, "output", "message", "content"), list):
        raise ValueError("no message")
    return Completion(
        text_of(content),
        count(body, "usage", "inputTokens"),
        count(body, "usage", "outputTokens"),
        cut_off=body.get("stopReason") == "max_tokens",
    )
