"""Words a failed validation so that the caller can mend the request in one try."""

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from scout_shared.schemas.schema import accepts, field_schemas

_MOST_FAULTS = 4


def complaint(model: type[BaseModel], error: ValidationError) -> str:
    faults = dict.fromkeys(_worded(model, fault) for fault in error.errors()[:_MOST_FAULTS])
    return " ".join(f"{fault}." for fault in faults)


def _worded(model: type[BaseModel], fault: ErrorDetails) -> str:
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
    return f"{name} {'is required, as' if fault['type'] == 'missing' else 'must be'} {accepts(fields[str(name)])}"
