"""Preprints from arXiv's Atom API."""

from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import failed, feed_items
from scout_shared.search.provider import ParsedReply, Provider, Rate, Result
from scout_shared.search.query import api_keywords
from scout_shared.settings import Settings


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    clauses = [f"all:{term}" if term.isalnum() else f'all:"{term}"' for term in api_keywords(lookup.text, 5)]
    if lookup.since:
        clauses.append(f"submittedDate:[{lookup.since:%Y%m%d%H%M} TO {lookup.now:%Y%m%d%H%M}]")
    params = {"search_query": " AND ".join(clauses), "max_results": "10", "sortBy": "relevance"}
    return FetchRequest("https://export.arxiv.org/api/query", params=params)


def parse(response: Response, lookup: Lookup) -> ParsedReply:
    if response.body.lstrip().startswith(b"Rate exceeded"):
        raise failed("throttled", response, "rate exceeded")
    entries = feed_items(response)
    if entries and "/api/errors" in entries[0].findtext("{*}id", ""):
        raise failed("rejected", response, entries[0].findtext("{*}summary"))
    return ParsedReply.of(
        Result.of(*map(entry.findtext, ("{*}id", "{*}title", "{*}summary", "{*}published"))) for entry in entries
    )


PROVIDER = Provider(
    "arxiv",
    build,
    parse,
    intents=("academic",),
    site="arxiv.org",
    timeout=6,
    min_wait=2,
    rate=lambda _: Rate(1, 1 / 3),
    takes_alternatives=False,
)
