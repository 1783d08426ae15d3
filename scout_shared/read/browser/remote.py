"""Renders by invoking the browser function on Lambda."""

import asyncio
from functools import cached_property
from typing import Any

from scout_shared import urls
from scout_shared.deadline import CALL_SECONDS, Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.guard import Guard
from scout_shared.read.browser import failures
from scout_shared.read.browser.renderer import Rendered
from scout_shared.settings import Settings
from scout_shared.threads import Threads

_RETURN_SECONDS = 0.75  # for the invocation, and for the reply to be packed and sent
_INVOCATIONS = Threads("browser", 16)


class RemoteRenderer:
    def __init__(self, function: str, settings: Settings, guard: Guard) -> None:
        self._function = function
        self._settings = settings
        self._guard = guard

    async def render(self, url: str, deadline: Deadline) -> Rendered:
        if self._guard.route(url) == "private":
            # In the function, the same address would mean another machine, or the function's own runtime.
            message = f"The browser function reads only the public web, not {urls.host_of(url)}. Try render=never."
            raise ScoutError("unavailable", message, retryable=False)
        deadline = deadline.within(CALL_SECONDS)
        allowed = deadline.remaining
        try:
            async with asyncio.timeout(allowed):
                return await _INVOCATIONS.run(self._invoke, url, deadline.less(_RETURN_SECONDS))
        except TimeoutError:
            raise failures.late(url, allowed) from None

    async def aclose(self) -> None:
        """Nothing runs on this side."""

    @cached_property
    def _client(self) -> Any:
        from scout_shared.aws_clients import aws_client

        return aws_client("lambda", read_seconds=CALL_SECONDS + 1, tries=1)

    def _invoke(self, url: str, deadline: Deadline) -> Rendered:
        from botocore.exceptions import BotoCoreError, ClientError, ConnectionClosedError

        from scout_shared.read.browser.wire import Reply

        try:
            try:
                response = self._send(url, deadline)
            except ConnectionClosedError:  # it lay idle while Lambda was frozen
                response = self._send(url, deadline)
            if "FunctionError" in response:
                raise ScoutError("unavailable", "The browser function crashed or ran out of time. See its log.")
            return Reply.model_validate_json(response["Payload"].read()).page()
        except (ClientError, BotoCoreError) as error:
            cause = error.response["Error"].get("Code") if isinstance(error, ClientError) else type(error).__name__
            advice = "Try later" if cause == "TooManyRequestsException" else "Check SCOUT_BROWSER_FUNCTION and the role"
            raise ScoutError("unavailable", f"The browser function was not reached ({cause}). {advice}.") from None
        except ValueError:
            message = "The browser function's reply was not understood. Deploy it from the same release as Scout."
            raise ScoutError("unavailable", message, retryable=False) from None

    def _send(self, url: str, deadline: Deadline) -> Any:
        from scout_shared.read.browser.wire import Order

        client, settings = self._client, self._settings
        order = Order(
            url=url,
            seconds=deadline.remaining,
            proxy=settings.proxy,
            user_agent=settings.agent,
            allow_domains=settings.allow_domains,
            deny_domains=settings.deny_domains,
        )
        return client.invoke(FunctionName=self._function, Payload=order.model_dump_json())
