"""The HTTP app behind API Gateway's HTTP API (payload format 2.0)."""

import base64
import json
from typing import Any
from urllib.parse import unquote

from scout_shared.errors import ScoutError
from scout_shared.surfaces.aws.instance import Instance, LambdaContext, deadline_of
from scout_shared.surfaces.aws.telemetry import emit, logger, observe
from scout_shared.surfaces.backends import LocalBackend
from scout_shared.surfaces.http.app import HttpApp
from scout_shared.surfaces.http.messages import HttpRequest, HttpResponse
from scout_shared.surfaces.http.routes import error_response, health

MAX_REPLY_BYTES = 6_000_000  # Lambda allows 6 MB, counted after the body has been escaped as JSON

Event = dict[str, Any]


class ApiHandler:
    """A Lambda handler for the routes under the given first path segments."""

    def __init__(self, *serves: str) -> None:
        self.serves = serves
        self._instance = Instance()
        self._app: HttpApp | None = None

    def __call__(self, event: Event, context: LambdaContext) -> Event:
        logger.append_keys(request_id=context.aws_request_id)
        request = _request(event)
        response = self._respond(request, context)
        if _is_too_large(response.body):
            error = ScoutError("too_large", "The reply would pass Lambda's 6 MB. Ask for less at a time.")
            response = error_response(error, request)
        return {"statusCode": response.status, "headers": response.all_headers(), "body": response.body}

    def _respond(self, request: HttpRequest, context: LambdaContext) -> HttpResponse:
        if request.path == "/health" and request.method == "GET":  # alive, even if the secrets are out of reach
            return self._instance.run(health(request))
        deadline = deadline_of(context)
        try:
            engine = self._instance.engine()
        except ScoutError as error:
            logger.error("not ready", reason=error.message)
            emit({"Faults": 1})
            return error_response(error, request)
        if self._app is None or self._app.backend.engine is not engine:
            self._app = HttpApp(LocalBackend(engine, observe), on_loopback=False, serves=self.serves)
        return self._instance.run(self._app.handle(request, deadline))


def _request(event: Event) -> HttpRequest:
    context = event["requestContext"]
    body = event.get("body") or ""
    return HttpRequest(
        method=context["http"]["method"],
        path=unquote(event["rawPath"]),
        query=event.get("rawQueryString") or "",  # the parsed form joins repeated names with commas
        headers={name.lower(): value for name, value in (event.get("headers") or {}).items()},
        body=base64.b64decode(body) if event.get("isBase64Encoded") else body.encode(errors="replace"),
    )


def _is_too_large(body: str) -> bool:
    return len(body) > MAX_REPLY_BYTES // 6 and len(json.dumps(body, ensure_ascii=False).encode()) > MAX_REPLY_BYTES
