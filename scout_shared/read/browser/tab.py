"""Drives one page over the DevTools protocol, from its URL to its settled HTML."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.async_api import CDPSession, Error, Page

from scout_shared import urls
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.messages import MAX_PAGE_BYTES, MEBIBYTE
from scout_shared.net.proxy import GuardedProxy
from scout_shared.read.browser.renderer import Rendered, crash_error, load_error, not_a_page_error
from scout_shared.read.browser.traffic import Event, Traffic

MAX_WAIT_SECONDS = 10.0

_QUIET_SECONDS = 0.5
# How long the text must hold still on a page that polls or streams for ever.
_BUSY_SECONDS = 3.0
# Less text than this may be a spinner, whose script is waiting on a timer.
_THIN_CHARS = 300
_THIN_QUIET_SECONDS = 2.5
# A clock or a counter that ticks is not new content.
_TICK_CHARS = 20

_POLL_SECONDS = 0.1
_SNAPSHOT_SECONDS = 1.0  # kept back from the deadline, to return an unsettled page instead of nothing
_SNAPSHOT = Path(__file__).with_name("snapshot.js").read_text("utf-8")
_VISIBLE_CHARS = """{
    let chars = document.body?.innerText.length ?? 0;
    const roots = [document];
    for (const root of roots) for (const {shadowRoot} of root.querySelectorAll("*")) if (shadowRoot) {
        roots.push(shadowRoot);
        for (const child of shadowRoot.children) if (child.checkVisibility()) chars += child.innerText?.length ?? 0;
    }
    chars
}"""


@dataclass(slots=True)
class Settling:
    """Decides when a document has finished building itself."""

    began_at: float
    _chars: int = 0
    _changed_at: float = 0.0

    def is_over(self, now: float, chars: int, quiet_seconds: float, *, out_of_time: bool = False) -> bool:
        """`chars` is the length of the visible text, and `quiet_seconds` the time since a request was last open."""
        if abs(chars - self._chars) > _TICK_CHARS:
            self._chars, self._changed_at = chars, now
        still_seconds = now - max(self._changed_at, self.began_at)
        if now - self.began_at >= MAX_WAIT_SECONDS:
            return True
        if out_of_time:  # a spinner that is still loading must end as a timeout, not as an empty page
            return chars >= _THIN_CHARS or quiet_seconds > 0
        if chars < _THIN_CHARS:
            return min(still_seconds, quiet_seconds) >= _THIN_QUIET_SECONDS
        return min(still_seconds, quiet_seconds) >= _QUIET_SECONDS or still_seconds >= _BUSY_SECONDS


class Tab:
    """`check` is called with each URL of the main frame before it is requested, and may raise."""

    def __init__(self, page: Page, session: CDPSession, proxy: GuardedProxy, check: Callable[[str], None]) -> None:
        self._page = page
        self._session = session
        self._proxy = proxy
        self._check = check
        # An event handler can set this to end the render, since a call to a page that has died may never return.
        self._outcome: asyncio.Future[Rendered | Exception] = asyncio.get_running_loop().create_future()
        self._url = ""
        self._request_id = ""  # the latest request for a main document
        self._response: Event = {}
        self._status = 0  # of the document that is showing
        self._bytes = 0
        self._settling: Settling | None = None  # None while no document has arrived

    async def render(self, url: str, deadline: Deadline) -> Rendered:
        self._url = url
        work = asyncio.create_task(self._work(deadline))
        try:
            outcome = await self._outcome
        finally:
            work.cancel()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _end(self, outcome: Rendered | Exception) -> None:
        if not self._outcome.done():
            self._outcome.set_result(outcome)

    async def _work(self, deadline: Deadline) -> None:
        try:
            await self._listen()
            await self._session.send("Page.navigate", {"url": self._url})
            self._end(await self._settled(deadline.less(_SNAPSHOT_SECONDS)))
        except Exception as error:
            self._end(error)

    async def _listen(self) -> None:
        session = self._session
        self._page.on("crash", lambda _: self._end(crash_error(self._url)))
        self._page.on("close", lambda _: self._end(crash_error(self._url)))
        self._frame_id = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        self._traffic = Traffic(session, self._frame_id)
        session.on("Fetch.requestPaused", self._on_document_request)
        session.on("Network.requestWillBeSent", self._on_request)
        session.on("Network.responseReceived", self._on_response)
        session.on("Network.dataReceived", self._on_data)
        session.on("Network.loadingFailed", self._on_failure)
        session.on("Page.frameNavigated", self._on_navigated)
        await asyncio.gather(
            self._traffic.follow(),
            session.send("Page.enable"),
            session.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]}),
        )

    async def _settled(self, deadline: Deadline) -> Rendered:
        while True:
            self._proxy.check_traffic()
            with contextlib.suppress(Error):  # the document was replaced while it was being read
                if settling := self._settling:
                    chars = await self._evaluate(_VISIBLE_CHARS) or 0
                    if settling.is_over(
                        time.monotonic(), chars, self._traffic.quiet_seconds, out_of_time=deadline.expired
                    ):
                        rendered = await self._snapshot()
                        if settling is self._settling:
                            return rendered
            await asyncio.sleep(_POLL_SECONDS)

    async def _snapshot(self) -> Rendered:
        found = await self._evaluate(f"({_SNAPSHOT})({MAX_PAGE_BYTES})")
        if not found or not found["url"].startswith(("http://", "https://")):
            raise ScoutError("upstream_error", f"{urls.host_of(self._url)} left no web page in the browser.")
        if found["html"] is None:
            raise self._too_large()
        payloads = await self._traffic.payloads()
        return Rendered(found["url"], self._status, found["html"], payloads, tuple(self._traffic.endpoints))

    async def _evaluate(self, script: str) -> Any:
        """In an isolated world, where the page's scripts cannot have redefined anything."""
        world = await self._session.send("Page.createIsolatedWorld", {"frameId": self._frame_id, "worldName": "scout"})
        call = {"expression": script, "contextId": world["executionContextId"], "returnByValue": True}
        return (await self._session.send("Runtime.evaluate", call))["result"].get("value")

    async def _on_document_request(self, event: Event) -> None:
        try:
            if event["frameId"] == self._frame_id:
                self._check(event["request"]["url"])
        except ScoutError as refusal:
            self._end(refusal)  # the request stays paused until the context is closed
            return
        with contextlib.suppress(Exception):  # the page has gone
            await self._session.send("Fetch.continueRequest", {"requestId": event["requestId"]})

    def _on_request(self, event: Event) -> None:
        if event.get("type") == "Document" and event.get("frameId") == self._frame_id:
            self._url, self._request_id, self._bytes = event["request"]["url"], event["requestId"], 0

    def _on_response(self, event: Event) -> None:
        if event["requestId"] == self._request_id:
            self._response = event["response"]

    def _on_data(self, event: Event) -> None:
        if event["requestId"] == self._request_id:
            self._bytes += event["dataLength"]  # once inflated, which the proxy cannot see
            if self._bytes > MAX_PAGE_BYTES:
                self._end(self._too_large())

    def _on_navigated(self, event: Event) -> None:
        frame = event["frame"]
        if frame["id"] != self._frame_id:
            return
        if "unreachableUrl" in frame:
            self._end(load_error(frame["unreachableUrl"], "", self._proxy.failures))
        elif "html" not in frame["mimeType"]:
            # Chromium wraps text, JSON and feeds in a viewer of its own, so a plain fetch reads those better.
            status = self._response.get("status", 0)
            self._end(Rendered(self._url, status, "") if status >= 400 else not_a_page_error(self._url))
        else:
            self._status = self._response.get("status", 0)
            self._settling = Settling(time.monotonic())
            self._traffic.start_document(frame["loaderId"])

    def _on_failure(self, event: Event) -> None:
        if event["requestId"] != self._request_id:
            return
        reason = event["errorText"].removeprefix("net::")
        if reason in ("ERR_HTTP_RESPONSE_CODE_FAILURE", "ERR_INVALID_AUTH_CREDENTIALS"):  # a status with no page
            self._end(Rendered(self._url, self._response.get("status", 401), ""))
        elif reason != "ERR_ABORTED":
            self._end(load_error(self._url, reason, self._proxy.failures))
        elif not self._settling:  # a download or a 204; once a page has arrived, it stays
            self._end(not_a_page_error(self._url))

    def _too_large(self) -> ScoutError:
        message = f"The page on {urls.host_of(self._url)} grew past {MAX_PAGE_BYTES // MEBIBYTE} MB. Try render=never."
        return ScoutError("too_large", message)
