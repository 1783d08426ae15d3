"""Tavily's search and extract APIs, under /tavily."""

import asyncio
import time
import uuid
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Literal

from pydantic import Field

from scout_shared.document import Document
from scout_shared.errors import ScoutError
from scout_shared.operations import SEARCH
from scout_shared.schemas.base import BETWEEN_URLS, Domains, Query, Reply, listed
from scout_shared.schemas.search import Hit
from scout_shared.surfaces.compat import ForeignRequest, score_at
from scout_shared.surfaces.http.base import (
    Api,
    ErrorFormat,
    HttpRequest,
    HttpResponse,
    RequestContext,
    Route,
    RouteDoc,
    json_response,
)
from scout_shared.text.markup import plain
from scout_shared.text.passages import highlights
from scout_shared.threads import COMPUTE

MAX_EXTRACT_URLS = 20
MAX_CONTENT_BYTES = 2_800_000  # of page text in one reply, so that it fits Lambda's 6 MB even when escaped
_MOST_HITS = 20
_CHUNK_CHARS = 500
_SECONDS_FOR_HIT_PAGES = 10
_WINDOW_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
_CUT = "\n\n[Scout cut the page here to fit the reply. Read the rest through /read.]"


class TavilySearch(ForeignRequest):
    query: Query
    search_depth: Literal["basic", "advanced", "fast", "ultra-fast"] = "basic"
    topic: Literal["general", "news", "finance"] = "general"
    time_range: Literal["day", "week", "month", "year", "d", "w", "m", "y", "all"] = "all"
    start_date: date | None = Field(None, description="YYYY-MM-DD")
    end_date: date | None = Field(None, description="YYYY-MM-DD")
    days: int | None = Field(None, ge=0, le=36_500)
    max_results: int = Field(5, ge=0, description="At most 20 are returned")
    include_domains: Domains = Field([])
    exclude_domains: Domains = Field([])
    include_raw_content: Literal[True, False, "true", "false", "markdown", "text"] = False
    chunks_per_source: int = Field(3, ge=1, le=20)


class TavilyExtract(ForeignRequest):
    urls: Annotated[list[str], Field(min_length=1, max_length=MAX_EXTRACT_URLS), listed(BETWEEN_URLS)]
    format: Literal["markdown", "text"] = "markdown"
    query: Query | None = None
    chunks_per_source: int = Field(3, ge=1, le=20)
    timeout: float | None = Field(None, ge=1, le=3600, description="Seconds; at most 25 are used")


class TavilyHit(Reply):
    title: str
    url: str
    content: str
    score: float
    raw_content: str | None
    published_date: str | None


class TavilySearchReply(Reply):
    query: str
    answer: None
    images: list[str]
    results: list[TavilyHit]
    response_time: float
    request_id: str


class TavilyPage(Reply):
    url: str
    title: str
    raw_content: str
    images: list[str]


class TavilyFailure(Reply):
    url: str
    error: str


class TavilyExtractReply(Reply):
    results: list[TavilyPage]
    failed_results: list[TavilyFailure]
    response_time: float
    request_id: str


class TavilyErrorReply(Reply):
    detail: dict[Literal["error"], str]


async def _search(context: RequestContext) -> HttpResponse:
    started = time.monotonic()
    asked = TavilySearch.parse(context.request.fields())
    today = datetime.now(UTC).date()
    start = asked.start_date or (today - timedelta(asked.days) if asked.days else None)
    fields = {
        "query": asked.query,
        "max_results": _MOST_HITS if start or asked.end_date else min(max(asked.max_results, 1), _MOST_HITS),
        "snippet_chars": _CHUNK_CHARS,
        "intent": "news" if asked.topic == "news" else None,
        "recency": _recency(asked.time_range, (today - start).days if start else None),
        "include_domains": asked.include_domains,
        "exclude_domains": asked.exclude_domains,
    }
    found = await context.backend.call(SEARCH, fields, context.call)
    hits = [hit for hit in found.hits if _is_between(hit, start, asked.end_date)][: asked.max_results]
    pages: list[Document | None] = [None] * len(hits)
    if asked.include_raw_content not in (False, "false") or asked.search_depth == "advanced":
        deadline = context.call.deadline.less(1).within(_SECONDS_FOR_HIT_PAGES)
        outcomes = await context.backend.engine.gather_pages([hit.url for hit in hits], deadline)
        pages = [outcome.page.document if outcome.page else None for outcome in outcomes]
    reply = TavilySearchReply(
        query=asked.query,
        answer=None,
        images=[],
        results=await asyncio.gather(*(_result(asked, hits, rank, page) for rank, page in enumerate(pages))),
        response_time=round(time.monotonic() - started, 2),
        request_id=str(uuid.uuid4()),
    )
    return json_response(reply.body())


