"""The Exa search API."""

from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import failed, json_fields, key_value, records, require_success
from scout_shared.search.provider import ParsedReply, Provider, Result
from scout_shared.settings import Settings


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    body = {
        "query": lookup.text,
        "type": "auto",
        "numResults": 10,  # more cost extra
        "contents": {"highlights": True},
        "includeDomains": lookup.include,
        "excludeDomains": () if lookup.include else lookup.exclude,  # it may refuse both together
        "startPublishedDate": lookup.since and f"{lookup.since:%Y-%m-%dT%H:%M:%S}.000Z",
    }
    given = {name: value for name, value in body.items() if value}
    headers = {"x-api-key": key_value(settings.exa_api_key)}
    return FetchRequest("https://api.exa.ai/search", "POST", json=given, headers=headers, follow=False)


def parse(response: Response, lookup: Lookup) -> ParsedReply:
    body = json_fields(response)
    if response.status == 401:
        raise failed("blocked", response, "it does not accept EXA_API_KEY")
    if response.status == 402:
        raise failed("blocked", response, "its credit is spent; buy more at exa.ai")
    require_success(response, body.get("error"))
    return ParsedReply.of(
        Result.of(item.get("url"), item.get("title"), _joined(item.get("highlights")), item.get("publishedDate"))
        for item in records(body.get("results"))
    )


def _joined(highlights: object) -> str:
    return " ... ".join(each for each in highlights if isinstance(each, str)) if isinstance(highlights, list) else ""


PROVIDER = Provider(
    "exa", build, parse, general=True, needs=("exa_api_key",), paid=True, preference=0.5, timeout=8, min_wait=4
)
