"""Parses the command line, runs the command, and turns its outcome into an exit status."""

import argparse
import asyncio
import io
import logging
import os
import re
import sys
from collections.abc import Sequence

from scout_shared.errors import ScoutError
from scout_shared.operations import OPERATIONS
from scout_shared.settings import Settings
from scout_shared.surfaces.cli.check import add_check_command
from scout_shared.surfaces.cli.commands import add_operation_commands, add_service_commands
from scout_shared.surfaces.cli.corpus_commands import add_corpus_commands
from scout_shared.surfaces.cli.options import normalize_options, switches_of
from scout_shared.surfaces.cli.output import show_error
from scout_shared.version import __version__

_BAD_USAGE = 2
_OPTION = re.compile(r"--.*|-[a-zA-Z]")  # a longer word with one dash, such as -site:a.org, is part of a query


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scout",
        description="Search the web, read pages and check claims.",
        epilog="With SCOUT_URL and SCOUT_KEY set, commands run in that deployment.",
    )
    parser.add_argument("--version", action="version", version=f"scout {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    add_operation_commands(commands)
    add_corpus_commands(commands)
    add_service_commands(commands)
    add_check_command(commands)
    return parser


def main(words: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    logging.basicConfig(format="%(message)s")
    switches = {switch for operation in OPERATIONS for switch in switches_of(operation.request)}
    words = sys.argv[1:] if words is None else words
    parser = build_parser()
    if not words:
        parser.print_help(sys.stderr)
        return _BAD_USAGE
    return _run(_parse(parser, list(normalize_options(words, switches))))


def _parse(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    """argparse stops collecting a query's words at the first option, so the rest are added here."""
    arguments, rest = parser.parse_known_args(words)
    if rest and (not hasattr(arguments, "words") or any(_OPTION.fullmatch(word) for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        arguments.words = [*arguments.words, *rest]
    return arguments


def _run(arguments: argparse.Namespace) -> int:
    try:
        status: int = asyncio.run(arguments.run(arguments, Settings.load(os.environ)))
    except ScoutError as error:
        show_error(error, as_json=getattr(arguments, "json", False))
        return _BAD_USAGE if error.code == "invalid_request" else 1
    return status
