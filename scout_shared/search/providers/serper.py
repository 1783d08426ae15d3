"""Google's results through Serper."""

from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import failed, json_fields, key_value, records, require_success
from scout_shared.search.provider import ParsedReply, Provider, Result
from scout_shared.search.providers.google_params import google_params
from scout_shared.settings import Settings


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    body = {**google_params(lookup), "num": 10}  # more costs a second credit
    headers = {"X-API-KEY": key_value(settings.serper_api_key)}
    return FetchRequest("https://google.serper.dev/search", "POST", json=body, headers=headers, follow=False)


def parse(response: Response, lookup: Lookup) -> ParsedReply:
    body = json_fields(response)
    message = body.get("message")
    if response.status == 400 and "credits" in str(message).lower():
        raise failed("blocked", response, "its credit is spent; buy more at serper.dev")
    if response.status in (401, 403):
        raise failed("blocked", response, "it does not accept SERPER_API_KEY")
    require_success(response, message)
    if "organic" not in body and "searchParameters" in body:
        return ParsedReply([])
    return ParsedReply.of(
        Result.of(*map(item.get, ("link", "title", "snippet", "date"))) for item in records(body.get("organic"))
    )


PROVIDER = Provider(
    "serper",
    build,
    parse,
    index="google",
    general=True,
    needs=("serper_api_key",),
    paid=True,
    preference=0.5,
    timeout=6,
    min_wait=4,
)
