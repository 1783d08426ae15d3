"""Google's Custom Search JSON API: closed to new customers, and ending on 1 January 2027."""

from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.locales import spellings
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import failed, fields, json_fields, key_value, records, require_success
from scout_shared.search.provider import ParsedReply, Provider, Result
from scout_shared.settings import Settings

_CLOSING = "Google closes this API on 1 January 2027; use Serper (SERPER_API_KEY)."
_LANGUAGES = spellings(
    """ar bg ca cs da de el en es et fi fr he=iw hr hu id is it ja ko lt lv nb=no nl pl pt ro ru sk sl sr sv tr zh-CN
    zh-TW"""
)


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    params = {
        "key": key_value(settings.google_api_key),
        "cx": key_value(settings.google_cx),
        "q": lookup.with_sites(),
        "num": "10",
    }
    if lookup.language and (tag := lookup.locale.nearest(_LANGUAGES)):
        params |= {"hl": _LANGUAGES[tag], "lr": f"lang_{_LANGUAGES[tag]}"}
    if lookup.since:
        params["dateRestrict"] = f"{lookup.recency[0]}1"
    return FetchRequest("https://www.googleapis.com/customsearch/v1", params=params, follow=False)


def parse(response: Response, lookup: Lookup) -> ParsedReply:
    body = json_fields(response)
    error = fields(body.get("error"))
    message = f"{_CLOSING} {error.get('message', '')}"
    if "LimitExceeded" in str(error.get("errors")):
        raise failed("throttled", response, message)
    if response.status in (403, 404, 410) or "API key" in message:
        raise failed("blocked", response, message)
    require_success(response, message)
    if "items" not in body and ("searchInformation" in body or "kind" in body):
        return ParsedReply([])
    return ParsedReply.of(
        Result.of(*map(item.get, ("link", "title", "snippet"))) for item in records(body.get("items"))
    )


PROVIDER = Provider(
    "google_cse",
    build,
    parse,
    index="google",
    general=True,
    needs=("google_api_key", "google_cx"),
    paid=True,
    preference=0.5,
    timeout=5,
    min_wait=3,
)
