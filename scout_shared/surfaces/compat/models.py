"""The requests and replies of Tavily and SearXNG. Fields that Scout cannot honour are accepted and ignored."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from scout_shared.schemas.base import BETWEEN_URLS, Domains, Query, Reply, Request, listed

MAX_EXTRACT_URLS = 20


class ForeignRequest(Request):
    model_config = ConfigDict(extra="ignore")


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


class SearxngSearch(ForeignRequest):
    q: Query
    pageno: int = Field(1, ge=1, description="Ten results a page, two pages")
    categories: Annotated[list[str], Field(max_length=20), listed(",")] = Field([])
    language: str = Field("all", max_length=20)
    time_range: Literal["day", "week", "month", "year", "all"] = "all"


class SearxngHit(Reply):
    url: str
    title: str
    content: str
    engine: str
    engines: list[str]
    score: float
    category: str
    publishedDate: str | None  # noqa: N815


class SearxngReply(Reply):
    query: str
    number_of_results: int
    results: list[SearxngHit]
    answers: list[Any]
    corrections: list[Any]
    infoboxes: list[Any]
    suggestions: list[Any]
    unresponsive_engines: list[list[str]]


def score_at(rank: int) -> float:
    """These clients sort or filter by a score from 0 to 1. Scout's only restates the order, counted from 0."""
    return round(0.95 - 0.02 * rank, 2)
