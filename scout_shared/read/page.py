"""A page as it is cached, and which requests a cached page can answer."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Self

from pydantic import BaseModel, ConfigDict

from scout_shared.attempts import Attempt
from scout_shared.document import Document, Notice
from scout_shared.schemas.read import PageRequest
from scout_shared.text.dates import timestamp
from scout_shared.urls import holds_secret

PAGE_SECONDS = 600
# A call must have this many times the seconds of one that ran short before it is worth its trying again.
MUCH_LONGER = 1.5
FILE_METHODS = frozenset({"pdf", "text"})
NEWS_HOST = "news.google.com"  # its links stand for a publisher's page

_ROUTE_MARKS = ("!", "/")


class Page(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    document: Document
    content_hash: str
    final_url: str
    retrieved_at: str
    step: str  # of the chain, that found the document
    untried: frozenset[str] = frozenset()  # steps that might yet find more of a thin page
    hurried_seconds: float | None = None  # all the time there was, if more might have found more
    confidential: bool = False  # nothing of the page may enter the store
    # These describe one call, and are never set on the copy in the cache.
    cached: bool = False
    attempts: list[Attempt] = []

    @classmethod
    def of(cls, document: Document, final_url: str, step: str) -> Self:
        return cls(
            document=document,
            content_hash=document.content_hash,
            final_url=final_url,
            retrieved_at=timestamp(),
            step=step,
        )

    @property
    def seconds_to_live(self) -> float:
        return PAGE_SECONDS - (datetime.now(UTC) - datetime.fromisoformat(self.retrieved_at)).total_seconds()

    def warned(self, notice: Notice) -> Self:
        return self.model_copy(update={"document": replace(self.document, warnings=(*self.document.warnings, notice))})

    def lacks_rendering(self, request: PageRequest) -> bool:
        return request.render == "always" and self.step != "browser" and self.document.method not in FILE_METHODS

    def objection(self, request: PageRequest, seconds: float) -> str | None:
        """Why this copy will not do for `request`, which has `seconds` in which to get a better one."""
        refused = refused_steps(request)
        if self.step in refused:
            return f"the cached copy came from the {self.step} step, which this request rules out"
        if self.untried - refused:
            return "the cached copy is thin, and this request may get more"
        if self.hurried_seconds and seconds > MUCH_LONGER * self.hurried_seconds:
            return "the cached copy was read with less time than this request has"
        return None


def refused_steps(request: PageRequest) -> frozenset[str]:
    is_refused = {"browser": request.render == "never", "jina": not request.jina_fallback}
    return frozenset(step for step in is_refused if is_refused[step])


def page_address(url: str) -> str:
    """`url` less its fragment, unless that is a script's route or marks the whole address as a secret."""
    address, _, fragment = url.partition("#")
    return url if fragment.startswith(_ROUTE_MARKS) or holds_secret(f"#{fragment}") else address
