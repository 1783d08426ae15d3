"""Lambda handlers: the HTTP app behind API Gateway (payload format 2.0), and the scheduled provider probe."""

import base64
import json
from dataclasses import asdict
from typing import Any, Protocol
from urllib.parse import unquote, urlencode

from scout_shared.deadline import CALL_SECONDS, Deadline
from scout_shared.errors import ScoutError
from scout_shared.surfaces.aws.instance import Instance
from scout_shared.surfaces.aws.telemetry import emit, logger
from scout_shared.surfaces.http.app import HttpApp
from scout_shared.surfaces.http.base import HttpRequest, HttpResponse, json_response
from scout_shared.surfaces.http.routes import error_response

MAX_REPLY_BYTES = 6_000_000  # Lambda allows 6 MB, counted after the body has been escaped as JSON
_MARGIN_SECONDS = 2.5  # of Lambda's remaining time, reserved for the last writes and the reply

Event = dict[str, Any]


class LambdaContext(Protocol):
    aws_request_id: str

    def get_remaining_time_in_millis(self) -> int: ...


class ApiHandler:
    """A Lambda handler for the routes under the given first path segments."""

    def __init__(self, *serves: str) -> None:
        self.serves = serves
        self._instance = Instance()
        self._app = HttpApp(self._instance.backend, on_loopback=False, serves=serves)

    def __call__(self, event: Event, context: LambdaContext) -> Event:
        logger.append_keys(request_id=context.aws_request_id)
        try:
            request = _request(event)
        except (KeyError, TypeError, ValueError):
            error = ScoutError("invalid_request", "The event is not an HTTP API event in payload format 2.0.")
            return _reply(json_response(error.body(), error.status))
        response = self._instance.run(self._app.handle(request, _deadline(context)))
        if _is_too_large(response.body):
            error = ScoutError("too_large", "The reply would pass Lambda's 6 MB. Ask for less at a time.")
            response = error_response(error, request)
        return _reply(response)


class ProbeHandler:
    """Tries each search provider, and reports how many of the general ones work."""

    def __init__(self) -> None:
        self._instance = Instance()

    def __call__(self, event: object, context: LambdaContext) -> dict[str, Any]:
        searcher, deadline = self._instance.backend().engine.searcher, _deadline(context)
        attempts = self._instance.run(searcher.monitor.probe(deadline))
        providers = self._instance.run(searcher.monitor.report(deadline))
        for attempt in attempts:
            logger.info("probe", provider=attempt.name, outcome=attempt.outcome, ms=attempt.ms, detail=attempt.detail)
        # A paid provider is probed only on trial, and counts as working until real searches open its breaker.
        failed = {attempt.name for attempt in attempts if attempt.outcome not in ("ok", "skipped")}
        working = [
            each
            for each in providers
            if each.general and each.state == "closed" and each.name not in failed and each.quota_left != 0
        ]
        emit({"GeneralProvidersUp": len(working)})
        return {"general_providers_up": len(working), "attempts": [asdict(attempt) for attempt in attempts]}


def _deadline(context: LambdaContext) -> Deadline:
    left = context.get_remaining_time_in_millis() / 1000
    return Deadline.after(min(CALL_SECONDS, left - min(_MARGIN_SECONDS, left * 0.4)))


def _request(event: Event) -> HttpRequest:
    context = event["requestContext"]
    body, stage = event.get("body") or "", context.get("stage")
    raw_path = event["rawPath"].removeprefix(f"/{stage}")
    return HttpRequest(
        method=context["http"]["method"],
        path=unquote(raw_path),
        raw_path=raw_path,
        # Prefer the raw query, since API Gateway's parsed one joins repeated fields with commas.
        query=event.get("rawQueryString") or urlencode(event.get("queryStringParameters") or {}),
        headers={name.lower(): value for name, value in (event.get("headers") or {}).items()},
        body=base64.b64decode(body) if event.get("isBase64Encoded") else body.encode(errors="replace"),
    )


def _reply(response: HttpResponse) -> Event:
    return {"statusCode": response.status, "headers": response.all_headers(), "body": response.body}


def _is_too_large(body: str) -> bool:
    return len(body) > MAX_REPLY_BYTES // 6 and len(json.dumps(body, ensure_ascii=False).encode()) > MAX_REPLY_BYTES
