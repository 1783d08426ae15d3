"""The tools that an MCP endpoint offers."""

from collections.abc import Mapping
from typing import Any

from scout_shared.deadline import Call
from scout_shared.surfaces import tools
from scout_shared.surfaces.backends import Backend
from scout_shared.surfaces.render import render

Json = dict[str, Any]


class Toolset:
    """One tool for each operation that declares one, run on behalf of `call`."""

    names = tuple(tools.TOOLS)

    def __init__(self, backend: Backend, call: Call) -> None:
        self.backend, self.call = backend, call

    async def definitions(self) -> list[Json]:
        return tools.definitions("mcp", has_model=await self.backend.has_model())

    async def run(self, name: str, arguments: Mapping[str, Any]) -> Json:
        """`name` is one of `names`. Raises only ScoutError."""
        return text_result(render(await self.backend.call(tools.TOOLS[name], arguments, self.call)))


def text_result(text: str, *, failed: bool = False) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": failed}
