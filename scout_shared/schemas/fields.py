"""Field types that several requests share."""

import json
import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from scout_shared import urls
from scout_shared.text.clean import one_line

BETWEEN_URLS = r"\n|,\s|[,\s](?=https?://)"  # a URL may itself hold a comma

_LANGUAGE = re.compile(r"([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2})|[-_]\d{3})?")
_CORPUS_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,63}")


def listed(separator: str | None) -> BeforeValidator:
    """Lets a list arrive as one string: written as JSON, or cut at `separator`. Blank items are dropped."""

    def split(value: Any) -> Any:
        if isinstance(value, str):
            value = _json_list(value) or (re.split(separator, value) if separator and value != "[]" else [value])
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


def _tidied(value: Any) -> Any:
    return one_line(value) if isinstance(value, str) else value


def _url(text: str) -> str:
    try:
        return urls.normalise(text)
    except ValueError as error:
        raise ValueError(f"not a web address such as https://example.org/page, because {error}") from None


def _language(text: str) -> str:
    if not (tag := _LANGUAGE.fullmatch(text.strip().lower())):
        raise ValueError("must be a language code such as en, de or pt-BR")
    return f"{tag[1]}-{tag[2].upper()}" if tag[2] else tag[1]


def _corpus_name(text: str) -> str:
    if not _CORPUS_NAME.fullmatch(name := text.strip().lower()):
        raise ValueError(
            "must be 1 to 64 letters, digits, dots, dashes or underscores, starting with a letter or digit"
        )
    return name


Query = Annotated[str, Field(min_length=1, max_length=500), BeforeValidator(_tidied)]
Url = Annotated[str, Field(min_length=1, max_length=urls.MAX_URL_CHARS), AfterValidator(_url)]
Urls = Annotated[list[Url], Field(max_length=10), listed(BETWEEN_URLS)]
Domain = Annotated[str, Field(max_length=urls.MAX_URL_CHARS), AfterValidator(urls.parse_domain)]
Domains = Annotated[list[Domain], Field(max_length=300), listed(r"[,\s]+")]
Language = Annotated[str, Field(max_length=20), AfterValidator(_language)]  # "de" or "pt-BR"
CorpusName = Annotated[str, Field(max_length=64), AfterValidator(_corpus_name)]
Token = Annotated[str, Field(min_length=1, max_length=128)]
TokenBudget = Annotated[int, Field(ge=50, le=25_000)]
