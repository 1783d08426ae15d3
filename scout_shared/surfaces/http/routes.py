"""Every route: one for each operation, and those that speak another protocol."""

import contextlib
from collections.abc import Awaitable, Callable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from scout_shared.deadline import Call
from scout_shared.errors import ScoutError
from scout_shared.operations import OPERATIONS, Operation
from scout_shared.surfaces.backends import LocalBackend
from scout_shared.surfaces.http.access import Need
from scout_shared.surfaces.http.messages import HttpRequest, HttpResponse, json_response
from scout_shared.version import __version__

_MARKDOWN = "text/markdown; charset=utf-8"
_TEXT_FORMATS = ("text", "markdown")


class Exchange(NamedTuple):
    """An admitted request, and what a route needs to answer it."""

    request: HttpRequest
    path_fields: dict[str, str]
    backend: LocalBackend
    call: Call


Answer = Callable[[Exchange], Awaitable[HttpResponse]]


def error_response(error: ScoutError, request: HttpRequest) -> HttpResponse:
    with contextlib.suppress(ScoutError):  # the fault may be the very field that asks for text
        if _wants_text(request):
            from scout_shared.surfaces.render import render_error

            return HttpResponse(error.status, render_error(error), _MARKDOWN)
    return json_response(error.body(), error.status)


def _tavily_error(error: ScoutError, request: HttpRequest) -> HttpResponse:
    return json_response({"detail": {"error": str(error)}}, error.status)


class Route(NamedTuple):
    path: str  # may end in /{name}
    methods: tuple[str, ...]
    answer: Answer
    need: Need = "key"
    word_error: Callable[[ScoutError, HttpRequest], HttpResponse] = error_response
    key_in_body: bool = False

    @property
    def section(self) -> str:
        return "/" + self.path.split("/")[1]

    def match(self, path: str) -> dict[str, str] | None:
        parent, _, last = path.rpartition("/")
        if self.path == f"{parent}/{{name}}":
            return {"name": last}
        return {} if self.path == path else None


async def _operate(operation: Operation[Any, Any], exchange: Exchange) -> HttpResponse:
    as_text = _wants_text(exchange.request)
    fields = exchange.request.fields() | exchange.path_fields
    fields.pop("format", None)
    reply = await exchange.backend.call(operation, fields, exchange.call)
    if not as_text:
        return json_response(reply.body())
    from scout_shared.surfaces.render import render

    return HttpResponse(200, render(reply), _MARKDOWN)


def _wants_text(request: HttpRequest) -> bool:
    asked = str(request.fields().get("format") or "").strip().lower()
    if asked not in ("", "json", *_TEXT_FORMATS):
        raise ScoutError("invalid_request", "format must be one of json, text.")
    return asked in _TEXT_FORMATS if asked else request.prefers("text/markdown", over="application/json")


async def health(_: object) -> HttpResponse:
    return json_response({"status": "ok", "version": __version__})


async def _ready(exchange: Exchange) -> HttpResponse:
    """Getting this far shows that the settings are valid and the keys loaded."""
    store = await exchange.backend.engine.store_health(exchange.call.deadline)
    if not store.reachable:
        raise ScoutError("unavailable", f"The store cannot be reached: {store.detail}.")
    return await health(exchange)


def _lazy(module: str, function: str) -> Answer:
    """Keeps a route's code out of the functions that never serve it."""

    async def answer(exchange: Exchange) -> HttpResponse:
        found: Answer = getattr(import_module(f"scout_shared.surfaces.{module}"), function)
        return await found(exchange)

    return answer


_tavily_route = partial(Route, methods=("POST",), word_error=_tavily_error, key_in_body=True)

ROUTES = (
    *(
        Route(operation.path, operation.methods, partial(_operate, operation), "admin" if operation.admin else "key")
        for operation in OPERATIONS
    ),
    Route("/", ("GET",), _lazy("console.files", "serve"), "nothing"),
    Route("/console/{name}", ("GET",), _lazy("console.files", "serve"), "nothing"),
    Route("/health", ("GET",), health, "nothing"),
    Route("/ready", ("GET",), _ready),
    Route("/openapi.json", ("GET",), _lazy("openapi", "serve_document"), "nothing"),
    Route("/mcp", ("POST",), _lazy("mcp.streamable", "answer")),
    Route("/searxng/search", ("GET", "POST"), _lazy("compat.searxng", "search")),
    _tavily_route("/tavily/search", answer=_lazy("compat.tavily", "search")),
    _tavily_route("/tavily/extract", answer=_lazy("compat.tavily", "extract")),
)
