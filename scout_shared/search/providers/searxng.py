"""The operator's own SearXNG instance."""

from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import failed, is_web_page, json_fields, records, require_success
from scout_shared.search.provider import ParsedReply, Provider, ProviderError, Result
from scout_shared.settings import Settings


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    params = {"q": lookup.with_sites(), "format": "json"}
    if lookup.language:
        params["language"] = lookup.language
    if lookup.since:
        params["time_range"] = lookup.recency
    if lookup.intent == "news":
        params["categories"] = "general,news"
    base = (settings.searxng_url or "").removesuffix("/search")
    return FetchRequest(f"{base}/search", params=params, trusted=True)


def parse(response: Response, lookup: Lookup) -> ParsedReply:
    if response.status == 403:
        raise failed("blocked", response, "add json to search.formats in its settings.yml")
    if response.status == 200 and is_web_page(response):
        raise ProviderError("blocked", "it sent a web page in place of JSON, as public instances do; host your own")
    body = json_fields(response)
    require_success(response, body.get("error"))
    results = records(body.get("results"))
    if not results and (down := body.get("unresponsive_engines")):
        raise ProviderError("error", f"its own engines failed: {down}")
    return ParsedReply.of(Result.of(*map(item.get, ("url", "title", "content", "publishedDate"))) for item in results)


PROVIDER = Provider("searxng", build, parse, general=True, needs=("searxng_url",), preference=1, timeout=8, min_wait=2)
