"""What the schemas share: the base classes, the error reply and the common field types."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from scout_shared import urls
from scout_shared.attempts import Attempt
from scout_shared.errors import ErrorCode, ScoutError
from scout_shared.schemas.describe import validation_message
from scout_shared.text.markup import one_line

BETWEEN_URLS = r"\n|,\s|[,\s](?=https?://)"  # a URL may itself hold a comma

_LANGUAGE = re.compile(r"([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2})|[-_]\d{3})?")
_CORPUS_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,63}")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|-")


class Request(BaseModel):
    """Lenient, since language models write requests: a name may be in camelCase, and a blank value means unset."""

    # Built on first use, so that a Lambda function pays only for the operation that it serves.
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, coerce_numbers_to_str=True, str_max_length=10_000_000
    )

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise ScoutError("invalid_request", validation_message(cls, error)) from None

    @classmethod
    def secret_fields(cls) -> set[str]:
        """Those declared with `exclude=True`. No dump holds them, and no query string may."""
        return {name for name, field in cls.model_fields.items() if field.exclude}

    @model_validator(mode="before")
    @classmethod
    def _normalise(cls, given: Any) -> Any:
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


class Fault(Reply):
    code: ErrorCode
    message: str
    retryable: bool


class ErrorReply(Reply):
    """When `ask` fails after finding evidence, `passages` holds that evidence, and `conversation_id` follows it up."""

    error: Fault
    attempts: list[Attempt]
    passages: list[dict[str, Any]] | None = None
    conversation_id: str | None = None


def listed(separator: str | None) -> BeforeValidator:
    """Lets a list arrive as one string: written as JSON, or cut at `separator`. Blank items are dropped."""
    pattern = re.compile(separator) if separator else None

    def split(value: Any) -> Any:
        if isinstance(value, str):
            value = _json_list(value) or (pattern.split(value) if pattern and value != "[]" else [value])
        if not isinstance(value, list | tuple):
            return value
        return [item for item in value if not isinstance(item, str) or item.strip() not in ("", "[]")]

    return BeforeValidator(split)


def _json_list(text: str) -> list[str] | None:
    try:
        value = json.loads(text) if text.startswith("[") else None
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, list) and all(isinstance(item, str) for item in value) else None


def _one_line(value: Any) -> Any:
    return one_line(value) if isinstance(value, str) else value


def _url(text: str) -> str:
    try:
        return urls.normalise(text)
    except ValueError as error:
        raise ValueError(f"not a web address such as https://example.org/page, because {error}") from None


def _language(text: str) -> str:
    if not (tag := _LANGUAGE.fullmatch(text.strip().lower())):
        raise ValueError("must be a language code such as en, de or pt-BR")
    if tag[1] == "zh" and "hant" in tag[0] and not tag[2]:
        return "zh-TW"  # providers tell the two scripts apart by country
    return f"{tag[1]}-{tag[2].upper()}" if tag[2] else tag[1]


def _corpus_name(text: str) -> str:
    if not _CORPUS_NAME.fullmatch(name := text.strip().lower()):
        raise ValueError(
            "must be 1 to 64 letters, digits, dots, dashes or underscores, starting with a letter or digit"
        )
    return name


Query = Annotated[str, Field(min_length=1, max_length=500), BeforeValidator(_one_line)]
Alternatives = Annotated[list[Query], Field(max_length=4), listed(r"[\r\n]+")]
Url = Annotated[str, Field(min_length=1, max_length=urls.MAX_URL_CHARS), AfterValidator(_url)]
Urls = Annotated[list[Url], Field(max_length=10), listed(BETWEEN_URLS)]
Domain = Annotated[str, Field(max_length=urls.MAX_URL_CHARS), AfterValidator(urls.parse_prefix)]  # may have a path
Domains = Annotated[list[Domain], Field(max_length=300), listed(r"[,\s]+")]
Language = Annotated[str, Field(max_length=20), AfterValidator(_language)]  # "de" or "pt-BR"
CorpusName = Annotated[str, Field(max_length=64), AfterValidator(_corpus_name)]
Token = Annotated[str, Field(min_length=1, max_length=128)]
TokenBudget = Annotated[int, Field(ge=50, le=25_000)]
