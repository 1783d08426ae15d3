"""One turn of reading: keeps a window of pages in flight, and commits what becomes of them in batches.

Results are taken in the order of the queue, so a slow answer does not change which of two copies is kept.
"""

import asyncio
import contextlib
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from scout_shared import urls
from scout_shared.crawl.fates import Decision, Fates, failure
from scout_shared.crawl.frontier import Frontier
from scout_shared.crawl.jobs import Jobs, Lease
from scout_shared.crawl.listings import Listings, as_sitemap
from scout_shared.crawl.pacing import HostPace, PostponedError
from scout_shared.crawl.scope import Scope, page_url
from scout_shared.crawl.site_reader import SiteReader, Visit
from scout_shared.crawl.stored_format import LogEntry, PageRecord, SyncState
from scout_shared.deadline import CALL_SECONDS, Deadline
from scout_shared.document import Notice
from scout_shared.errors import ScoutError
from scout_shared.net.messages import OriginHeaders
from scout_shared.read.robots import RobotsRules
from scout_shared.schemas.crawl import CrawledPage, CrawlRequest
from scout_shared.schemas.read import PageRequest
from scout_shared.settings import Settings
from scout_shared.store.counters import Counters
from scout_shared.threads import COMPUTE

WINDOW = 48  # pages that are being read, or wait for an earlier one
BATCH_PAGES = 32
BATCH_CHARS = 1_000_000
BATCH_SECONDS = 1.0
RETRY_SECONDS = 1.0  # times the tries so far
SITEMAP_SECONDS = 40.0
MAX_STRIKES = 2
MAX_FAILURES_IN_A_ROW = 100
MAX_RUN_HOURS = 24

# What `Frontier.seeded` has reached.
_SITEMAPS, _CORPUS = 1, 2


@dataclass(frozen=True, slots=True)
class CrawlTools:
    """What the turns of all crawls share."""

    settings: Settings
    jobs: Jobs
    site: SiteReader
    daily_pages: Counters
    # Held while a suspect page is read, so that no other crawl's page takes the blame.
    alone: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass(frozen=True, slots=True)
class LoadedCrawl:
    lease: Lease
    request: CrawlRequest
    frontier: Frontier
    held: set[str]  # the ids that earlier runs put into the corpus
    last: SyncState


class _Fetched(NamedTuple):
    visit: Visit
    robots: RobotsRules


