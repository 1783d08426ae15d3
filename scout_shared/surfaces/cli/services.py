"""The commands that connect Scout to an agent: serve, mcp and tools."""

import argparse
import contextlib
import json

from scout_shared.settings import Settings
from scout_shared.surfaces.backends import open_backend
from scout_shared.surfaces.cli.commands import Commands
from scout_shared.surfaces.tools import FORMATS, definitions
from scout_shared.version import __version__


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


async def _serve(arguments: argparse.Namespace, settings: Settings) -> int:
    from scout_shared.surfaces.server import serve

    await serve(settings, arguments.host, arguments.port)
    return 0


async def _mcp(arguments: argparse.Namespace, settings: Settings) -> int:
    from scout_shared.surfaces.mcp.stdio import serve_stdio

    async with contextlib.aclosing(open_backend(settings)) as backend:
        await serve_stdio(backend)
    return 0


async def _tools(arguments: argparse.Namespace, settings: Settings) -> int:
    async with contextlib.aclosing(open_backend(settings)) as backend:
        print(json.dumps(definitions(arguments.format, has_model=await backend.has_model()), indent=2))
    return 0
