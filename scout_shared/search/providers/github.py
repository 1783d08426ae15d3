"""GitHub's issues for a query about a problem, and its repositories for any other."""

import re

from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import Fields, failed, json_fields, key_value, rate_limit, records, require_success
from scout_shared.search.provider import ParsedReply, Provider, ProviderError, Rate, Result
from scout_shared.settings import Settings

_PROBLEM_WORDS = re.compile(
    r"(?i)error|exception|\b(?:traceback|bug|issue|crash|fail|broken|panic|compile|cannot|not work)"
)


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    kind, dated_by, only = (
        ("issues", "created", " is:issue") if _PROBLEM_WORDS.search(lookup.text) else ("repositories", "pushed", "")
    )
    since = f" {dated_by}:>={lookup.since:%Y-%m-%d}" if lookup.since else ""
    headers = {"Accept": "application/vnd.github+json"}
    if settings.github_token:
        headers["Authorization"] = f"Bearer {key_value(settings.github_token)}"
    params = {"q": lookup.keywords(4)[:200] + only + since, "per_page": "10"}
    return FetchRequest(f"https://api.github.com/search/{kind}", params=params, headers=headers, follow=False)


def parse(response: Response, lookup: Lookup) -> ParsedReply:
    body = json_fields(response)
    message, (left, wait) = body.get("message"), rate_limit(response)
    if response.status in (403, 429) and (left == 0 or "rate limit" in str(message).lower()):
        raise failed("throttled", response, "over its rate limit, which is higher with GITHUB_TOKEN", wait)
    require_success(response, message)
    items = records(body.get("items"))
    if not items and body.get("incomplete_results"):
        raise ProviderError("error", "its search timed out")
    return ParsedReply.of(map(_result, items), wait=wait, quota_left=left)


def _result(item: Fields) -> Result | None:
    if "full_name" in item:  # a repository has no publication date
        return Result.of(item.get("html_url"), item["full_name"], item.get("description"))
    return Result.of(item.get("html_url"), item.get("title"), item.get("body"), item.get("created_at"))


def _rate(settings: Settings) -> Rate:
    return Rate(30, 30 / 60) if settings.github_token else Rate(10, 10 / 60)


PROVIDER = Provider(
    "github", build, parse, intents=("technical",), site="github.com", rate=_rate, takes_alternatives=False
)
