"""Reads many pages for one call. A page that fails gets its own error and does not stop the others."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass

from scout_shared.deadline import CALL_SECONDS, Deadline, Progress
from scout_shared.errors import ScoutError
from scout_shared.read.reader import Reader
from scout_shared.read.state import FetchedPage
from scout_shared.schemas.page_options import PageOptions
from scout_shared.schemas.read import PageRequest
from scout_shared.urls import host_of, without_userinfo

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class PageOutcome:
    """Has either a page or an error."""

    url: str  # as requested, without `user:password@`: the only form that a reply may repeat
    page: FetchedPage | None = None
    error: ScoutError | None = None


async def gather_pages(
    reader: Reader,
    urls: Sequence[str],
    deadline: Deadline,
    *,
    at_once: int | None = None,
    page_seconds: float = CALL_SECONDS,
    options: PageOptions | None = None,
    progress: Progress = lambda line: None,
) -> list[PageOutcome]:
    """One outcome for each URL, in order. All are read at the same time unless `at_once` limits them."""
    slots = asyncio.Semaphore(at_once or len(urls))

    async def read(number: int, url: str) -> PageOutcome:
        shown = without_userinfo(url)
        async with slots:
            progress(f"Reading {number} of {len(urls)}: {shown}")
            try:
                return PageOutcome(shown, await _read_page(reader, url, deadline.within(page_seconds), options))
            except ScoutError as error:
                progress(f"Could not read {shown} ({error.code})")
                return PageOutcome(shown, error=error)

    return await asyncio.gather(*(read(number, url) for number, url in enumerate(urls, 1)))


async def _read_page(reader: Reader, url: str, deadline: Deadline, options: PageOptions | None) -> FetchedPage:
    if deadline.expired:
        raise ScoutError("timeout", "Time ran out before this page's turn. Read it alone.")
    try:
        return await reader.page(PageRequest.of(url, options or PageOptions.parse({})), deadline)
    except ScoutError:
        raise
    except Exception:
        log.exception("Reading a page on %s failed", host_of(url))
        raise ScoutError("internal", "Scout failed on this page.") from None
