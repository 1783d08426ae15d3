"""The Tavily API, with a key or in its keyless mode."""

from dataclasses import replace

from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import failed, fields, json_fields, key_value, records, require_success, whole_number
from scout_shared.search.provider import ParsedReply, Provider, Result
from scout_shared.settings import Settings

_OVER_PLAN = (432, 433)


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    return _request(lookup, {"Authorization": f"Bearer {key_value(settings.tavily_api_key)}"})


def build_keyless(lookup: Lookup, settings: Settings) -> FetchRequest:
    return _request(lookup, {"X-Tavily-Access-Mode": "keyless"})


def _request(lookup: Lookup, headers: dict[str, str]) -> FetchRequest:
    body = {
        "query": lookup.text[:400],
        "max_results": 10,
        "search_depth": "basic",
        "topic": "news" if lookup.intent == "news" else "general",
        "time_range": lookup.since and lookup.recency,
        "include_domains": lookup.include,
        "exclude_domains": lookup.without_paths().exclude[:150],
    }
    given = {name: value for name, value in body.items() if value}
    return FetchRequest("https://api.tavily.com/search", "POST", json=given, headers=headers, follow=False)


def parse(response: Response, lookup: Lookup) -> ParsedReply:
    body = json_fields(response)
    message = fields(body.get("detail")).get("error")
    if cap := fields(body.get("error")):
        raise failed(
            "throttled", response, cap.get("message") or cap.get("code"), whole_number(cap.get("retry_after_seconds"))
        )
    if response.status in _OVER_PLAN:
        raise failed("throttled", response, message or "over the plan's limit")
    require_success(response, message)
    return ParsedReply.of(
        Result.of(*map(item.get, ("url", "title", "content", "published_date")))
        for item in records(body.get("results"))
    )


_KEYLESS = Provider("tavily", build_keyless, parse, general=True, mode="keyless", preference=0.5, timeout=8, min_wait=2)
PROVIDER = replace(
    _KEYLESS, build=build, mode=None, needs=("tavily_api_key",), paid=True, min_wait=4, fallback=_KEYLESS
)