async def _extract(context: RequestContext) -> HttpResponse:
    started = time.monotonic()
    asked = TavilyExtract.parse(context.request.fields())
    deadline = context.call.deadline.less(1)
    deadline = deadline.within(asked.timeout) if asked.timeout else deadline
    outcomes = await context.backend.engine.gather_pages(asked.urls, deadline)
    readable = sum(outcome.page is not None for outcome in outcomes)
    results, failures = [], []
    for outcome in outcomes:
        if not outcome.page:
            failures.append(TavilyFailure(url=outcome.url, error=str(outcome.error)))
            continue
        page = outcome.page.document
        text = page.markdown
        if asked.query:
            text = await _chunks(page, asked.query, asked.chunks_per_source) or text[:_CHUNK_CHARS]
        content = await COMPUTE.run(_fitted, text, asked.format == "text", readable)
        results.append(TavilyPage(url=outcome.url, title=page.title, raw_content=content, images=[]))
    reply = TavilyExtractReply(
        results=results,
        failed_results=failures,
        response_time=round(time.monotonic() - started, 2),
        request_id=str(uuid.uuid4()),
    )
    return json_response(reply.body())


def _is_between(hit: Hit, start: date | None, end: date | None) -> bool:
    """As in Scout's own search, a hit with no date is kept."""
    day = date.fromisoformat(hit.published[:10]) if hit.published else None
    return day is None or (start or day) <= day <= (end or day)


def _recency(time_range: str, days: int | None) -> str:
    """The shortest of Scout's recency windows that covers the requested range."""
    if time_range != "all":
        return next(window for window in _WINDOW_DAYS if window.startswith(time_range))
    return next((window for window, most in _WINDOW_DAYS.items() if days is not None and days <= most), "all")


async def _result(asked: TavilySearch, hits: list[Hit], rank: int, page: Document | None) -> TavilyHit:
    """A hit whose page cannot be read keeps its snippet, and has no raw content."""
    hit, wants_page = hits[rank], asked.include_raw_content not in (False, "false")
    content, raw_content = hit.snippet, None
    if page and asked.search_depth == "advanced":
        content = await _chunks(page, asked.query, asked.chunks_per_source) or content
    if page and wants_page:
        raw_content = await COMPUTE.run(_fitted, page.markdown, asked.include_raw_content == "text", len(hits))
    return TavilyHit(
        title=hit.title,
        url=hit.url,
        content=content or hit.title,  # Google News has no snippets
        score=score_at(rank),
        raw_content=raw_content,
        published_date=hit.published,
    )


async def _chunks(page: Document, query: str, count: int) -> str:
    found = await COMPUTE.run(highlights, [page], query, count * _CHUNK_CHARS)
    return " [...] ".join(passage.text.strip() for passage in found.passages)


def _fitted(markdown: str, as_text: bool, page_count: int) -> str:
    """Cuts a page to an equal share of the reply's size limit."""
    lines = (plain(line.lstrip("#>")) for line in markdown.splitlines() if not line.startswith("```"))
    data = ("\n".join(lines) if as_text else markdown).encode()
    share = MAX_CONTENT_BYTES // page_count
    return data[:share].decode(errors="ignore") + (_CUT if len(data) > share else "")


def _error_response(error: ScoutError, request: HttpRequest) -> HttpResponse:
    return json_response({"detail": {"error": str(error)}}, error.status)


_SEARCH_DOC = RouteDoc(
    "tavily_search",
    "Tavily's search",
    lambda: (TavilySearch, TavilySearchReply),
    {"query": "rust programming language"},
)
_EXTRACT_DOC = RouteDoc(
    "tavily_extract",
    "Tavily's extract",
    lambda: (TavilyExtract, TavilyExtractReply),
    {"urls": ["https://example.org/"]},
)

API = Api(
    routes=(
        Route("/tavily/search", ("POST",), _search, _SEARCH_DOC),
        Route("/tavily/extract", ("POST",), _extract, _EXTRACT_DOC),
    ),
    errors=ErrorFormat("TavilyError", TavilyErrorReply, _error_response),
    key_in_body=True,  # as older clients send it
)
