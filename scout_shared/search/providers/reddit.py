"""Posts in one subreddit, from the Arctic Shift archive. It has no search of all Reddit."""

from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import Fields, failed, json_fields, rate_limit, records, require_success
from scout_shared.search.provider import ParsedReply, Provider, Rate, Result
from scout_shared.settings import Settings

_TIMEOUT_SECONDS = 10
_OVERLOAD_SECONDS = 10  # the pause after an overload, which clears sooner than a rate limit


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    params = {"subreddit": lookup.subreddit or "", "limit": "25", "sort": "desc"}
    if keywords := lookup.keywords(3):
        params["query"] = keywords
    if lookup.since:
        params["after"] = f"{lookup.since.timestamp():.0f}"
    return FetchRequest("https://arctic-shift.photon-reddit.com/api/posts/search", params=params)


def parse(response: Response, lookup: Lookup) -> ParsedReply:
    body = json_fields(response)
    error, (_, wait) = body.get("error"), rate_limit(response)
    if response.status == 429 or str(error).startswith("Timeout"):
        raise failed("throttled", response, error, wait if response.status == 429 else _OVERLOAD_SECONDS)
    require_success(response, error)
    return ParsedReply.of(map(_result, records(body.get("data"))), wait=wait)


def _result(post: Fields) -> Result | None:
    path, text = post.get("permalink"), post.get("selftext")
    url = f"https://www.reddit.com{path}" if str(path).startswith("/") else None
    return Result.of(
        url, post.get("title"), "" if text in ("[deleted]", "[removed]") else text, post.get("created_utc")
    )


PROVIDER = Provider(
    "reddit",
    build,
    parse,
    suits=lambda lookup: lookup.subreddit is not None,
    site="reddit.com",
    timeout=_TIMEOUT_SECONDS,
    min_wait=_TIMEOUT_SECONDS,
    rate=lambda _: Rate(2, 2),
    takes_alternatives=False,
)
