"""Discourse topics on any host, including the posts after the first 20."""

import re
from collections import defaultdict
from functools import partial
from typing import Any
from urllib.parse import SplitResult

from scout_shared import urls
from scout_shared.errors import ScoutError
from scout_shared.read.service import UNEXPECTED_SHAPE, ApiClient
from scout_shared.read.sites.fast_path import FastPath
from scout_shared.read.sites.thread import Post, Thread, depth_first

MAX_TOPIC_POSTS = 500

_BATCH = 20
# A forum may live in a folder. The slug is optional, and a post's number may follow the topic's.
_TOPIC = re.compile(r"((?:/[\w.-]+){0,2}?)/t/(?:(?!\d+(?:/|$))[^/]+/)?(\d{1,12})(?:/(?:\d+|last))?/?", re.ASCII)
_LIKE = 2  # an id in `actions_summary`

Item = dict[str, Any]


def route(url: SplitResult) -> FastPath | None:
    if not (topic := _TOPIC.fullmatch(url.path)):
        return None
    address = f"{urls.origin_of(url.geturl())}{topic[1]}/t/{topic[2]}"
    return FastPath(address, partial(_thread, address))


async def _thread(address: str, api: ApiClient) -> Thread:
    topic = await api.json(f"{address}.json")
    stream = topic["post_stream"]
    posts: dict[int, Item] = {post["id"]: post for post in stream["posts"]}
    rest = [post_id for post_id in stream.get("stream", ()) if post_id not in posts]
    wanted = rest[: max(0, MAX_TOPIC_POSTS - len(posts))]
    # One batch at a time, since forums rate-limit requests. What came before a failure is kept.
    for start in range(0, len(wanted), _BATCH):
        try:
            more = await api.json(f"{address}/posts.json", **{"post_ids[]": [*map(str, wanted[start:][:_BATCH])]})
            posts |= {post["id"]: post for post in more["post_stream"]["posts"]}
        except (ScoutError, *UNEXPECTED_SHAPE):
            break
    opening, *replies = sorted(posts.values(), key=lambda post: post["post_number"])
    missing = sum(post_id not in posts for post_id in rest)
    return Thread(topic["title"], _post(opening, 0), _nested(replies), is_html=True, missing=missing)


def _nested(replies: list[Item]) -> list[Post]:
    """A reply goes beneath the earlier post that it answers."""
    beneath: dict[int | None, list[Item]] = defaultdict(list)
    earlier: set[int] = set()
    for post in replies:
        parent = post.get("reply_to_post_number")
        beneath[parent if parent in earlier else None].append(post)
        earlier.add(post["post_number"])
    nodes = depth_first(beneath[None], lambda post: beneath.pop(post["post_number"], ()))
    return [_post(post, depth) for post, depth in nodes if post.get("cooked")]


def _post(post: Item, depth: int) -> Post:
    likes = next((action.get("count") for action in post.get("actions_summary", ()) if action["id"] == _LIKE), None)
    note = f"post {post['post_number']}" + (", accepted answer" if post.get("accepted_answer") else "")
    return Post(post.get("username"), post["cooked"], post.get("created_at"), likes or None, depth, note)
