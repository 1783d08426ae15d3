"""Google's results through SerpApi."""

from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import failed, fields, json_fields, key_value, records, require_success
from scout_shared.search.provider import ParsedReply, Provider, Result
from scout_shared.search.providers.google_params import google_params
from scout_shared.settings import Settings


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    params = google_params(lookup) | {"engine": "google", "api_key": key_value(settings.serpapi_api_key)}
    return FetchRequest("https://serpapi.com/search", params=params, follow=False)


def parse(response: Response, lookup: Lookup) -> ParsedReply:
    body = json_fields(response)
    require_success(response, body.get("error"))
    if "organic_results" not in body:
        # An empty search has the status "Success" and an error message.
        if fields(body.get("search_metadata")).get("status") == "Success":
            return ParsedReply([])
        raise failed("error", response, body.get("error") or "no list of results")
    return ParsedReply.of(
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
    min_wait=6.5,  # recorded replies took from 0.9 to 6.2 s
)
