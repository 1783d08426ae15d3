"""A request's fields as plain JSON Schema, for error messages, tools and command options."""

from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]


def field_schemas(model: type[BaseModel]) -> dict[str, Schema]:
    """Each field with a single `type`: optional ones lose their null branch, which some model vendors reject."""
    properties: dict[str, Schema] = model.model_json_schema().get("properties", {})
    return {name: _flattened(schema) for name, schema in properties.items()}


def accepts(schema: Schema) -> str:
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
