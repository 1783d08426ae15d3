"""Describes a request's fields: as JSON Schema for tools and command options, and in words for validation errors."""

from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

Schema = dict[str, Any]

_MAX_ERRORS = 4


def field_schemas(model: type[BaseModel]) -> dict[str, Schema]:
    """Each field with a single `type`: optional ones lose their null branch, which some model vendors reject."""
    properties: dict[str, Schema] = model.model_json_schema().get("properties", {})
    return {name: _flattened(schema) for name, schema in properties.items()}


def _accepted_values(schema: Schema) -> str:
    """What a field takes, in words."""
    if "enum" in schema:
        return "one of " + ", ".join(dict.fromkeys(str(choice).lower() for choice in schema["enum"]))
    match schema.get("type", "object"):
        case "boolean":
            return "true or false"
        case "number":
            return f"a number from {schema['minimum']} to {schema['maximum']}"
        case "integer" if "maximum" in schema:
            return f"a whole number from {schema['minimum']} to {schema['maximum']}"
        case "integer":
            return f"a whole number, {schema['minimum']} or more"
        case "array":
            return f"a list of {schema.get('minItems', 0)} to {schema['maxItems']} items"
        case "object":
            return "an object"
        case "string" if schema.get("format") == "date":
            return "a date such as 2026-01-31"
        case "string" if "maxLength" in schema:
            return f"text of {schema.get('minLength', 1)} to {schema['maxLength']} characters"
    return "text"


def _flattened(schema: Schema) -> Schema:
    merged = schema.get("anyOf", [{}])[0] | schema
    return {key: value for key, value in merged.items() if key not in ("anyOf", "title") and value is not None}


def validation_message(model: type[BaseModel], error: ValidationError) -> str:
    """Names each invalid field and what it accepts, so that the caller can fix the request in one try."""
    faults = dict.fromkeys(_field_message(model, fault) for fault in error.errors()[:_MAX_ERRORS])
    return " ".join(f"{fault}." for fault in faults)


def _field_message(model: type[BaseModel], fault: ErrorDetails) -> str:
    fields = field_schemas(model)
    reason = fault["msg"].removeprefix("Value error, ")
    if not fault["loc"]:
        return reason
    name, *inner = fault["loc"]
    if name not in fields:
        return f"Unknown field {str(name)[:60]!a}; the fields are {', '.join(fields) or 'none'}"
    if inner:
        path = "".join(
            f"[{step}]" if isinstance(step, int) else f".{str(step)[:60]!a}".replace("'", "") for step in inner
        )
        return f"{name}{path}: {reason}"
    if fault["type"] == "string_unicode":
        return f"{name} is not valid Unicode; send it as UTF-8"
    if fault["type"] == "value_error":
        return f"{name}: {reason}"
    verb = "is required, as" if fault["type"] == "missing" else "must be"
    return f"{name} {verb} {_accepted_values(fields[str(name)])}"
