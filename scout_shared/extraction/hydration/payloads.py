"""Finds the payloads in a page's scripts and parses each into plain dicts, lists and strings."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from selectolax.lexbor import LexborHTMLParser

from scout_shared.extraction.hydration.flight import parse_flight
from scout_shared.extraction.hydration.literal import parse_literal

MAX_PAYLOAD_CHARS = 5_000_000  # of all of a page's payloads together

Kind = Literal["next_data", "nuxt2", "nuxt3", "flight", "state"]

_FLIGHT_PUSH = re.compile(r'self\.__next_f\.push\(\[1, ?("(?:[^"\\]++|\\.)*+")')
_STATE = re.compile(
    r"(__NUXT__|__NEXT_DATA__|__remixContext|__[A-Z_]{0,20}STATE_{0,2})['\"\]]{0,2}\s{0,9}=\s{0,9}(?=[{(J])"
)
_KINDS: dict[str, Kind] = {"__NEXT_DATA__": "next_data", "__NUXT__": "nuxt2", "__NUXT_DATA__": "nuxt3"}
_WRAPPERS = ("Reactive", "ShallowReactive", "Ref", "ShallowRef", "Set", "Map", "null")


def payloads(html: str) -> Iterator[tuple[Kind, Any]]:
    """Values may be shared between places, and may contain themselves."""
    room = MAX_PAYLOAD_CHARS
    stream: list[str] = []
    for script in LexborHTMLParser(html).tags("script"):
        source = script.text()
        kind = _KINDS.get(script.id or "") or ("nuxt3" if "data-nuxt-data" in script.attrs else None)
        if len(source) > room:
            continue
        if kind:
            value = parse_literal(source)
            yield kind, _unflattened(value) if kind == "nuxt3" else value
        elif "self.__next_f.push" in source:
            stream += (parse_literal(push[1]) or "" for push in _FLIGHT_PUSH.finditer(source))
        elif state := _STATE.search(source):
            yield _KINDS.get(state[1], "state"), parse_literal(source[state.end() :])
        else:
            continue
        room -= len(source)
    if stream:
        yield "flight", parse_flight("".join(stream))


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
