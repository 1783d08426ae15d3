"""The browser function: renders one page for each invocation, in a Chromium that stays warm between them."""

import asyncio
import os
from typing import Any

from pydantic import ValidationError

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.guard import Guard
from scout_shared.read.browser.pool import HUNG_SECONDS, Pool
from scout_shared.read.browser.remote import RenderReply, RenderRequest
from scout_shared.read.browser.renderer import Rendered
from scout_shared.settings import Settings
from scout_shared.surfaces.aws import end_cold_start


class BrowserFunction:
    def __init__(self) -> None:
        self._runner = asyncio.Runner()
        self._pool = Pool(Settings.load(os.environ))
        end_cold_start()

    def __call__(self, event: Any, context: Any) -> dict[str, Any]:
        deadline = Deadline.after(context.get_remaining_time_in_millis() / 1000).less(HUNG_SECONDS + 1)
        try:
            reply = RenderReply.of_page(self._runner.run(self._render(event, deadline)))
        except ScoutError as error:
            reply = RenderReply.of_error(error)
        return reply.model_dump()

    def close(self) -> None:
        self._runner.run(self._pool.aclose())
        self._runner.close()

    async def _render(self, event: Any, deadline: Deadline) -> Rendered:
        try:
            request = RenderRequest.model_validate(event)
        except ValidationError:
            message = "The browser function did not understand its order. Deploy it from the same release as Scout."
            raise ScoutError("unavailable", message, retryable=False) from None
        # No private origin is ever allowed here: loopback holds Lambda's Runtime API.
        overrides = request.model_dump(exclude={"version", "url", "seconds"})
        settings = Settings.load(os.environ, **overrides, allow_origins=())
        try:
            return await self._pool.render(settings, Guard(settings), request.url, deadline.within(request.seconds))
        finally:
            await self._pool.finish_cleanup()  # Lambda freezes after the reply
