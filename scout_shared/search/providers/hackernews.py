"""Hacker News stories, through Algolia."""

from scout_shared.net.messages import FetchRequest, Response
from scout_shared.search.lookup import Lookup
from scout_shared.search.parsing import Fields, html_text, json_fields, records, require_success, whole_number
from scout_shared.search.provider import ParsedReply, Provider, Result
from scout_shared.settings import Settings


def build(lookup: Lookup, settings: Settings) -> FetchRequest:
    params = {"query": lookup.keywords(4), "tags": "story", "hitsPerPage": "10"}
    if lookup.since:
        params["numericFilters"] = f"created_at_i>{lookup.since.timestamp():.0f}"
    return FetchRequest("https://hn.algolia.com/api/v1/search", params=params)


def parse(response: Response, lookup: Lookup) -> ParsedReply:
    body = json_fields(response)
    require_success(response, body.get("message"))
    return ParsedReply.of(map(_result, records(body.get("hits"))))


def _result(story: Fields) -> Result | None:
    number = whole_number(story.get("objectID"))
    thread = f"https://news.ycombinator.com/item?id={number}" if number else None
    points, comments = (whole_number(story.get(name)) or 0 for name in ("points", "num_comments"))
    text = html_text(story.get("story_text") or story.get("comment_text"))
    summary = f"{points} points and {comments} comments at {thread}" if thread else ""
    title = story.get("title") or story.get("story_title")
    return Result.of(
        story.get("url") or thread, title, text or summary, story.get("created_at") or story.get("created_at_i")
    )


PROVIDER = Provider("hackernews", build, parse, intents=("technical", "opinion"))
