"""MCP's two transports: stateless Streamable HTTP at `POST /mcp`, and standard input and output for `scout mcp`."""

import asyncio
import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from scout_shared.deadline import Call
from scout_shared.errors import ScoutError
from scout_shared.operations import Operation, ReplyT
from scout_shared.surfaces.backends import Backend
from scout_shared.surfaces.http.base import (
    MAX_BODY_BYTES,
    Api,
    HttpResponse,
    RequestContext,
    Route,
    RouteDoc,
    compact_json,
    json_response,
    parse_json,
)
from scout_shared.surfaces.mcp import protocol
from scout_shared.surfaces.mcp.connector import ConnectorToolset
from scout_shared.surfaces.mcp.protocol import RpcError
from scout_shared.surfaces.mcp.toolset import Toolset
from scout_shared.threads import Threads

_READER = Threads("stdin", 1)
_MALFORMED = (protocol.INVALID_REQUEST, protocol.UNSUPPORTED_VERSION)

_JSON_RPC = {"schema": {"type": ["object", "array"], "description": "JSON-RPC 2.0"}}
_RPC_ERROR = {"description": "A JSON-RPC error", "content": {"application/json": _JSON_RPC}}
_EXAMPLE = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
_DOC = RouteDoc(
    "mcp",
    "The Model Context Protocol over stateless Streamable HTTP",
    overrides={
        "requestBody": {"required": True, "content": {"application/json": {**_JSON_RPC, "example": _EXAMPLE}}},
        "responses": {
            "200": {"description": "Success", "content": {"application/json": _JSON_RPC}},
            "202": {"description": "A notification was accepted"},
            "400": _RPC_ERROR,
            "404": _RPC_ERROR,
        },
    },
)
_CONNECTOR_DOC = replace(_DOC, name="mcp_connector", summary="MCP with just the tools search and fetch, for ChatGPT")


class _MeteredBackend:
    """Counts each tool call of a batch against the rate limit. The first was counted with the request."""

    def __init__(self, context: RequestContext) -> None:
        self._context, self._calls = context, 0
        self.has_model, self.aclose = context.backend.has_model, context.backend.aclose

    async def call(
        self, operation: Operation[Any, ReplyT], fields: Mapping[str, Any], call: Call | None = None
    ) -> ReplyT:
        self._calls += 1
        if self._calls > 1:
            await self._context.count_another_call()
        return await self._context.backend.call(operation, fields, call)


async def _serve_http(toolset: type[Toolset], context: RequestContext) -> HttpResponse:
    scheme, _, origin = context.request.headers.get("origin", "").partition("://")
    if scheme in ("http", "https") and origin != context.request.headers.get("host"):
        raise ScoutError("forbidden", "MCP is not served to other web pages, even with a key.")
    try:
        message = parse_json(context.request.body)
    except ScoutError as error:
        return json_response(RpcError(protocol.PARSE_ERROR, error.message).reply(), 400)
    headers = context.request.headers
    if fault := protocol.missing_meta(message, headers.get("mcp-protocol-version")) or _header_fault(message, headers):
        request_id = message.get("id") if isinstance(message, dict) else None
        return json_response(fault.reply(request_id if type(request_id) in (str, int) else None), 400)
    reply = await protocol.respond(message, toolset(_MeteredBackend(context), context.call))
    if reply is None:
        return HttpResponse(202)
    code = reply.get("error", {}).get("code") if isinstance(reply, dict) else None
    # A client of an older revision would take 404 to mean that its session has expired.
    if code == protocol.METHOD_NOT_FOUND and protocol.stated_version(message) == protocol.CURRENT_VERSION:
        return json_response(reply, 404)
    return json_response(reply, 400 if code in _MALFORMED else 200)


def _header_fault(message: Any, headers: Mapping[str, str]) -> RpcError | None:
    """The current revision requires headers that repeat parts of the body, so that proxies can route by them."""
    version = headers.get("mcp-protocol-version")
    if protocol.stated_version(message) != protocol.CURRENT_VERSION:
        return None if version in (None, *protocol.VERSIONS) else protocol.unsupported(version)
    repeated = {"MCP-Protocol-Version": protocol.CURRENT_VERSION, "Mcp-Method": message.get("method")}
    if message.get("method") == "tools/call":
        repeated["Mcp-Name"] = message["params"].get("name")
    wrong = [name for name, value in repeated.items() if headers.get(name.lower()) != value]
    return RpcError(protocol.HEADER_MISMATCH, f"The {wrong[0]} header must match the body.") if wrong else None


API = Api(
    routes=(
        Route("/mcp", ("POST",), partial(_serve_http, Toolset), _DOC),
        Route("/mcp/connector", ("POST",), partial(_serve_http, ConnectorToolset), _CONNECTOR_DOC),
    )
)


class StdioServer:
    """Reads one JSON-RPC message a line. Calls run concurrently, and the client may cancel one."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        # Standard output is reserved for the protocol. What a library or child process prints goes to standard error.
        self._sink = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        # A separate file object, because Python cannot exit while a thread holds the lock of sys.stdin.
        self._source = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
        self._running: dict[asyncio.Task[None], object] = {}

    async def run(self) -> None:
        """Returns when the input has ended and every call has been answered."""
        async with asyncio.TaskGroup() as calls:
            while line := await _READER.run(self._read_line):
                if line.strip():
                    self._receive(line, calls)

    def _read_line(self) -> bytes:
        line = rest = self._source.readline(MAX_BODY_BYTES + 1)
        while rest and not rest.endswith(b"\n"):
            rest = self._source.readline(MAX_BODY_BYTES)
        return line

    def _receive(self, line: bytes, calls: asyncio.TaskGroup) -> None:
        try:
            if len(line) > MAX_BODY_BYTES:
                raise ScoutError("too_large", f"The message is over {MAX_BODY_BYTES // 2**20} MB.")
            message = parse_json(line)
        except ScoutError as error:
            self._send(RpcError(protocol.PARSE_ERROR, error.message).reply())
            return
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": cancelled}}:
                for task in [task for task, request_id in self._running.items() if request_id == cancelled]:
                    task.cancel()
            case _:
                task = calls.create_task(self._answer(message))
                self._running[task] = message.get("id") if isinstance(message, dict) else None
                task.add_done_callback(self._running.pop)

    async def _answer(self, message: Any) -> None:
        if reply := await protocol.respond(message, Toolset(self._backend, Call())):
            self._send(reply)

    def _send(self, reply: object) -> None:
        try:
            self._sink.write(compact_json(reply).encode() + b"\n")
            self._sink.flush()
        except BrokenPipeError:
            pass  # the client has gone, and the input is about to end
