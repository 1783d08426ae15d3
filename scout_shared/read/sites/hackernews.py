"""Hacker News threads: whole from Algolia, or else item by item from Firebase."""

import asyncio
from functools import partial
from typing import Any
from urllib.parse import SplitResult, parse_qs

from scout_shared.errors import ScoutError
from scout_shared.read.service import UNEXPECTED_SHAPE, ApiClient
from scout_shared.read.sites.fast_path import FastPath
from scout_shared.read.sites.thread import Post, Thread, depth_first

MAX_FIREBASE_COMMENTS = 100  # each is a request

_ALGOLIA = "https://hn.algolia.com/api/v1/items"
_FIREBASE = "https://hacker-news.firebaseio.com/v0/item"

Item = dict[str, Any]


def route(url: SplitResult) -> FastPath | None:
    item = parse_qs(url.query).get("id", [""])[0]
    is_item = url.path == "/item" and item.isascii() and item.isdigit() and len(item) <= 12
    return FastPath(_ALGOLIA, partial(_thread, int(item))) if is_item else None


async def _thread(item: int, api: ApiClient) -> Thread:
    try:
        return await _from_algolia(item, api.within(api.deadline.remaining / 2))
    except (ScoutError, *UNEXPECTED_SHAPE):
        return await _from_firebase(item, api)


async def _from_algolia(item: int, api: ApiClient) -> Thread:
    def post(node: Item, depth: int) -> Post:
        return Post(node.get("author"), _text(node), node.get("created_at"), node.get("points"), depth)

    story = await api.json(f"{_ALGOLIA}/{item}")
    nodes = depth_first(story["children"], lambda node: node.get("children") or ())
    comments = [post(node, depth) for node, depth in nodes if node.get("text") or node.get("children")]
    return Thread(_title(story), post(story, 0), comments, is_html=True, link=story.get("url"))


async def _from_firebase(item: int, api: ApiClient) -> Thread:
    def post(node: Item, depth: int) -> Post:
        return Post(node.get("by"), _text(node), node.get("time"), node.get("score"), depth)

    if not (story := await api.json(f"{_FIREBASE}/{item}.json")):
        raise ScoutError("not_found", "Hacker News has no such item.")
    found, unread = await _comments(story, api)

    def replies(node: Item) -> list[Item]:
        return [found.pop(kid) for kid in node.get("kids", ()) if kid in found]

    nodes = depth_first(replies(story), replies)
    comments = [post(node, depth) for node, depth in nodes if _is_live(node) or node.get("kids")]
    missing = max(unread, story.get("descendants", 0) - len(comments)) if unread else 0
    return Thread(_title(story), post(story, 0), comments, is_html=True, link=story.get("url"), missing=missing)


async def _comments(story: Item, api: ApiClient) -> tuple[dict[int, Item], int]:
    """Level by level, so that the limit cuts the deepest replies. Also returns how many known ones are unread."""
    found: dict[int, Item] = {}
    level, known = list(story.get("kids", ())), 0
    while level:
        asked = level[: max(0, MAX_FIREBASE_COMMENTS - known)]
        known += len(level)
        replies = await asyncio.gather(*(_comment(kid, api) for kid in asked))
        fetched = {kid: reply for kid, reply in zip(asked, replies, strict=True) if reply}
        found |= fetched
        level = [kid for reply in fetched.values() for kid in reply.get("kids", ())]
    return found, known - len(found)


async def _comment(item: int, api: ApiClient) -> Item | None:
    try:
        return dict(await api.json(f"{_FIREBASE}/{item:d}.json"))
    except (ScoutError, *UNEXPECTED_SHAPE):
        return None


def _is_live(item: Item) -> bool:
    return not (item.get("dead") or item.get("deleted"))


def _text(item: Item) -> str:
    if item.get("title"):
        return item.get("text") or ""
    return (_is_live(item) and item.get("text")) or "[deleted]"


def _title(item: Item) -> str:
    return item.get("title") or "A comment on Hacker News"
