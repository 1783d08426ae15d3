"""Questions on Stack Overflow, or on the Stack Exchange site that the domain filter names."""

import re
from dataclasses import replace

from scout_shared.net.inflate import inflate
from scout_shared.net.messages import MAX_PAGE_BYTES, FetchRequest, Response
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import (
    Fields,
    failed,
    html_text,
    json_fields,
    key_value,
    records,
    require_success,
    whole_number,
)
from scout_shared.search.provider import ParsedReply, Provider, Rate, Result
from scout_shared.settings import Settings

_SITE = re.compile(r"(?:(?:\w+\.)?stackoverflow|\w+\.stackexchange|superuser|serverfault|askubuntu)\.com")
_WAIT = re.compile(r"available in (\d{1,9}) seconds")
_THROTTLE_VIOLATION = 502


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    site = _host(lookup).removesuffix(".com").removesuffix(".stackexchange")
    params = {
        "q": lookup.keywords(5),
        "site": site,
        "sort": "relevance",
        "order": "desc",
        "pagesize": "10",
        "filter": "withbody",
    }
    if lookup.since:
        params["fromdate"] = f"{lookup.since.timestamp():.0f}"
    if settings.stackexchange_key:
        params["key"] = key_value(settings.stackexchange_key)
    return FetchRequest("https://api.stackexchange.com/2.3/search/advanced", params=params, follow=False)


def parse(response: Response, lookup: Lookup) -> ParsedReply:
    if response.body.startswith(b"\x1f\x8b"):  # it may send gzip without a Content-Encoding header
        response = replace(response, body=inflate(response.body, "gzip", MAX_PAGE_BYTES))
    body = json_fields(response)
    message = body.get("error_message")
    if body.get("error_id") == _THROTTLE_VIOLATION:
        wait = _WAIT.search(str(message))
        raise failed("throttled", response, message, int(wait[1]) if wait else None)
    require_success(response, message)
    return ParsedReply.of(
        map(_result, records(body.get("items"))),
        wait=whole_number(body.get("backoff")) or None,
        quota_left=whole_number(body.get("quota_remaining")),
    )


def _host(lookup: Lookup) -> str:
    return next(filter(_SITE.fullmatch, lookup.without_paths().include), "stackoverflow.com")


def _result(question: Fields) -> Result | None:
    title, body = html_text(question.get("title")), html_text(question.get("body"))
    answers = whole_number(question.get("answer_count")) or 0
    summary = f"{answers} answer{'s' * (answers != 1)}{', one accepted' * ('accepted_answer_id' in question)}."
    return Result.of(question.get("link"), title, f"{summary} {body}", question.get("creation_date"))


PROVIDER = Provider(
    "stackexchange",
    build,
    parse,
    suits=lambda lookup: lookup.without_paths().allows(_host(lookup)),
    intents=("technical", "research"),
    rate=lambda _: Rate(15, 14),
    takes_alternatives=False,
)
