"""Follows a page's own requests: which are still awaited, and which brought JSON."""

import asyncio
import base64
import contextlib
import time
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from playwright.async_api import CDPSession

from scout_shared import urls
from scout_shared.net.messages import MEBIBYTE
from scout_shared.read.browser.renderer import Payload

MAX_PAYLOADS = 30
MAX_PAYLOAD_BYTES = 2 * MEBIBYTE
MAX_ALL_PAYLOAD_CHARS = 4 * MEBIBYTE
MAX_ENDPOINTS = 50
MAX_ENDPOINT_CHARS = 500

_API_CALLS = frozenset({"XHR", "Fetch"})
_AWAITED = _API_CALLS | {"Document", "Script"}

Event = dict[str, Any]


class Traffic:
    def __init__(self, session: CDPSession, frame_id: str) -> None:
        self.endpoints: list[str] = []
        self._session = session
        self._frame_id = frame_id
        self._awaited: dict[str, str] = {}  # request id: the id of the document that made it
        self._last_activity = time.monotonic()
        self._pending_json: dict[str, str] = {}  # request id: endpoint
        self._payloads: list[Payload] = []
        self._body_tasks: set[asyncio.Task[None]] = set()

    async def follow(self) -> None:
        self._session.on("Network.requestWillBeSent", self._on_request)
        self._session.on("Network.responseReceived", self._on_response)
        self._session.on("Network.loadingFinished", self._on_end)
        self._session.on("Network.loadingFailed", self._on_end)
        # Chromium keeps no body above this size, so a larger one never reaches this process.
        limits = {"maxResourceBufferSize": MAX_PAYLOAD_BYTES, "maxTotalBufferSize": 16 * MAX_PAYLOAD_BYTES}
        await self._session.send("Network.enable", limits | {"maxPostDataSize": 1})

    @property
    def quiet_seconds(self) -> float:
        return 0.0 if self._awaited else time.monotonic() - self._last_activity

    def start_document(self, document_id: str) -> None:
        """Forgets what an earlier document awaited or loaded, since it is not the page that will be returned."""
        self._awaited = {request: owner for request, owner in self._awaited.items() if owner == document_id}
        self._pending_json.clear()
        self._payloads.clear()
        self.endpoints.clear()

    async def payloads(self) -> tuple[Payload, ...]:
        if self._body_tasks:
            await asyncio.wait(self._body_tasks)
        return tuple(self._payloads)

    def _on_request(self, event: Event) -> None:
        # A worker's script has no loader, and its end is reported elsewhere.
        if event.get("frameId") == self._frame_id and event.get("type") in _AWAITED and event["loaderId"]:
            self._awaited[event["requestId"]] = event["loaderId"]

    def _on_response(self, event: Event) -> None:
        response = event["response"]
        is_json = event["type"] in _API_CALLS and "json" in response["mimeType"]
        if is_json and 200 <= response["status"] < 300 and (endpoint := endpoint_of(response["url"])):
            self._pending_json[event["requestId"]] = endpoint
            if endpoint not in self.endpoints and len(self.endpoints) < MAX_ENDPOINTS:
                self.endpoints.append(endpoint)

    def _on_end(self, event: Event) -> None:
        if self._awaited.pop(event["requestId"], None):
            self._last_activity = time.monotonic()
        endpoint = self._pending_json.pop(event["requestId"], None)
        if endpoint and len(self._payloads) + len(self._body_tasks) < MAX_PAYLOADS:
            task = asyncio.create_task(self._read(event["requestId"], endpoint))
            self._body_tasks.add(task)
            task.add_done_callback(self._body_tasks.discard)

    async def _read(self, request_id: str, endpoint: str) -> None:
        with contextlib.suppress(Exception):  # too large, cut off, or the page has gone
            found = await self._session.send("Network.getResponseBody", {"requestId": request_id})
            body = base64.b64decode(found["body"]) if found["base64Encoded"] else found["body"].encode(errors="replace")
            payload = Payload(endpoint, body.decode("utf-8-sig", "replace"))
            room = MAX_ALL_PAYLOAD_CHARS - sum(len(kept.body) for kept in self._payloads)
            if 0 < len(payload.body) <= room and payload not in self._payloads:
                self._payloads.append(payload)


def endpoint_of(url: str) -> str | None:
    """The URL with the names in its query, but no values or credentials. None unless it is a short http(s) URL."""
    if not url.startswith(("http://", "https://")):
        return None
    parts = urlsplit(url)
    names = urlencode({name: "" for name, _ in parse_qsl(parts.query)})
    endpoint = urls.origin_of(url) + parts.path.partition(";")[0] + (f"?{names}" if names else "")
    return endpoint if len(endpoint) <= MAX_ENDPOINT_CHARS else None