class ReadingTurn:
    def __init__(self, tools: CrawlTools, crawl: LoadedCrawl, ends: Deadline) -> None:
        self.stopped_by: Notice | None = None  # a limit other than the request's own
        self._tools = tools
        self._crawl = crawl
        self._lease, self._request, self._frontier = crawl.lease, crawl.request, crawl.frontier
        self._ends = ends
        self._fates = Fates(crawl.request, crawl.frontier, crawl.held, crawl.last)
        self._hosts: dict[str, HostPace] = {}
        self._window: dict[str, asyncio.Task[_Fetched]] = {}
        self._resume_at: float | None = None
        self._records: list[PageRecord] = []
        self._pages: list[CrawledPage] = []
        self._batch_ends = Deadline.after(BATCH_SECONDS)

    async def run(self) -> float | None:
        """Returns the time at which to go on, or None when there is no more to read."""
        try:
            await self._check_limits(0)
            while await self._advance():
                chars = sum(len(page.text or "") for page in self._pages)
                if len(self._records) >= BATCH_PAGES or chars >= BATCH_CHARS or self._batch_ends.expired:
                    await self._commit()
            await self._commit()
        finally:
            for task in self._window.values():
                task.cancel()
            await asyncio.gather(*self._window.values(), return_exceptions=True)
            await asyncio.gather(*(host.release() for host in self._hosts.values()), return_exceptions=True)
        return None if self.stopped_by else self._resume_at

    async def _advance(self) -> bool:
        """Takes one step. False when the turn is over."""
        frontier = self._frontier
        if self.stopped_by:
            return False
        if self._ends.expired and self._resume_at is None:
            self._resume_at = time.time()
        room = self._request.page_limit - frontier.listed
        try:
            if self._resume_at is None and not self._window and await self._seed(room):
                return True
            if self._resume_at is None and self._lease.job.read_alone and room > 0:
                return await self._read_alone(next(iter(frontier), None))
            if self._resume_at is None:
                waiting = (url for url in frontier if url not in self._window)
                for url in [*islice(waiting, max(0, min(WINDOW, room) - len(self._window)))]:
                    self._window[url] = asyncio.create_task(self._fetch(url))
            if not self._window:
                return False
            url, task = next(iter(self._window.items()))
            if task.done() or (await asyncio.wait([task], timeout=BATCH_SECONDS))[0]:
                await self._take(url, self._window.pop(url).result())
        except PostponedError as postponed:
            self._resume_at = min(postponed.until, self._resume_at or postponed.until)
        return True

    async def _read_alone(self, url: str | None) -> bool:
        """The job names the page first, so that the next worker knows which one this worker died on."""
        job = self._lease.job
        if url is None:
            return False
        strikes = job.strikes if url == job.suspect else 0
        if strikes >= MAX_STRIKES:
            self._record(failure(ScoutError("internal", "This page crashed its worker, and was given up."), url=url))
            self._resume_at = time.time()  # under a new message, since this one has been received so often
        else:
            async with self._tools.alone:
                await self._lease.update(suspect=url, strikes=strikes)
                await self._take(url, await self._fetch(url))
        await self._commit(suspect=None, strikes=0, read_alone=job.read_alone - 1)
        return True

    async def _fetch(self, url: str) -> _Fetched:
        if tries := self._frontier.tries[url]:
            await asyncio.sleep(tries * RETRY_SECONDS)
        try:
            robots = await self._tools.site.robots(url, Deadline.after(CALL_SECONDS))
            request = PageRequest.of(url, self._request)
        except ScoutError as error:
            return _Fetched(Visit(url, error=error), RobotsRules())
        if request.headers and not self._headers.for_url(url):
            request = request.model_copy(update={"headers": {}})
        async with (host := self._host(url)).request(robots.delay):
            visit = await self._tools.site.visit(
                request,
                Deadline.after(CALL_SECONDS),
                for_links=self._frontier.is_starting or self._frontier.scope is not None,
                known=self._fates.known_version(url),
                may_follow=self._may_follow,
            )
            if visit.is_throttled and visit.error:
                await host.back_off(visit.error.retry_after)
        return _Fetched(visit, robots)

    def _may_follow(self, url: str) -> bool:
        if scope := self._frontier.scope:
            return scope.admit(url) is not None
        # With headers, a first page that leads to another site has led to its login.
        is_private = self._frontier.is_starting and self._request.headers
        return not is_private or Scope(self._headers.origin).on_site(url) is not None

    async def _take(self, url: str, fetched: _Fetched) -> None:
        frontier, (visit, robots) = self._frontier, fetched
        if url not in frontier:  # another URL redirected to it meanwhile
            return None
        if frontier.is_starting and not self._fates.will_retry(url, visit):
            if visit.left_bounds:
                message = f"The page led to {urls.origin_of(visit.url)}, which the headers are not for. Check them."
                visit, frontier.seeded = Visit(url, error=ScoutError("blocked", message)), _CORPUS
            scope = Scope.around(url, visit.url, [link.url for link in visit.links], self._request)
            if visit.was_redirected:
                robots = await self._robots(scope)
            if sitemap := await as_sitemap(self._tools.site, visit, Deadline.after(CALL_SECONDS)):
                found = Listings(self._tools.site, scope, robots, self._headers)
                await found.read_given_sitemap(visit.url, sitemap, Deadline.after(SITEMAP_SECONDS))
                self._record(Decision(PageRecord(url=url, fate="skipped")))
                return await self._queue_listed(found, depth=0)
            frontier.scope = scope
        is_unlinked = frontier.seeded == _CORPUS and url in self._crawl.held
        self._record(self._fates.decide(url, visit, robots, is_unlinked=is_unlinked))
        return None

    async def _seed(self, room: int) -> bool:
        """Adds the sitemaps' pages after the first page, and the corpus's own when all else has been read."""
        frontier, scope, depth = self._frontier, self._frontier.scope, self._request.max_depth
        is_drained = next(iter(frontier), None) is None
        if frontier.is_starting or self._request.urls or not (room > 0 or is_drained):
            return False
        if frontier.seeded < _SITEMAPS:
            if scope and depth is None and not frontier.failures_in_a_row:
                found = Listings(self._tools.site, scope, robots := await self._robots(scope), self._headers)
                async with self._host(scope.origin).request(robots.delay):
                    await found.read_sitemaps(Deadline.after(SITEMAP_SECONDS))
                await self._queue_listed(found, depth=1)
            frontier.seeded = _SITEMAPS
            return True
        if frontier.seeded < _CORPUS and is_drained:
            # Under `max_depth`, only those that the same crawl found: a deeper one may have added others.
            own = {record.page for record in self._crawl.last.records.values()}
            pages = sorted(each for each in self._crawl.held if depth is None or each in own)
            in_bounds = filter(None, map(scope.admit if scope else self._admit_anywhere, pages))
            await self._queue(in_bounds, 1 if depth is None else depth)
            frontier.seeded = _CORPUS
            return True
        return False

    def _admit_anywhere(self, link: str) -> str | None:
        """For a crawl of a sitemap, whose pages may be on any site."""
        url = page_url(link)
        return url if url and self._frontier.filters.passes_filters(url) else None

    async def _queue_listed(self, found: Listings, depth: int) -> None:
        losses = (each.detail for each in found.attempts if each.outcome not in ("ok", "empty"))
        if not found.is_whole and (detail := next(losses, None)):
            self._frontier.warnings = [
                Notice("sitemap", f"Not all sitemaps were read, so pages may be missing: {detail}")
            ]
        self._frontier.seeded = _SITEMAPS
        await self._queue(found.pages, depth)

    async def _queue(self, pages: Iterable[str], depth: int) -> None:
        fields = await COMPUTE.run(self._frontier.select, pages, depth, RobotsRules().allows)
        self._record(Decision(PageRecord(url="", fate="seeds", **fields)))

    def _record(self, decision: Decision) -> None:
        self._frontier.apply(decision.record)
        self._records.append(decision.record)
        self._pages += [decision.page] if decision.page else []

    async def _commit(self, **fields: Any) -> None:
        frontier, records, pages = self._frontier, self._records, self._pages
        self._records, self._pages, self._batch_ends = [], [], Deadline.after(BATCH_SECONDS)
        if records:
            entry = LogEntry(records=records, scope=frontier.scope, seeded=frontier.seeded, warnings=frontier.warnings)
            entry = await self._tools.jobs.append(self._lease.job, len(frontier.batches), entry, pages)
            frontier.batches.append(entry.pages_key)
            fields |= {"batches": len(frontier.batches), "counts": frontier.counts, "crashes": 0}
            await self._check_limits(sum(record.fate != "seeds" for record in records))
        if fields:
            await self._lease.update(**fields)

    async def _check_limits(self, pages: int) -> None:
        job, most = self._lease.job, self._tools.settings.crawl_daily_pages
        today = await self._tools.daily_pages.add(job.caller, pages, Deadline.after(CALL_SECONDS)) if most else None
        if next(iter(self._frontier), None) is None:
            return
        if today and today.total >= most:
            self.stopped_by = Notice("daily_pages", f"This key has crawled its {most:,} pages for the day.")
        elif time.time() > job.started_at + 3600 * MAX_RUN_HOURS:
            self.stopped_by = Notice("time_limit", f"The crawl was stopped after {MAX_RUN_HOURS} hours.")
        elif self._frontier.failures_in_a_row >= MAX_FAILURES_IN_A_ROW and not self._request.urls:
            self.stopped_by = Notice("site_down", f"The site failed {MAX_FAILURES_IN_A_ROW} requests in a row.")

    async def _robots(self, scope: Scope) -> RobotsRules:
        """If they cannot be fetched, each page's own read says so."""
        with contextlib.suppress(ScoutError):
            return await self._tools.site.robots(scope.origin, Deadline.after(CALL_SECONDS))
        return RobotsRules()

    def _host(self, url: str) -> HostPace:
        if (host := urls.host_of(url).removeprefix("www.")) not in self._hosts:
            most = self._tools.settings.fetches_per_host
            self._hosts[host] = HostPace(self._tools.jobs.store, host, self._lease.job.id, most, self._ends)
        return self._hosts[host]

    @property
    def _headers(self) -> OriginHeaders:
        headers: Mapping[str, str] = self._request.headers
        return OriginHeaders(urls.origin_of(self._request.seeds[0]), headers)
