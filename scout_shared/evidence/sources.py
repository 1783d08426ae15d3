"""Reads the pages behind a research call, a few at a time. A page that fails is named and stops no other."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from scout_shared.attempts import Attempt
from scout_shared.deadline import Deadline, Progress
from scout_shared.document import Document
from scout_shared.errors import ScoutError
from scout_shared.read.page import NEWS_HOST
from scout_shared.read.privacy import without_userinfo
from scout_shared.schemas.read import PageRequest
from scout_shared.schemas.research import Source
from scout_shared.urls import host_of

if TYPE_CHECKING:
    from scout_shared.read.reader import Reader

PAGES_AT_ONCE = 3
PAGE_SECONDS = 8.0

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Visit:
    """Has either a document or an error."""

    url: str
    title: str
    document: Document | None = None
    error: ScoutError | None = None
    attempts: Sequence[Attempt] = ()
    confidential: bool = False

    def source(self, copy_of: str | None) -> Source:
        method, error = self.document.method if self.document else None, str(self.error) if self.error else None
        source = Source(url=self.url, title=self.title, method=method, error=error)
        return source.model_copy(update={"copy_of": copy_of}) if copy_of else source


async def visit_all(
    reader: "Reader", titles: Mapping[str, str], deadline: Deadline, progress: Progress, *, fresh: bool
) -> list[Visit]:
    """One visit for each URL of `titles`, in order. A title there serves for a page that gives none."""
    turns = asyncio.Semaphore(PAGES_AT_ONCE)

    async def in_turn(number: int, url: str) -> Visit:
        shown = without_userinfo(url)
        async with turns:
            progress(f"Reading {number} of {len(titles)}: {shown}")
            visit = await _visit(reader, url, titles[url], deadline.within(PAGE_SECONDS), fresh)
        if visit.error:
            progress(f"Could not read {shown} ({visit.error.code})")
        return replace(visit, url=without_userinfo(visit.url), attempts=[_placed(each, url) for each in visit.attempts])

    return await asyncio.gather(*(in_turn(number, url) for number, url in enumerate(titles, 1)))


async def _visit(reader: "Reader", url: str, title: str, deadline: Deadline, fresh: bool) -> Visit:
    if deadline.expired:
        return Visit(url, title, error=ScoutError("timeout", "Time ran out before this page's turn. Read it alone."))
    try:
        reading = await reader.page(PageRequest.parse({"url": url, "fresh": fresh}), deadline)
    except ScoutError as error:
        return Visit(url, title, error=error, attempts=error.attempts)
    except Exception:
        log.exception("Reading a page on %s failed", host_of(url))
        return Visit(url, title, error=ScoutError("internal", "Scout failed on this page."))
    cited, document = reading.final_url if host_of(url) == NEWS_HOST else url, reading.document
    return Visit(cited, document.title or title, document, None, reading.attempts, reading.confidential)


def _placed(attempt: Attempt, url: str) -> Attempt:
    """Every page has steps of the same names, so the detail says whose this one was."""
    host, detail = host_of(url), attempt.detail or ""
    return attempt if detail.startswith(host) else replace(attempt, detail=f"{host}: {detail}" if detail else host)
