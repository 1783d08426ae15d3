"""Renders by invoking the browser function on Lambda, and defines the messages to and from it."""

import asyncio
import base64
import zlib
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, TypeAdapter

from scout_shared import urls
from scout_shared.deadline import CALL_SECONDS, Deadline
from scout_shared.errors import ErrorCode, ScoutError
from scout_shared.net.guard import Guard
from scout_shared.net.messages import MEBIBYTE
from scout_shared.read.browser.renderer import Rendered, timeout_error
from scout_shared.settings import Settings
from scout_shared.threads import Threads

MAX_PACKED_CHARS = 5_900_000  # Lambda carries a reply of 6 MB

_MAX_UNPACKED_BYTES = 100 * MEBIBYTE
_RENDERED = TypeAdapter(Rendered)
_RETURN_SECONDS = 0.75  # for the invocation, and for the reply to be packed and sent
_INVOCATIONS = Threads("browser", 16)


class RenderRequest(BaseModel):
    """A page to render, with those of the caller's settings that govern it. No key is among them."""

    version: Literal[1] = 1
    url: str
    seconds: float = Field(CALL_SECONDS, ge=0)
    proxy: str | None = Field(None, repr=False)
    user_agent: str | None = None
    allow_domains: tuple[str, ...] = ()
    deny_domains: tuple[str, ...] = ()


class RenderFailure(BaseModel):
    code: ErrorCode
    message: str
    retryable: bool


class RenderReply(BaseModel):
    version: Literal[1] = 1
    result: str | RenderFailure  # a string is a Rendered as JSON, deflated and in base64

    @classmethod
    def of_page(cls, rendered: Rendered) -> Self:
        """Without the payloads if that is what makes it fit. Raises `too_large`."""
        for version in (rendered, replace(rendered, payloads=())):
            packed = base64.b64encode(zlib.compress(_RENDERED.dump_json(version))).decode()
            if len(packed) <= MAX_PACKED_CHARS:
                return cls(result=packed)
        raise ScoutError("too_large", "The rendered page exceeds Lambda's 6 MB even compressed. Try render=never.")

    @classmethod
    def of_error(cls, error: ScoutError) -> Self:
        return cls(result=RenderFailure(code=error.code, message=error.message, retryable=error.retryable))

    def page(self) -> Rendered:
        """Raises the function's own error, or ValueError if the reply is damaged."""
        if isinstance(self.result, RenderFailure):
            raise ScoutError(self.result.code, self.result.message, retryable=self.result.retryable)
        try:
            unpacked = zlib.decompressobj().decompress(base64.b64decode(self.result), _MAX_UNPACKED_BYTES)
        except zlib.error as error:
            raise ValueError(error) from None
        return _RENDERED.validate_json(unpacked)


class RemoteRenderer:
    def __init__(self, function: str, settings: Settings, guard: Guard) -> None:
        self._function = function
        self._settings = settings
        self._guard = guard

    async def render(self, url: str, deadline: Deadline) -> Rendered:
        if self._guard.route(url) == "private":
            # In the function, the same URL would mean another machine, or the function's own runtime.
            message = f"The browser function reads only the public web, not {urls.host_of(url)}. Try render=never."
            raise ScoutError("unavailable", message, retryable=False)
        deadline = deadline.within(CALL_SECONDS)
        allowed = deadline.remaining
        try:
            async with asyncio.timeout(allowed):
                return await _INVOCATIONS.run(self._invoke, url, deadline.less(_RETURN_SECONDS))
        except TimeoutError:
            raise timeout_error(url, allowed) from None

    async def aclose(self) -> None:
        """Nothing runs on this side."""

    @cached_property
    def _client(self) -> Any:
        from scout_shared.aws_clients import aws_client

        return aws_client("lambda", read_seconds=CALL_SECONDS + 1, tries=1)

    def _invoke(self, url: str, deadline: Deadline) -> Rendered:
        from botocore.exceptions import BotoCoreError, ClientError, ConnectionClosedError

        from scout_shared.aws_clients import error_code

        try:
            try:
                response = self._send(url, deadline)
            except ConnectionClosedError:  # the connection went stale while Lambda was frozen
                response = self._send(url, deadline)
            if "FunctionError" in response:
                raise ScoutError("unavailable", "The browser function crashed or ran out of time. See its log.")
            return RenderReply.model_validate_json(response["Payload"].read()).page()
        except (ClientError, BotoCoreError) as error:
            cause = error_code(error)
            advice = "Try later" if cause == "TooManyRequestsException" else "Check SCOUT_BROWSER_FUNCTION and the role"
            raise ScoutError("unavailable", f"The browser function was not reached ({cause}). {advice}.") from None
        except ValueError:
            message = "The browser function's reply was not understood. Deploy it from the same release as Scout."
            raise ScoutError("unavailable", message, retryable=False) from None

    def _send(self, url: str, deadline: Deadline) -> Any:
        client, settings = self._client, self._settings
        request = RenderRequest(
            url=url,
            seconds=deadline.remaining,
            proxy=settings.proxy,
            user_agent=settings.agent,
            allow_domains=settings.allow_domains,
            deny_domains=settings.deny_domains,
        )
        return client.invoke(FunctionName=self._function, Payload=request.model_dump_json())
