"""Amazon Bedrock's Converse API, with the process's AWS credentials and region."""

import asyncio
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from scout_shared.answer.llm.base import SAMPLING, Completion, ModelStatusError, count, dig, text_of
from scout_shared.deadline import CALL_SECONDS, Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.fetch import Fetcher
from scout_shared.schemas.ask import Message
from scout_shared.settings import Settings
from scout_shared.threads import Threads

_CALLS = Threads("bedrock", 16)
_SPELLINGS = {"topP": ("top_p", "topp"), "temperature": ("temperature",)}  # as error messages spell them
# What to do about a refusal, by the first of these phrases that its message holds.
_ADVICE = {
    "marketplace": "An administrator with aws-marketplace:Subscribe and ViewSubscriptions must call the model once",
    "use case": "Submit Anthropic's use-case form in the Bedrock console",
    "on-demand throughput": "Set SCOUT_MODEL to an inference profile's id, such as bedrock:us.MODEL",
    "not authorized": "Add the ARN to BedrockModelArns. An inference profile also needs its model's in each region",
    "access to the model": "Check the model's access in the Bedrock console, in this region",
}


class Bedrock:
    def __init__(self, name: str, settings: Settings, _: Fetcher) -> None:
        self._name = name
        self._url = settings.model_url
        self._options = {
            "maxTokens": settings.model_max_tokens,
            "topP": SAMPLING["top_p"],
            "temperature": SAMPLING["temperature"],
        }
        self._effort = _low_effort(name)

    async def complete(self, messages: Sequence[Message], deadline: Deadline) -> Completion:
        """Some models take only one of the sampling options. A rejected one is dropped for the life of the process."""
        while True:
            options, effort = self._options, self._effort
            try:
                async with asyncio.timeout(deadline.remaining):
                    return parse(await _CALLS.run(self._converse, messages, options, effort))
            except TimeoutError:
                raise ScoutError("timeout", "Bedrock did not finish answering in time. Try later.") from None
            except ModelStatusError as error:
                refused = [name for name in _SPELLINGS if name in options and error.names_parameter(*_SPELLINGS[name])]
                if refused:
                    self._options = {name: value for name, value in options.items() if name != refused[0]}
                elif effort and error.names_parameter("reasoning", "effort"):
                    self._effort = {}
                else:
                    raise

    @cached_property
    def _client(self) -> Any:
        from scout_shared.aws_clients import aws_client

        client = aws_client("bedrock-runtime", read_seconds=CALL_SECONDS, tries=1)
        if url := self._url:
            client.meta.events.register("before-call", lambda params, **_: params.update(url=url + params["url_path"]))
        return client

    def _converse(self, messages: Sequence[Message], options: dict[str, float], effort: dict[str, object]) -> Any:
        from botocore.exceptions import BotoCoreError, ClientError, ConnectionClosedError

        request = {
            "modelId": self._name,
            "system": [{"text": message.content} for message in messages if message.role == "system"],
            "messages": [{"role": m.role, "content": [{"text": m.content}]} for m in messages if m.role != "system"],
            "inferenceConfig": options,
            **({"additionalModelRequestFields": effort} if effort else {}),
        }
        try:
            try:
                return self._client.converse(**request)
            except ConnectionClosedError:  # the idle connection was closed while Lambda was frozen
                return self._client.converse(**request)
        except ClientError as error:
            status = dig(error.response, "ResponseMetadata", "HTTPStatusCode")
            raise _refusal(status, dig(error.response, "Error", "Message") or "") from None
        except (AttributeError, LookupError, TypeError):  # botocore's parser, on JSON of another shape
            raise ValueError("no message") from None
        except BotoCoreError as error:
            message = f"Bedrock was not reached ({type(error).__name__}). Check the AWS region and credentials."
            raise ScoutError("upstream_error", message) from None


def _low_effort(name: str) -> dict[str, object]:
    """OpenAI's models reason unless told otherwise, and their two families spell the option differently."""
    if "openai.gpt-oss" in name:
        return {"reasoning_effort": "low"}
    return {"reasoning": {"effort": "low"}} if "openai." in name else {}


def _refusal(status: int, message: str) -> ModelStatusError:
    # After a bad signature, the later lines repeat the request with its session token.
    reason = message.partition("\n")[0]
    otherwise = "Check the AWS credentials and BedrockModelArns" if status in (401, 403) else ""
    advice = next((advice for phrase, advice in _ADVICE.items() if phrase in reason.lower()), otherwise)
    return ModelStatusError(status, reason, advice=advice)


def parse(body: Any) -> Completion:
    if not isinstance(content := dig(body, "output", "message", "content"), list):
        raise ValueError("no message")
    return Completion(
        text_of(content),
        count(body, "usage", "inputTokens"),
        count(body, "usage", "outputTokens"),
        cut_off=body.get("stopReason") == "max_tokens",
    )
