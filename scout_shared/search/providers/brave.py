"""The Brave Search API."""

from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import failed, fields, html_text, json_fields, key_value, records, require_success
from scout_shared.search.provider import ParsedReply, Provider, Result
from scout_shared.settings import Settings

_MAX_WORDS = 50
_LANGUAGES = {"ja-JP": "jp", "pt-BR": "pt-br", "pt-PT": "pt-pt", "zh-CN": "zh-hans", "zh-TW": "zh-hant"}


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    params = {"q": " ".join(lookup.with_sites(400).split()[:_MAX_WORDS]), "count": "20", "text_decorations": "false"}
    if lookup.language:
        locale = lookup.locale
        params |= {"search_lang": _LANGUAGES.get(locale.tag, locale.language), "country": locale.country}
    if lookup.since:
        params["freshness"] = f"p{lookup.recency[0]}"
    headers = {"X-Subscription-Token": key_value(settings.brave_api_key), "Accept": "application/json"}
    return FetchRequest("https://api.search.brave.com/res/v1/web/search", params=params, headers=headers, follow=False)


def parse(response: Response, lookup: Lookup) -> ParsedReply:
    body = json_fields(response)
    error = fields(body.get("error"))
    if error.get("code") == "SUBSCRIPTION_TOKEN_INVALID":
        raise failed("blocked", response, "it does not accept BRAVE_API_KEY")
    require_success(response, error.get("detail"))
    if body.get("web") is None and (body.get("type") == "search" or "query" in body):
        return ParsedReply([])
    return ParsedReply.of(
        Result.of(
            item.get("url"), html_text(item.get("title")), html_text(item.get("description")), item.get("page_age")
        )
        for item in records(fields(body.get("web")).get("results"))
    )


PROVIDER = Provider("brave", build, parse, general=True, needs=("brave_api_key",), paid=True, preference=0.5, timeout=5)
