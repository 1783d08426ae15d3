"""Requests are forgiving, because models write them; what cannot be forgiven is named."""

import re
from collections.abc import Mapping
from typing import Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from scout_shared.errors import ScoutError
from scout_shared.schemas.complaints import complaint

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|-")


class Request(BaseModel):
    # Built on first use, so that a function pays only for the operation that it serves.
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, coerce_numbers_to_str=True, str_max_length=10_000_000
    )

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise ScoutError("invalid_request", complaint(cls, error)) from None

    @model_validator(mode="before")
    @classmethod
    def _forgive(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        fields: dict[str, Any] = {}
        for spelling, value in given.items():
            name = _WORD_START.sub("_", str(spelling)).lower()
            field = cls.model_fields.get(name)
            if field is None:
                fields[spelling] = value
            elif value is not None and value != "":
                if fields.get(name, value) != value:
                    raise ValueError(f"{name} is given twice, with different values")
                is_choice = get_origin(field.annotation) is Literal and isinstance(value, str)
                fields[name] = value.strip().lower() if is_choice else value
                if isinstance(value, bool) and int in (field.annotation, *get_args(field.annotation)):
                    fields[name] = str(value)  # or pydantic would take true for 1
        return fields


class Reply(BaseModel):
    """A field with a default appears in the body only when it was set."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def body(self) -> dict[str, Any]:
        """The reply as the HTTP API sends it."""
        return self.model_dump(mode="json", exclude_unset=True)
