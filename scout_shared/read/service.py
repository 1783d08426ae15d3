"""Requests to the APIs that a read uses (a site's, Google News, Jina), and the errors for their replies."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Self

from scout_shared import urls
from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.net.messages import FetchRequest, Response
from scout_shared.read.policy import Policy
from scout_shared.settings import Settings
from scout_shared.text.dates import iso_date
from scout_shared.threads import COMPUTE

# What parsing raises when a reply does not have the documented structure.
UNEXPECTED_SHAPE = (LookupError, ArithmeticError, TypeError, ValueError, AttributeError, SyntaxError)

MISS_CHARS = 80  # a reply with no more text than this counts as a miss

_DATE_CHARS = 100
_LAST_EPOCH = 2**32


@dataclass(frozen=True, slots=True)
class ApiClient:
    """Sends one step's requests to a service, under the policy and the step's deadline."""

    settings: Settings
    policy: Policy
    deadline: Deadline
    backoffs: dict[str, Deadline] = field(default_factory=dict)  # pauses that APIs asked for, shared by all reads

    def within(self, seconds: float) -> Self:
        return replace(self, deadline=self.deadline.within(seconds))

    async def send(self, request: FetchRequest) -> Response:
        """The response, whatever its status."""
        return await self.policy.fetch_service(request, self.deadline)

    async def fetch(self, request: FetchRequest) -> Response:
        response = await self.send(request)
        if response.status != 200:
            raise service_failure(response)
        return response

    async def json(self, url: str, **params: str | int | list[str]) -> Any:
        response = await self.fetch(FetchRequest(url, params=params, headers={"Accept": "application/json"}))
        return await COMPUTE.run(response.json)


def service_failure(response: Response) -> ScoutError:
    """Repeats nothing of the body, where a service may quote the key."""
    said = f"{urls.host_of(response.url)} answered with status {response.status}."
    if response.status == 429 or response.headers.get("x-ratelimit-remaining") == "0":
        return ScoutError("rate_limited", f"{said} Its quota is spent.")
    if response.status in (404, 410):
        return ScoutError("not_found", said)
    return ScoutError("blocked" if response.status in (401, 403, 451) else "upstream_error", said)


def iso_day(moment: object) -> str | None:
    """The date of a time given in epoch seconds or as text."""
    if not isinstance(moment, int | float):
        return iso_date(str(moment)[:_DATE_CHARS])
    return datetime.fromtimestamp(moment, UTC).date().isoformat() if 0 < moment < _LAST_EPOCH else None


def malformed_reply(service: str) -> ScoutError:
    return ScoutError("unsupported_content", f"The reply was not laid out as {service} documents it.")
