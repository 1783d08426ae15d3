"""The HTTP app behind API Gateway's HTTP API (payload format 2.0)."""

import base64
import json
from typing import Any
from urllib.parse import unquote, urlencode

from scout_shared.errors import ScoutError
from scout_shared.surfaces.aws.instance import Instance, LambdaContext, deadline_of
from scout_shared.surfaces.aws.telemetry import logger, observe
from scout_shared.surfaces.backends import LocalBackend
from scout_shared.surfaces.http.app import HttpApp
from scout_shared.surfaces.http.messages import HttpRequest, HttpResponse, json_response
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
        try:
            request = _request(event)
        except (KeyError, TypeError, ValueError):
            error = ScoutError("invalid_request", "The event is not an HTTP API event in payload format 2.0.")
            return _reply(json_response(error.body(), error.status))
        response = self._respond(request, context)
        if _is_too_large(response.body):
            error = ScoutError("too_large", "The reply would pass Lambda's 6 MB. Ask for less at a time.")
            response = error_response(error, request)
        return _reply(response)

    def _respond(self, request: HttpRequest, context: LambdaContext) -> HttpResponse:
        if request.path == "/health" and request.method == "GET":  # alive, even if the secrets are out of reach
            return self._instance.run(health(request))
        deadline = deadline_of(context)
        try:
            engine = self._instance.engine()
        except ScoutError as error:
            return error_response(error, request)
        if request.path == "/ready" and (fault := self._instance.configuration.fault):
            return error_response(ScoutError("unavailable", fault), request)
        if self._app is None or self._app.backend.engine is not engine:
            self._app = HttpApp(LocalBackend(engine, observe), on_loopback=False, serves=self.serves)
        return self._instance.run(self._app.handle(request, deadline))


def _request(event: Event) -> HttpRequest:
    context = event["requestContext"]
    body, stage = event.get("body") or "", context.get("stage")
    return HttpRequest(
        method=context["http"]["method"],
        path=unquote(event["rawPath"]).removeprefix(f"/{stage}"),
        # The raw form first, since the parsed one joins repeated names with commas.
        query=event.get("rawQueryString") or urlencode(event.get("queryStringParameters") or {}),
        headers={name.lower(): value for name, value in (event.get("headers") or {}).items()},
        body=base64.b64decode(body) if event.get("isBase64Encoded") else body.encode(errors="replace"),
    )


def _reply(response: HttpResponse) -> Event:
    return {"statusCode": response.status, "headers": response.all_headers(), "body": response.body}


def _is_too_large(body: str) -> bool:
    return len(body) > MAX_REPLY_BYTES // 6 and len(json.dumps(body, ensure_ascii=False).encode()) > MAX_REPLY_BYTES
