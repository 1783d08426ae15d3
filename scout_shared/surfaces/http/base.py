"""The types that an HTTP API is written with: requests, responses and routes.

An API is a module that declares its routes, and has one line in `routes.MOUNTS`:

    async def _status(context: RequestContext) -> HttpResponse:
        return json_response({"id": context.path_fields["id"]})

    API = Api(routes=(Route("/jobs/{id}", ("GET",), _status),))

A handler runs after the key and the rate limit have been checked. It reports a failure by raising ScoutError.
"""

import json
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qs

from scout_shared.deadline import Call
from scout_shared.errors import ScoutError
from scout_shared.schemas.base import Reply, Request
from scout_shared.surfaces.backends import LocalBackend

MAX_BODY_BYTES = 6 * 2**20  # Lambda's own limit
MAX_QUERY_FIELDS = 500

Need = Literal["nothing", "key", "admin"]

_ACCEPTED = re.compile(r"(\w+/\w+)(?:[^,]*;\s*q=(\d(?:\.\d+)?))?")

_HOST = re.compile(r"([\w.-]{1,253}|\[[0-9a-fA-F:.]{2,45}\])(:\d{1,5})?", re.ASCII)


@dataclass(frozen=True, repr=False)  # no repr, since it may hold a key
class HttpRequest:
    method: str
    path: str  # percent-decoded
    query: str = ""  # as sent
    headers: Mapping[str, str] = field(default_factory=dict)  # names in lower case
    body: bytes = b""
    raw_path: str = ""  # as sent

    @cached_property
    def query_fields(self) -> dict[str, Any]:
        return _form_fields(self.query)

    @cached_property
    def body_fields(self) -> dict[str, Any]:
        """Parses JSON or a form. Content-Type alone cannot tell them apart, since `curl -d` sends JSON as a form."""
        body = self.body.removeprefix(b"\xef\xbb\xbf").lstrip()
        is_form = "x-www-form-urlencoded" in self.headers.get("content-type", "") and not body.startswith((b"{", b"["))
        if is_form or not body:
            return _form_fields(body.decode(errors="replace"))
        if not isinstance(fields := parse_json(self.body), dict):
            raise ScoutError("invalid_request", 'The body must be a JSON object, such as {"query": "tide tables"}.')
        return fields

    @property
    def origin(self) -> str:
        """As the client typed it, which a gateway or tunnel passes on in headers. Only for links in the reply."""

        def forwarded(name: str) -> str:
            return self.headers.get(f"x-forwarded-{name}", "").partition(",")[0].strip()

        host = forwarded("host") or self.headers.get("host", "")
        scheme = "https" if forwarded("proto") == "https" else "http"
        return f"{scheme}://{host if _HOST.fullmatch(host) else 'localhost'}"

    def fields(self) -> dict[str, Any]:
        """The fields of the query string and the body, without `api_key`."""
        return {name: value for name, value in (self.query_fields | self.body_fields).items() if name != "api_key"}

    def prefers(self, media_type: str, *, over: str) -> bool:
        """Compares two media types by their weights in the Accept header, and then by their order."""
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


@dataclass(frozen=True, slots=True)
class RequestContext:
    """What a route's handler is given."""

    request: HttpRequest
    path_fields: dict[str, str]
    call: Call
    load_backend: Callable[[], LocalBackend]
    count_another_call: Callable[[], Awaitable[None]]  # against the key's rate limit, for a request that holds several

    @property
    def backend(self) -> LocalBackend:
        """Raises `unavailable` if the settings cannot be loaded. A handler that never uses it still works then."""
        return self.load_backend()

    def within(self, seconds: float | None) -> "RequestContext":
        """With the caller's own time limit, if there is one."""
        deadline = self.call.deadline if seconds is None else self.call.deadline.within(seconds)
        return replace(self, call=replace(self.call, deadline=deadline))


@dataclass(frozen=True, slots=True)
class RouteDoc:
    """A route's entry in the OpenAPI document."""

    name: str
    summary: str
    # The request and reply schemas, behind a function so that they need not be imported until then.
    types: Callable[[], tuple[type[Request] | None, type[Reply] | None]] = lambda: (None, None)
    example: Mapping[str, Any] = field(default_factory=dict)
    takes_form: bool = False
    gives_text: bool = False
    status: int = 200  # of a success
    overrides: Mapping[str, Any] = field(default_factory=dict)  # literal OpenAPI: `requestBody` and `responses`


class Route(NamedTuple):
    """In `path`, `{name}` matches one segment, and a final `{name:path}` matches the rest with its slashes."""

    path: str
    methods: tuple[str, ...]
    handler: Callable[[RequestContext], Awaitable[HttpResponse]]
    doc: RouteDoc | None = None
    need: Need = "key"

    def match(self, path: str) -> dict[str, str] | None:
        """Returns the path's variables, or None if it does not match. Repeated and trailing slashes are ignored."""
        variables = {}
        for pattern in filter(None, self.path.split("/")):
            if pattern.endswith(":path}"):
                segment, path = path.lstrip("/"), ""
            else:
                segment, _, path = path.lstrip("/").partition("/")
            if segment and pattern.startswith("{"):
                variables[pattern.strip("{}").removesuffix(":path")] = segment
            elif segment != pattern:
                return None
        return None if path.strip("/") else variables


class ErrorFormat(NamedTuple):
    name: str  # in the OpenAPI document
    schema: type[Reply]
    respond: Callable[[ScoutError, HttpRequest], HttpResponse]


class Api(NamedTuple):
    routes: tuple[Route, ...]
    errors: ErrorFormat | None = None  # None for Scout's own format
    key_in_body: bool = False  # also accept the key as the body's `api_key`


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
