"""The commands that run one operation and print its reply, and those that connect an agent: serve, mcp and tools.

Each returns the exit status, or raises ScoutError. `arguments.fields` holds the request's fields, as typed.
"""

import argparse
import contextlib
import json
import sys
from pathlib import Path

from scout_shared.deadline import CALL_SECONDS, Call, Deadline
from scout_shared.engine import Engine
from scout_shared.extraction.decode import decode
from scout_shared.ingest.files import named_file, read_bytes
from scout_shared.schemas.read import ReadRequest
from scout_shared.settings import Settings
from scout_shared.surfaces.cli.chat import chat
from scout_shared.surfaces.cli.output import progress_line, show
from scout_shared.surfaces.remote import open_backend
from scout_shared.surfaces.tools import definitions


async def run_operation(arguments: argparse.Namespace, settings: Settings) -> int:
    async with contextlib.aclosing(open_backend(settings)) as backend:
        with progress_line() as progress:
            reply = await backend.call(arguments.operation, arguments.fields, Call(progress=progress))
    show(reply, as_json=arguments.json)
    return 0


async def read(arguments: argparse.Namespace, settings: Settings) -> int:
    path = named_file(arguments.fields.get("url", ""))
    if path is None:
        return await run_operation(arguments, settings)
    request = ReadRequest.parse(arguments.fields | {"url": path.absolute().as_uri()})
    data = read_bytes(path)
    async with contextlib.aclosing(Engine(settings)) as engine:
        show(await engine.reader.read_file(data, request, Deadline.after(CALL_SECONDS)), as_json=arguments.json)
    return 0


async def verify(arguments: argparse.Namespace, settings: Settings) -> int:
    fields = arguments.fields
    if not fields.keys() & {"answer", "claims"} and not sys.stdin.isatty():
        fields["answer"] = decode(read_bytes(Path("-")))
    if arguments.evidence_file:
        from scout_shared.ingest.inputs import read_markdown  # loads the extractors

        typed = fields.get("evidence", [])
        texts = map(read_markdown, arguments.evidence_file)
        fields["evidence"] = [*([typed] if isinstance(typed, str) else typed), *texts]
    return await run_operation(arguments, settings)


async def ask(arguments: argparse.Namespace, settings: Settings) -> int:
    if "question" in arguments.fields:
        return await run_operation(arguments, settings)
    return await chat(arguments.fields, settings, arguments.json)


async def serve(arguments: argparse.Namespace, settings: Settings) -> int:
    from scout_shared.surfaces import server  # loads uvicorn

    await server.serve(settings, arguments.host, arguments.port)
    return 0


async def mcp(arguments: argparse.Namespace, settings: Settings) -> int:
    from scout_shared.surfaces.mcp.transports import StdioServer

    async with contextlib.aclosing(open_backend(settings)) as backend:
        await StdioServer(backend).run()
    return 0


async def tools(arguments: argparse.Namespace, settings: Settings) -> int:
    async with contextlib.aclosing(open_backend(settings)) as backend:
        print(json.dumps(definitions(arguments.format, has_model=await backend.has_model()), indent=2))
    return 0
