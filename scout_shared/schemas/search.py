from typing import Literal

from pydantic import Field

from scout_shared.attempts import Attempt
from scout_shared.schemas.base import Alternatives, CorpusName, Domains, Language, Query, Reply, Request

Intent = Literal["factual", "current", "technical", "opinion", "research", "news", "academic", "generic"]
Recency = Literal["day", "week", "month", "year", "all"]
SourceType = Literal["official-docs", "reference", "news", "community", "aggregator", "unknown"]


class SearchFilters(Request):
    """What search, research and ask have in common."""

    intent: Literal["auto", Intent] = Field("auto", description="The kind of question, which picks the sources")
    scope: Literal["auto", "web", "news", "docs", "forums", "code", "academic"] = Field(
        "auto", description="Where to look, when intent is auto"
    )
    recency: Literal["auto", Recency] = Field("auto", description="How old a hit may be")
    include_domains: Domains = Field([], description="Only these sites")
    exclude_domains: Domains = Field([], description="Never these sites")
    language: Language | None = Field(None, description="A language code such as de or pt-BR")
    reddit_bias: Literal["auto", "on", "off"] = Field("auto", description="Force or forbid an extra pass for Reddit")
    fresh: bool = Field(False, description="Skip the cache")
    corpus: CorpusName | None = Field(None, description="Search this corpus instead of the web")


class SearchRequest(SearchFilters):
    query: Query = Field(description="What to search for")
    alternatives: Alternatives = Field([], description="Other wordings, searched at the same time")
    max_results: int = Field(5, ge=1, le=20, description="How many hits to return")
    snippet_chars: int = Field(220, ge=80, le=500, description="The longest snippet")
    rerank: bool = Field(True, description="Fuse and rerank; false keeps the providers' order")


class Hit(Reply):
    id: str
    title: str
    url: str
    snippet: str
    published: str | None
    domain: str
    source_type: SourceType
    providers: list[str]
    provider_count: int
    independent_host_count: int
    relevance: float | None = None  # from 0 to 1, comparable between searches
    document_id: str | None = None


class SearchReply(Reply):
    status: Literal["ok", "partial", "empty"]
    cached: bool
    intent: Intent
    recency: Recency
    variants: list[str]
    hits: list[Hit]
    attempts: list[Attempt]
    tokens_estimate: int
