"""The commands that run one operation and print its reply."""

import argparse
import contextlib
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from scout_shared import operations
from scout_shared.deadline import CALL_SECONDS, Call, Deadline
from scout_shared.engine import Engine
from scout_shared.errors import ScoutError
from scout_shared.operations import Operation
from scout_shared.schemas.read import ReadRequest
from scout_shared.settings import Settings
from scout_shared.surfaces.backends import open_backend
from scout_shared.surfaces.cli.chat import chat
from scout_shared.surfaces.cli.files import named_file, read_bytes
from scout_shared.surfaces.cli.options import add_json_option, add_options, given_fields
from scout_shared.surfaces.cli.output import progress_line, show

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
        from scout_shared.extraction.decode import decode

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
    from scout_shared.extraction.extract import extract

    path = named_file(name) or Path(name)
    data = read_bytes(path)
    try:
        return extract(data, path.absolute().as_uri()).markdown
    except ScoutError as error:
        raise ScoutError(error.code, f"{path}: {error.message}") from None
