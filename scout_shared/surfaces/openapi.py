"""Builds the OpenAPI document from what each route declares."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from scout_shared.errors import HTTP_STATUS
from scout_shared.schemas.base import ErrorReply
from scout_shared.schemas.describe import field_schemas
from scout_shared.surfaces.http.base import Api, Route, RouteDoc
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


def describe(apis: Iterable[Api]) -> Json:
    builder = _OpenApiBuilder()
    for api in apis:
        builder.add(api)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Scout", "version": __version__, "description": _ABOUT},
        "servers": [{"url": "/"}],
        "security": [{"bearer": []}, {"header": []}],
        "paths": builder.paths,
        "components": {
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer"},
                "header": {"type": "apiKey", "in": "header", "name": "x-api-key"},
            },
            "responses": {
                name: {"description": "The message says what happened and what to try next", "content": content}
                for name, content in builder.errors.items()
            },
            "schemas": builder.schemas(),
        },
    }


class _OpenApiBuilder:
    def __init__(self) -> None:
        self._models: dict[type[BaseModel], list[str]] = {}  # each with its fields that are sent in the path
        self.paths: dict[str, Json] = {}
        self.errors = {"Error": self._json(ErrorReply) | _AS_TEXT}

    def add(self, api: Api) -> None:
        error = api.errors.name if api.errors else "Error"
        if api.errors:
            self.errors[error] = self._json(api.errors.schema)
        for route in api.routes:
            if route.doc:
                entries = {method.lower(): self._entry(route, route.doc, method, error) for method in route.methods}
                self.paths.setdefault(route.path.replace(":path}", "}"), {}).update(entries)

    def schemas(self) -> Json:
        mode: JsonSchemaMode = "validation"
        pairs = [(model, mode) for model in self._models]
        schemas: Json = models_json_schema(pairs, ref_template="#/components/schemas/{model}")[1]["$defs"]
        for schema in schemas.values():
            for field in schema.get("properties", {}).values():
                field.pop("title", None)
        for model, in_path in self._models.items():
            for field in in_path:
                _remove_field(schemas[model.__name__], field)
        return schemas

    def _entry(self, route: Route, doc: RouteDoc, method: str, error: str) -> Json:
        request, reply = doc.types()
        fields = field_schemas(request) if request else {}
        in_path = [name for name in fields if f"{{{name}}}" in route.path or f"{{{name}:path}}" in route.path]
        has_body = method in ("POST", "PUT")
        parameters = [
            {
                "name": name,
                "in": "path" if name in in_path else "query",
                "required": request.model_fields[name].is_required(),
                "schema": schema,
            }
            | ({"example": doc.example[name]} if name in doc.example else {})
            for name, schema in fields.items()
            if request and (name in in_path or not (has_body or name in request.secret_fields()))
        ]
        entry: Json = {
            "operationId": doc.name if method == route.methods[-1] else f"{doc.name}_by_url",
            "summary": doc.summary + (" (admin key)" if route.need == "admin" else ""),
            "parameters": [*parameters, _FORMAT] if doc.gives_text else parameters,
        }
        if request and has_body:
            entry["requestBody"] = self._body(request, doc, in_path)
        if route.need == "nothing":
            entry["security"] = []
        responses = self._responses(reply, doc, error) | doc.overrides.get("responses", {})
        return {**entry, **doc.overrides, "responses": responses}

    def _body(self, request: type[BaseModel], doc: RouteDoc, in_path: list[str]) -> Json:
        example = {name: value for name, value in doc.example.items() if name not in in_path}
        content = self._json(request, example=example)
        self._models[request] = in_path
        if doc.takes_form:
            content["application/x-www-form-urlencoded"] = content["application/json"]
        return {"required": True, "content": content}

    def _responses(self, reply: type[BaseModel] | None, doc: RouteDoc, error: str) -> Json:
        content = self._json(reply) if reply else {"application/json": {"schema": {"type": "object"}}}
        success = {"description": "Success", "content": content | (_AS_TEXT if doc.gives_text else {})}
        failures = {str(status): {"$ref": f"#/components/responses/{error}"} for status in sorted(HTTP_STATUS.values())}
        return {str(doc.status): success} | failures

    def _json(self, model: type[BaseModel], **more: Any) -> Json:
        self._models.setdefault(model, [])
        return {"application/json": {"schema": {"$ref": f"#/components/schemas/{model.__name__}"}, **more}}


def _remove_field(schema: Json, field: str) -> None:
    del schema["properties"][field]
    if required := [name for name in schema.pop("required", []) if name != field]:
        schema["required"] = required
