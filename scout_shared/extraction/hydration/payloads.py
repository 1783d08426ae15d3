"""Finds the payloads in a page's scripts and parses each into plain dicts, lists and strings."""

import json
import re
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from scout_shared.extraction.hydration.flight import parse_flight
from scout_shared.extraction.hydration.literal import parse_literal

MAX_PAYLOAD_CHARS = 5_000_000  # of all of a page's payloads together

_FLIGHT_PUSH = re.compile(r'self\.__next_f\.push\(\[1, ?("(?:[^"\\]++|\\.)*+")')
_STATE = re.compile(
    r"(__NUXT__|__NEXT_DATA__|__remixContext|__[A-Z_]{0,20}STATE_{0,2})['\"\]]{0,2}\s{0,9}=\s{0,9}(?=[{(J])"
)
_TOPIC = re.compile(r"topic_\d+")
_WRAPPERS = ("Reactive", "ShallowReactive", "Ref", "ShallowRef", "Set", "Map", "null")


def payloads(tree: LexborHTMLParser) -> Iterator[Any]:
    """Values may be shared between places, and may contain themselves."""
    room = MAX_PAYLOAD_CHARS
    stream: list[str] = []
    for script in tree.tags("script"):
        source = script.text()
        if len(source) > room:
            continue
        if script.id == "__NEXT_DATA__":
            yield parse_literal(source)
        elif script.id == "__NUXT_DATA__" or "data-nuxt-data" in script.attrs:
            yield _unflattened(parse_literal(source))
        elif "self.__next_f.push" in source:
            stream += (parse_literal(push[1]) or "" for push in _FLIGHT_PUSH.finditer(source))
        elif state := _STATE.search(source):
            yield parse_literal(source[state.end() :])
        else:
            continue
        room -= len(source)
    if stream:
        yield parse_flight("".join(stream))


def discourse_posts(tree: LexborHTMLParser) -> list[dict[str, Any]]:
    """The first posts of a topic, which Discourse keeps as JSON in JSON in an attribute."""
    holder = tree.css_first("#data-preloaded")
    source = (holder.attrs.get("data-preloaded") or holder.text()) if holder else ""
    try:
        topic = next(value for key, value in json.loads(source[:MAX_PAYLOAD_CHARS]).items() if _TOPIC.fullmatch(key))
        posts = json.loads(topic)["post_stream"]["posts"]
        return [
            {"type": "div", "children": [{"type": "b", "text": post["username"]}, {"html": post["cooked"]}]}
            for post in posts
        ]
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError, StopIteration):
        return []


def _unflattened(table: Any) -> Any:
    """Nuxt 3 writes one flat table, in which containers hold the positions of their members."""
    if not isinstance(table, list) or not table:
        return None
    for entry in table:
        if isinstance(entry, list) and entry and isinstance(entry[0], str):
            entry[:] = entry[1:] if entry[0] in _WRAPPERS else []
        if isinstance(entry, dict | list):
            for key, position in list(entry.items() if isinstance(entry, dict) else enumerate(entry)):
                entry[key] = table[position] if isinstance(position, int) and 0 <= position < len(table) else None
    return table[0]
