from typing import Literal

from pydantic import Field

from scout_shared.schemas.base import Reply, Request


class NoFields(Request):
    pass


class HealthReply(Reply):
    status: Literal["ok"]
    version: str


class ProviderHealth(Reply):
    name: str
    state: Literal["closed", "open", "trial", "off"]  # the breaker's; off is unconfigured or left out
    general: bool
    latency_ms: int | None
    last_error: str | None
    checked_at: str | None
    retry_at: str | None
    quota_left: int | None


class StoreHealth(Reply):
    kind: str
    reachable: bool
    detail: str | None


class Answering(Reply):
    """The ways in which `ask` can word an answer."""

    server_model: str | None
    browser_model: str | None


class StatusReply(Reply):
    version: str
    store: StoreHealth
    providers: list[ProviderHealth]
    browser: bool
    encoders: list[str] = Field(default_factory=list)  # a deployment of an earlier release sends none
    answering: Answering
