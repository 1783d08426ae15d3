"""AWS's own web search, in Bedrock AgentCore. It needs no key: calls are signed with the process's credentials."""

import json
import re
import textwrap
from dataclasses import replace

from scout_shared.errors import ScoutError
from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import failed, json_fields, records, require_success
from scout_shared.search.provider import ParsedReply, Provider, Rate, Result
from scout_shared.settings import Settings

_MAX_QUERY_CHARS = 200
_MAX_DOMAINS = 100
_DOMAIN = re.compile(r"(?=.{,253}$)(?:(?!-)[a-z0-9-]+(?<!-)(?:\.|$))+")  # it refuses a search that names any other
REGIONS = ("us-east-1", "us-east-2", "us-west-2", "eu-west-1", "ap-northeast-1", "ap-southeast-2")


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    """The URL is only a path until `sign` finds the region."""
    body: dict[str, object] = {"searchQuery": textwrap.wrap(lookup.text, _MAX_QUERY_CHARS)[0], "maxResults": 25}
    filters: dict[str, object] = {}
    if domains := _domain_filter(lookup.without_paths()):
        filters["domainFilter"] = domains
    if lookup.since:
        filters["publishedDateFilter"] = {"publishedAfter": f"{lookup.since:%Y-%m-%dT%H:%M:%SZ}"}
    if filters:
        body["filters"] = filters
    if lookup.language and lookup.locale.country:
        body["userLocation"] = {"country": lookup.locale.country}
    return FetchRequest("/web-search/web-search.v1/invoke", "POST", json=body, follow=False, trusted=True)


def _domain_filter(lookup: Lookup) -> dict[str, list[str]]:
    """A part of the list to include would lose results, so it is sent whole or not at all."""
    fits = len(lookup.include) <= _MAX_DOMAINS and all(map(_DOMAIN.fullmatch, lookup.include))
    lists = {
        "include": list(lookup.include) if fits else [],
        "exclude": list(filter(_DOMAIN.fullmatch, lookup.exclude))[:_MAX_DOMAINS],
    }
    return {name: domains for name, domains in lists.items() if domains}


def sign(request: FetchRequest) -> FetchRequest:
    from botocore.exceptions import BotoCoreError, ClientError

    from scout_shared.aws_clients import sign_json_post

    content = json.dumps(request.json).encode()
    try:
        url, headers = sign_json_post("bedrock-agentcore", request.url, content)
    except (BotoCoreError, ClientError) as error:
        message = f"Set an AWS region and credentials: the call could not be signed ({type(error).__name__})."
        raise ScoutError("unavailable", message) from None
    return replace(request, url=url, headers=headers, json=None, content=content)


def parse(response: Response, lookup: Lookup) -> ParsedReply:
    body = json_fields(response)
    # After a bad signature, the later lines repeat the request with its session token.
    message = str(body.get("message") or body.get("Message") or "").partition("\n")[0]
    if response.status == 403:
        raise failed(
            "blocked", response, f"it needs credentials that allow bedrock-agentcore:InvokeWebSearch. {message}"
        )
    if response.status == 404:
        raise failed("blocked", response, f"not offered in this region; it is in {', '.join(REGIONS)}")
    require_success(response, message)
    # An extract need not have a URL, and without one it cannot be cited.
    cited = (item for item in records(body.get("results")) if item.get("url") or "text" not in item)
    return ParsedReply.of(Result.of(*map(item.get, ("url", "title", "text", "publishedAt"))) for item in cited)


PROVIDER = Provider(
    "aws",
    build,
    parse,
    sign=sign,
    general=True,
    needs=("aws_search",),
    paid=True,
    rate=lambda _: Rate(10, 10),
    preference=0.5,
    timeout=8,
    min_wait=4,
)
