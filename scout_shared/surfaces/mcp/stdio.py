"""`scout mcp`: one JSON-RPC message a line on standard input and output."""

import asyncio
import os
import sys
from typing import Any, BinaryIO

from scout_shared.deadline import Call
from scout_shared.errors import ScoutError
from scout_shared.surfaces.backends import Backend
from scout_shared.surfaces.http.messages import MAX_BODY_BYTES, compact_json, parse_json
from scout_shared.surfaces.mcp import protocol
from scout_shared.threads import Threads

_READER = Threads("stdin", 1)


class StdioServer:
    """Calls run side by side, and the client may cancel one."""

    def __init__(self, backend: Backend, source: BinaryIO, sink: BinaryIO) -> None:
        self._backend = backend
        self._source = source
        self._sink = sink
        self._running: dict[asyncio.Task[None], object] = {}

    async def run(self) -> None:
        """Until the input ends and every call has been answered."""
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
            self._send(protocol.RpcError(protocol.PARSE_ERROR, error.message).reply())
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
        if reply := await protocol.respond(message, self._backend, Call()):
            self._send(reply)

    def _send(self, reply: object) -> None:
        try:
            self._sink.write(compact_json(reply).encode() + b"\n")
            self._sink.flush()
        except BrokenPipeError:
            pass  # the client has gone, and the input is about to end


async def serve_stdio(backend: Backend) -> None:
    """Takes standard output for the protocol alone: whatever a library or a child prints goes to standard error."""
    sink = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # A reader of its own, because Python cannot exit while a thread holds the lock of sys.stdin.
    source = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    await StdioServer(backend, source, sink).run()
