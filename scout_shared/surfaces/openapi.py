"""The OpenAPI document, made from the operations table."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from scout_shared.errors import HTTP_STATUS
from scout_shared.operations import OPERATIONS, Operation
from scout_shared.schemas.base import ErrorReply
from scout_shared.schemas.describe import field_schemas
from scout_shared.schemas.health import HealthReply, NoFields
from scout_shared.surfaces.compat import models as compat
from scout_shared.surfaces.http.messages import HttpResponse, json_response
from scout_shared.version import __version__

Json = dict[str, Any]

_ABOUT = (
    "Search, read and check claims. Requests are more forgiving than these schemas: names may be camelCase, numbers "
    "and booleans may be strings, null means not given, and a list may be one string."
)
_AS_TEXT = {"text/markdown": {"schema": {"type": "string"}}}
_FORMAT = {
    "name": "format",
    "in": "query",
    "description": "text gives the compact form that MCP tools return, as does Accept: text/markdown",
    "schema": {"type": "string", "enum": ["json", "text"], "default": "json"},
}


async def serve_document(_: object) -> HttpResponse:
    return json_response(document())


@cache
def document() -> Json:
    writer = _Writer()
    for operation in OPERATIONS:
        writer.add_operation(operation)
    writer.add_health()
    writer.add_drop_ins()
    writer.add_mcp()
    return {
        "openapi": "3.1.0",
        "info": {"title": "Scout", "version": __version__, "description": _ABOUT},
        "servers": [{"url": "/"}],
        "security": [{"bearer": []}, {"header": []}],
        "paths": writer.paths,
        "components": {
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer"},
                "header": {"type": "apiKey", "in": "header", "name": "x-api-key"},
            },
            "responses": writer.errors,
            "schemas": writer.schemas(),
        },
    }


class _Writer:
    def __init__(self) -> None:
        self.paths: dict[str, Json] = {}
        self._models: dict[type[BaseModel], None] = {}
        self.errors = {
            name: {"description": "The message says what happened and what to try next", "content": content}
            for name, content in {
                "Error": self._json(ErrorReply) | _AS_TEXT,
                "TavilyError": self._json(compat.TavilyErrorReply),
            }.items()
        }

    def schemas(self) -> Json:
        mode: JsonSchemaMode = "validation"
        pairs = [(model, mode) for model in self._models]
        schemas: Json = models_json_schema(pairs, ref_template="#/components/schemas/{model}")[1]["$defs"]
        for schema in schemas.values():
            for field in schema.get("properties", {}).values():
                field.pop("title", None)
        # The name travels in the path.
        del schemas["PutCorpusRequest"]["properties"]["name"], schemas["PutCorpusRequest"]["required"]
        return schemas

    def add_operation(self, operation: Operation[Any, Any]) -> None:
        for method in operation.methods:
            name = operation.name if method == operation.methods[-1] else f"{operation.name}_by_url"
            summary = operation.summary + (" (admin key)" if operation.admin else "")
            entry = self._add(operation.path, method, name, summary, operation.request, operation.example)
            entry["parameters"].append(_FORMAT)
            entry["responses"] = self._responses(self._json(operation.reply) | _AS_TEXT)

    def add_health(self) -> None:
        alive = self._add("/health", "GET", "health", "Whether Scout is alive")
        ready = self._add("/ready", "GET", "ready", "Whether the settings are valid and the store answers; else 503")
        itself = self._add("/openapi.json", "GET", "openapi", "This document")
        alive["responses"] = ready["responses"] = self._responses(self._json(HealthReply))
        itself["responses"] = self._responses({"application/json": {"schema": {"type": "object"}}})
        alive["security"] = itself["security"] = []

    def add_drop_ins(self) -> None:
        for name, request, reply, example in (
            ("search", compat.TavilySearch, compat.TavilySearchReply, {"query": "rust programming language"}),
            ("extract", compat.TavilyExtract, compat.TavilyExtractReply, {"urls": ["https://example.org/"]}),
        ):
            entry = self._add(f"/tavily/{name}", "POST", f"tavily_{name}", f"Tavily's {name}", request, example)
            entry["responses"] = self._responses(self._json(reply), "TavilyError")
        for method, name in (("GET", "searxng_search_by_url"), ("POST", "searxng_search")):
            entry = self._add("/searxng/search", method, name, "SearXNG's search", compat.SearxngSearch, {"q": "rust"})
            entry["responses"] = self._responses(self._json(compat.SearxngReply))
        body = entry["requestBody"]["content"]
        body["application/x-www-form-urlencoded"] = body["application/json"]

    def add_mcp(self) -> None:
        entry = self._add("/mcp", "POST", "mcp", "The Model Context Protocol over stateless Streamable HTTP")
        message = {"schema": {"type": ["object", "array"], "description": "JSON-RPC 2.0"}}
        example = {"example": {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}}
        entry["requestBody"] = {"required": True, "content": {"application/json": message | example}}
        fault = {"description": "A JSON-RPC error", "content": {"application/json": message}}
        accepted = {"description": "A notification was accepted"}
        entry["responses"] = self._responses(fault["content"]) | {"202": accepted, "400": fault, "404": fault}

    def _add(
        self,
        path: str,
        method: str,
        name: str,
        summary: str,
        request: type[BaseModel] = NoFields,
        example: Mapping[str, Any] | None = None,
    ) -> Json:
        example = example or {}
        has_body = method in ("POST", "PUT")
        parameters = [
            {
                "name": field,
                "in": "path" if f"{{{field}}}" in path else "query",
                "required": request.model_fields[field].is_required(),
                "schema": schema,
            }
            | ({"example": example[field]} if field in example else {})
            for field, schema in field_schemas(request).items()
            if f"{{{field}}}" in path or not has_body
        ]
        entry: Json = {"operationId": name, "summary": summary, "parameters": parameters}
        if has_body and request is not NoFields:
            sent = {field: value for field, value in example.items() if f"{{{field}}}" not in path}
            entry["requestBody"] = {"required": True, "content": self._json(request, example=sent)}
        self.paths.setdefault(path, {})[method.lower()] = entry
        return entry

    def _json(self, model: type[BaseModel], **more: Any) -> Json:
        self._models[model] = None
        return {"application/json": {"schema": {"$ref": f"#/components/schemas/{model.__name__}"}, **more}}

    @staticmethod
    def _responses(content: object, error: str = "Error") -> Json:
        failures = {str(status): {"$ref": f"#/components/responses/{error}"} for status in sorted(HTTP_STATUS.values())}
        return {"200": {"description": "Success", "content": content}} | failures
