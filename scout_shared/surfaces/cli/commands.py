"""The commands that run one operation and print its reply, and those that connect an agent: serve, mcp and tools."""

import argparse
import contextlib
import json
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from scout_shared import operations
from scout_shared.deadline import CALL_SECONDS, Call, Deadline
from scout_shared.engine import Engine
from scout_shared.extraction.decode import decode
from scout_shared.ingest.files import named_file, read_bytes
from scout_shared.operations import Operation
from scout_shared.schemas.read import ReadRequest
from scout_shared.settings import Settings
from scout_shared.surfaces.cli.chat import chat
from scout_shared.surfaces.cli.options import add_json_option, add_options, given_fields
from scout_shared.surfaces.cli.output import progress_line, show
from scout_shared.surfaces.remote import open_backend
from scout_shared.surfaces.tools import FORMATS, definitions
from scout_shared.version import __version__

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
# Each command's parser sets `run` to one of these. It returns the exit status, or raises ScoutError.
Run = Callable[[argparse.Namespace, Settings], Awaitable[int]]


def add_operation_commands(commands: Commands) -> None:
    add_operation(commands, operations.SEARCH, "query")
    add_operation(commands, operations.READ, "url", run=_read, metavar="URL_OR_FILE")
    add_operation(commands, operations.RESEARCH, "query")
    verify = add_operation(commands, operations.VERIFY, run=_verify)
    verify.add_argument("words", nargs="*", metavar="ANSWER", help="The text to check (default: standard input)")
    verify.add_argument("--evidence-file", action="append", default=[], metavar="FILE", help="Check against this file")
    ask = add_operation(commands, operations.ASK, "question", run=_ask)
    ask.epilog = "With no question, starts a chat that reads one question a line."
    add_operation(commands, operations.STATUS)


def add_service_commands(commands: Commands) -> None:
    about = "Serve the HTTP API, MCP and the console"
    serve = commands.add_parser("serve", help=about, description=about)
    serve.add_argument("--host", default="127.0.0.1", help="Any other than loopback needs SCOUT_API_KEYS")
    serve.add_argument("--port", type=int, default=8000, help="(default: 8000)")
    serve.set_defaults(run=_serve)

    about = "Speak MCP on standard input and output"
    mcp = commands.add_parser("mcp", help=about, description=about)
    mcp.add_argument("--version", action="version", version=f"scout {__version__}")
    mcp.set_defaults(run=_mcp)

    about = "Print function-calling definitions for a model's API"
    tools = commands.add_parser("tools", help=about, description=about)
    tools.add_argument("--format", type=str.lower, choices=FORMATS, default="openai", help="(default: openai)")
    tools.set_defaults(run=_tools)


def add_operation(
    commands: Commands,
    operation: Operation[Any, Any],
    positional: str | None = None,
    *,
    run: Run | None = None,
    metavar: str | None = None,
) -> argparse.ArgumentParser:
    parser = commands.add_parser(operation.name, help=operation.summary, description=operation.summary)
    if positional:
        about = operation.request.model_fields[positional].description
        parser.add_argument("words", nargs="*", metavar=metavar or positional.upper(), help=about)
    add_options(parser, operation.request, unlisted=positional)
    add_json_option(parser)
    parser.set_defaults(run=run or partial(_plain, operation, positional))
    return parser


async def perform(operation: Operation[Any, Any], fields: dict[str, Any], settings: Settings, as_json: bool) -> int:
    async with contextlib.aclosing(open_backend(settings)) as backend:
        with progress_line() as progress:
            reply = await backend.call(operation, fields, Call(progress=progress))
    show(reply, as_json=as_json)
    return 0


async def _plain(
    operation: Operation[Any, Any], positional: str | None, arguments: argparse.Namespace, settings: Settings
) -> int:
    return await perform(operation, given_fields(arguments, positional), settings, arguments.json)


async def _read(arguments: argparse.Namespace, settings: Settings) -> int:
    fields = given_fields(arguments, "url")
    path = named_file(fields.get("url", ""))
    if path is None:
        return await perform(operations.READ, fields, settings, arguments.json)
    request = ReadRequest.parse(fields | {"url": path.absolute().as_uri()})
    data = read_bytes(path)
    async with contextlib.aclosing(Engine(settings)) as engine:
        show(await engine.reader.read_file(data, request, Deadline.after(CALL_SECONDS)), as_json=arguments.json)
    return 0


async def _verify(arguments: argparse.Namespace, settings: Settings) -> int:
    fields = given_fields(arguments, "answer")
    if not fields.keys() & {"answer", "claims"} and not sys.stdin.isatty():
        fields["answer"] = decode(read_bytes(Path("-")))
    if arguments.evidence_file:
        typed = fields.get("evidence", [])
        fields["evidence"] = [*([typed] if isinstance(typed, str) else typed), *map(_text_of, arguments.evidence_file)]
    return await perform(operations.VERIFY, fields, settings, arguments.json)


async def _ask(arguments: argparse.Namespace, settings: Settings) -> int:
    fields = given_fields(arguments, "question")
    if "question" in fields:
        return await perform(operations.ASK, fields, settings, arguments.json)
    return await chat(fields, settings, arguments.json)


def _text_of(name: str) -> str:
    from scout_shared.ingest.inputs import read_markdown  # loads the extractors

    return read_markdown(named_file(name) or Path(name))


async def _serve(arguments: argparse.Namespace, settings: Settings) -> int:
    from scout_shared.surfaces.server import serve

    await serve(settings, arguments.host, arguments.port)
    return 0


async def _mcp(arguments: argparse.Namespace, settings: Settings) -> int:
    from scout_shared.surfaces.mcp.transports import serve_stdio

    async with contextlib.aclosing(open_backend(settings)) as backend:
        await serve_stdio(backend)
    return 0


async def _tools(arguments: argparse.Namespace, settings: Settings) -> int:
    async with contextlib.aclosing(open_backend(settings)) as backend:
        print(json.dumps(definitions(arguments.format, has_model=await backend.has_model()), indent=2))
    return 0
