"""The Brave Search API."""

from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.locales import spellings
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import failed, fields, html_text, json_fields, key_value, records, require_success
from scout_shared.search.provider import ParsedReply, Provider, Result
from scout_shared.settings import Settings
from scout_shared.text.words import word_set

# It answers 422 to any value outside these lists.
_LANGUAGES = spellings(
    """ar bg bn ca cs da de el en en-GB=en-gb es et eu fi fr gl gu he hi hr hu is it ja=jp kn ko lt lv ml mr ms nb nl pa
    pl pt-BR=pt-br pt-PT=pt-pt ro ru sk sl sr sv ta te th tr uk vi zh-CN=zh-hans zh-TW=zh-hant"""
)
_COUNTRIES = word_set(
    "AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB GR HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA SE TR TW US ZA"
)


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    params = {"q": lookup.without_paths().with_sites(400, most_words=50), "count": "20", "text_decorations": "false"}
    if lookup.language:
        locale = lookup.locale
        params["country"] = locale.country if locale.country in _COUNTRIES else "ALL"
        if tag := locale.nearest(_LANGUAGES):
            params["search_lang"] = _LANGUAGES[tag]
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


PROVIDER = Provider(
    "brave", build, parse, general=True, needs=("brave_api_key",), paid=True, preference=0.5, timeout=5, min_wait=3
)
