"""Google's results through SerpApi."""

from scout_shared.net.messages import Request, Response
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import failed, fields, json_fields, records, require_success, revealed
from scout_shared.search.provider import Answer, Provider
from scout_shared.search.result import Result
from scout_shared.settings import Settings


def build(lookup: Lookup, settings: Settings) -> Request:
    locale = lookup.locale
    params = {
        "engine": "google",
        "q": lookup.with_sites(),
        "hl": locale.language,
        "gl": locale.country.lower(),
        "api_key": revealed(settings.serpapi_api_key),
    }
    if lookup.since:
        params["tbs"] = f"qdr:{lookup.recency[0]}"
    return Request("https://serpapi.com/search", params=params, follow=False)


def parse(response: Response, lookup: Lookup) -> Answer:
    body = json_fields(response)
    require_success(response, body.get("error"))
    if "organic_results" not in body:
        # Finding nothing is reported as a search that succeeded, with an error beside it.
        if fields(body.get("search_metadata")).get("status") == "Success":
            return Answer([])
        raise failed("error", response, body.get("error") or "no list of results")
    return Answer.of(
        Result.of(*map(item.get, ("link", "title", "snippet", "date"))) for item in records(body["organic_results"])
    )


PROVIDER = Provider(
    "serpapi",
    build,
    parse,
    index="google",
    general=True,
    needs=("serpapi_api_key",),
    paid=True,
    preference=0.5,
    timeout=8,
    fair_seconds=2,
)
