"""An HTTP request and response, and how a request's fields are found in it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import parse_qs

from scout_shared.errors import ScoutError

MAX_BODY_BYTES = 6 * 2**20  # Lambda's own limit
MAX_QUERY_FIELDS = 500

_ACCEPTED = re.compile(r"(\w+/\w+)(?:[^,]*;\s*q=(\d(?:\.\d+)?))?")


@dataclass(frozen=True, repr=False)  # no repr, since it may hold a key
class HttpRequest:
    method: str
    path: str
    query: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)  # names in lower case
    body: bytes = b""

    @cached_property
    def query_fields(self) -> dict[str, Any]:
        return _form_fields(self.query)

    @cached_property
    def body_fields(self) -> dict[str, Any]:
        """JSON or a form. The label is no guide, since `curl -d` calls JSON a form."""
        body = self.body.removeprefix(b"\xef\xbb\xbf").lstrip()
        is_form = "x-www-form-urlencoded" in self.headers.get("content-type", "") and not body.startswith((b"{", b"["))
        if is_form or not body:
            return _form_fields(body.decode(errors="replace"))
        if not isinstance(fields := parse_json(self.body), dict):
            raise ScoutError("invalid_request", 'The body must be a JSON object, such as {"query": "tide tables"}.')
        return fields

    def fields(self) -> dict[str, Any]:
        """Those of the query string and of the body, less any key."""
        return {name: value for name, value in (self.query_fields | self.body_fields).items() if name != "api_key"}

    def prefers(self, media_type: str, *, over: str) -> bool:
        """By the Accept header's weights, and then by its order."""
        offers = _ACCEPTED.findall(self.headers.get("accept", "")[:1000].lower())
        weights = {name: float(weight or 1) for name, weight in offers if name in (media_type, over)}
        return weights.get(media_type, 0) > 0 and max(weights, key=weights.__getitem__) == media_type


@dataclass(frozen=True, slots=True)
class HttpResponse:
    status: int
    body: str = ""
    content_type: str = "application/json"
    headers: Mapping[str, str] = field(default_factory=dict)

    def all_headers(self) -> dict[str, str]:
        always = {"Content-Type": self.content_type, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
        return always | dict(self.headers)


def json_response(value: object, status: int = 200) -> HttpResponse:
    return HttpResponse(status, compact_json(value))


def compact_json(value: object) -> str:
    # A lone surrogate cannot be sent as UTF-8, and its backslash form is a valid JSON escape.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace").decode()


def parse_json(data: bytes) -> Any:
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        fault = f"{error.msg.lower()} at line {error.lineno}, column {error.colno}"
    except (ValueError, RecursionError):
        fault = "it is not UTF-8, is nested too deeply, or holds an enormous number"
    raise ScoutError("invalid_request", f"The body is not valid JSON: {fault}.")


def _form_fields(text: str) -> dict[str, Any]:
    """A name that is repeated gives a list."""
    try:
        found = parse_qs(text, max_num_fields=MAX_QUERY_FIELDS, keep_blank_values=True)
    except ValueError:
        raise ScoutError("invalid_request", f"A query or form may have at most {MAX_QUERY_FIELDS} fields.") from None
    return {name: values[0] if len(values) == 1 else values for name, values in found.items()}
