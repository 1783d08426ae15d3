"""`/searxng/search`."""

from scout_shared.attempts import unanswered
from scout_shared.operations import SEARCH
from scout_shared.surfaces.compat.models import SearxngHit, SearxngReply, SearxngSearch, score_at
from scout_shared.surfaces.http.messages import HttpResponse, json_response
from scout_shared.surfaces.http.routes import Exchange

_PAGE_SIZE = 10
_SCOPES = {"news": "news", "it": "code", "science": "academic", "social media": "forums"}


async def search(exchange: Exchange) -> HttpResponse:
    asked = SearxngSearch.parse(exchange.request.fields())
    category = next((name for given in asked.categories if (name := given.strip().lower()) in _SCOPES), "general")
    fields = {
        "query": asked.q,
        "max_results": 2 * _PAGE_SIZE,
        "snippet_chars": 300,
        "scope": _SCOPES.get(category),
        "recency": asked.time_range,
        "language": None if asked.language.lower() in ("all", "auto") else asked.language,
    }
    found = await exchange.backend.call(SEARCH, fields, exchange.call)
    results = [
        SearxngHit(
            url=hit.url,
            title=hit.title,
            content=hit.snippet,
            engine=hit.providers[0],
            engines=hit.providers,
            score=score_at(rank),
            category=category,
            publishedDate=hit.published and f"{hit.published}T00:00:00",
        )
        for rank, hit in enumerate(found.hits)
        if rank // _PAGE_SIZE + 1 == asked.pageno
    ]
    reply = SearxngReply(
        query=asked.q,
        number_of_results=len(found.hits),
        results=results,
        answers=[],
        corrections=[],
        infoboxes=[],
        suggestions=[],
        unresponsive_engines=[[attempt.name, attempt.outcome] for attempt in unanswered(found.attempts)],
    )
    return json_response(reply.body())
