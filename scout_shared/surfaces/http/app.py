"""One request's way through: find the route, admit the caller, run it, and word any failure."""

import math
import re
from collections.abc import Collection
from dataclasses import replace

from scout_shared.deadline import Call, Deadline
from scout_shared.errors import ScoutError
from scout_shared.surfaces.backends import LocalBackend, unexpected
from scout_shared.surfaces.http.access import OPEN_CALLER, Access
from scout_shared.surfaces.http.messages import MAX_BODY_BYTES, HttpRequest, HttpResponse
from scout_shared.surfaces.http.rate_limit import RateLimit
from scout_shared.surfaces.http.routes import ROUTES, Exchange, Route, error_response


class HttpApp:
    """`serves` narrows the app to the routes whose first path segment is named."""

    def __init__(self, backend: LocalBackend, *, on_loopback: bool, serves: Collection[str] | None = None) -> None:
        self.backend = backend
        self.access = Access(backend.engine.settings, on_loopback=on_loopback)
        self._rate_limit = RateLimit(backend.engine.store, backend.engine.settings.rate_limit)
        self._routes = [route for route in ROUTES if serves is None or route.section in serves]

    async def handle(self, request: HttpRequest, deadline: Deadline) -> HttpResponse:
        """Never raises."""
        path = re.sub("/+", "/", request.path).rstrip("/") or "/"
        found = [(route, fields) for route in self._routes if (fields := route.match(path)) is not None]
        if not found:
            error = ScoutError("not_found", "There is no such route. /openapi.json lists them all.")
            return error_response(error, request)
        for route, path_fields in found:
            if request.method in route.methods or (request.method == "HEAD" and route.need == "nothing"):
                return await self._answer(route, request, path_fields, deadline)
        allowed = ", ".join(method for route, _ in found for method in route.methods)
        refusal = found[0][0].word_error(ScoutError("invalid_request", f"This route takes {allowed}."), request)
        return replace(refusal, status=405, headers={"Allow": allowed})

    async def _answer(
        self, route: Route, request: HttpRequest, path_fields: dict[str, str], deadline: Deadline
    ) -> HttpResponse:
        try:
            if len(request.body) > MAX_BODY_BYTES:
                raise ScoutError("too_large", f"The body is over {MAX_BODY_BYTES // 2**20} MB. Send it in parts.")
            caller = self.access.admit(request, route.need, key_in_body=route.key_in_body)
            if caller != OPEN_CALLER:
                await self._rate_limit.spend(caller, deadline)
            return await route.answer(Exchange(request, path_fields, self.backend, Call(deadline, caller)))
        except ScoutError as error:
            failure = error
        except Exception as error:
            failure = unexpected(error, self.backend.engine.settings)
        return replace(route.word_error(failure, request), headers=_error_headers(failure))


def _error_headers(error: ScoutError) -> dict[str, str]:
    if error.code == "unauthorized":
        return {"WWW-Authenticate": "Bearer"}
    return {} if error.retry_after is None else {"Retry-After": str(math.ceil(error.retry_after))}
