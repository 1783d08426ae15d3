"""Tool definitions for language models, in MCP's format and in each vendor's."""

from collections.abc import Callable
from typing import Any

from scout_shared.operations import OPERATIONS, Operation, Tool
from scout_shared.schemas.describe import Schema, field_schemas

# Other JSON Schema keywords cost tokens on every turn, and Gemini or OpenAI rejects some of them.
_KEPT = ("type", "enum", "minimum", "maximum", "default")


def mcp_definition(name: str, description: str, schema: Schema) -> dict[str, Any]:
    hints = {"readOnlyHint": True, "openWorldHint": True}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}


_FORMATS: dict[str, Callable[[str, str, Schema], dict[str, Any]]] = {
    "mcp": mcp_definition,
    "openai": lambda name, description, schema: {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": schema},
    },
    "anthropic": lambda name, description, schema: {"name": name, "description": description, "input_schema": schema},
    "bedrock": lambda name, description, schema: {
        "toolSpec": {"name": name, "description": description, "inputSchema": {"json": schema}}
    },
}
FORMATS = tuple(_FORMATS)

TOOLS = {f"scout_{operation.name}": operation for operation in OPERATIONS if operation.tool}


def definitions(form: str, *, has_model: bool) -> list[dict[str, Any]]:
    return [
        _FORMATS[form](name, operation.tool.description, _input_schema(operation, operation.tool))
        for name, operation in TOOLS.items()
        if operation.tool and (has_model or not operation.tool.needs_model)
    ]


def _input_schema(operation: Operation[Any, Any], tool: Tool) -> Schema:
    fields = field_schemas(operation.request)
    required = [name for name in tool.listed if operation.request.model_fields[name].is_required()]
    properties = {name: _property(fields[name], described=name in tool.described) for name in tool.listed}
    return {"type": "object", "properties": properties} | ({"required": required} if required else {})


def _property(schema: Schema, *, described: bool) -> Schema:
    kept = {key: schema[key] for key in _KEPT if schema.get(key) not in (None, [], {}, "auto")}
    if schema["type"] == "object":
        kept["type"] = "string"  # Gemini rejects an object with no fixed properties, and the request takes either
    items = {"items": {"type": "string"}} if schema["type"] == "array" else {}
    return kept | items | ({"description": schema["description"]} if described else {})
