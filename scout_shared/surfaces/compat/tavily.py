"""`/tavily/search` and `/tavily/extract`."""

import asyncio
import time
import uuid
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from scout_shared.document import Document
from scout_shared.operations import SEARCH
from scout_shared.read.gather import gather_pages
from scout_shared.schemas.search import Hit
from scout_shared.surfaces.compat import models
from scout_shared.surfaces.http.messages import HttpResponse, json_response
from scout_shared.surfaces.http.routes import Exchange
from scout_shared.text.markup import plain
from scout_shared.text.passages import highlights
from scout_shared.threads import COMPUTE

MAX_CONTENT_BYTES = 2_800_000  # of page text in one reply, so that it fits Lambda's 6 MB even when escaped
_MOST_HITS = 20
_CHUNK_CHARS = 500
_SECONDS_FOR_HIT_PAGES = 10
_WINDOW_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
_CUT = "\n\n[Scout cut the page here to fit the reply. Read the rest through /read.]"


@dataclass(frozen=True, slots=True)
class _Dates:
    start: date | None
    end: date | None

    def admit(self, hit: Hit) -> bool:
        """As in Scout's own search, undated hits stay."""
        day = date.fromisoformat(hit.published[:10]) if hit.published else None
        return day is None or (self.start or day) <= day <= (self.end or day)


async def search(exchange: Exchange) -> HttpResponse:
    started = time.monotonic()
    asked = models.TavilySearch.parse(exchange.request.fields())
    today = datetime.now(UTC).date()
    dates = _Dates(asked.start_date or (today - timedelta(asked.days) if asked.days else None), asked.end_date)
    fields = {
        "query": asked.query,
        "max_results": _MOST_HITS if dates.start or dates.end else min(max(asked.max_results, 1), _MOST_HITS),
        "snippet_chars": _CHUNK_CHARS,
        "intent": "news" if asked.topic == "news" else None,
        "recency": _recency(asked.time_range, (today - dates.start).days if dates.start else None),
        "include_domains": asked.include_domains,
        "exclude_domains": asked.exclude_domains,
    }
    found = await exchange.backend.call(SEARCH, fields, exchange.call)
    hits = [hit for hit in found.hits if dates.admit(hit)][: asked.max_results]
    pages: list[Document | None] = [None] * len(hits)
    if asked.include_raw_content not in (False, "false") or asked.search_depth == "advanced":
        deadline = exchange.call.deadline.less(1).within(_SECONDS_FOR_HIT_PAGES)
        outcomes = await gather_pages(exchange.backend.engine.reader, [hit.url for hit in hits], deadline)
        pages = [outcome.page.document if outcome.page else None for outcome in outcomes]
    reply = models.TavilySearchReply(
        query=asked.query,
        answer=None,
        images=[],
        results=await asyncio.gather(*(_result(asked, hits, rank, page) for rank, page in enumerate(pages))),
        response_time=round(time.monotonic() - started, 2),
        request_id=str(uuid.uuid4()),
    )
    return json_response(reply.body())


async def extract(exchange: Exchange) -> HttpResponse:
    started = time.monotonic()
    asked = models.TavilyExtract.parse(exchange.request.fields())
    deadline = exchange.call.deadline.less(1)
    deadline = deadline.within(asked.timeout) if asked.timeout else deadline
    outcomes = await gather_pages(exchange.backend.engine.reader, asked.urls, deadline)
    readable = sum(outcome.page is not None for outcome in outcomes)
    results, failures = [], []
    for outcome in outcomes:
        if not outcome.page:
            failures.append(models.TavilyFailure(url=outcome.url, error=str(outcome.error)))
            continue
        page = outcome.page.document
        text = page.markdown
        if asked.query:
            text = await _chunks(page, asked.query, asked.chunks_per_source) or text[:_CHUNK_CHARS]
        content = await COMPUTE.run(_fitted, text, asked.format == "text", readable)
        results.append(models.TavilyPage(url=outcome.url, title=page.title, raw_content=content, images=[]))
    reply = models.TavilyExtractReply(
        results=results,
        failed_results=failures,
        response_time=round(time.monotonic() - started, 2),
        request_id=str(uuid.uuid4()),
    )
    return json_response(reply.body())


def _recency(time_range: str, days: int | None) -> str:
    """The narrowest of Scout's windows that holds what was asked for."""
    if time_range != "all":
        return next(window for window in _WINDOW_DAYS if window.startswith(time_range))
    return next((window for window, most in _WINDOW_DAYS.items() if days is not None and days <= most), "all")


async def _result(asked: models.TavilySearch, hits: list[Hit], rank: int, page: Document | None) -> models.TavilyHit:
    """A hit whose page cannot be read keeps its snippet, and has no raw content."""
    hit, wants_page = hits[rank], asked.include_raw_content not in (False, "false")
    content, raw_content = hit.snippet, None
    if page and asked.search_depth == "advanced":
        content = await _chunks(page, asked.query, asked.chunks_per_source) or content
    if page and wants_page:
        raw_content = await COMPUTE.run(_fitted, page.markdown, asked.include_raw_content == "text", len(hits))
    return models.TavilyHit(
        title=hit.title,
        url=hit.url,
        content=content or hit.title,  # Google News has no snippets
        score=models.score_at(rank),
        raw_content=raw_content,
        published_date=hit.published,
    )


async def _chunks(page: Document, query: str, count: int) -> str:
    found = await COMPUTE.run(highlights, [page], query, count * _CHUNK_CHARS)
    return " [...] ".join(passage.text.strip() for passage in found.passages)


def _fitted(markdown: str, as_text: bool, among: int) -> str:
    lines = (plain(line.lstrip("#>")) for line in markdown.splitlines() if not line.startswith("```"))
    data = ("\n".join(lines) if as_text else markdown).encode()
    share = MAX_CONTENT_BYTES // among
    return data[:share].decode(errors="ignore") + (_CUT if len(data) > share else "")
