"""Finds the data in a page's scripts, and parses JSON, JavaScript literals and React streams. Nothing is evaluated."""

import json
import re
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser

MAX_PAYLOAD_CHARS = 5_000_000  # of all of a page's payloads together

_FLIGHT_PUSH = re.compile(r'self\.__next_f\.push\(\[1, ?("(?:[^"\\]++|\\.)*+")')
_STATE = re.compile(
    r"(__NUXT__|__NEXT_DATA__|__remixContext|__[A-Z_]{0,20}STATE_{0,2})['\"\]]{0,2}\s{0,9}=\s{0,9}(?=[{(J])"
)
_TOPIC = re.compile(r"topic_\d+")
_WRAPPERS = ("Reactive", "ShallowReactive", "Ref", "ShallowRef", "Set", "Map", "null")

_ROW = re.compile(rb"([0-9a-f]*+):(?:T([0-9a-f]{1,8}),)?")
# A reference that goes on with a path is skipped: it repeats part of a row that is read in its own place.
_REFERENCE = re.compile(r"\$[L@]?([0-9a-f]+)")
_ROOT = "0"

MAX_TOKENS = 600_000

_TOKEN = re.compile(
    r"""\s*+("(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|-?\.?\d[\w.+-]*+|[\w$]++|\S)""", re.DOTALL | re.ASCII
)
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|(u[0-9a-fA-F]{4}|[\\\"/bfnrt])|(.))|\"", re.DOTALL)
_CLOSERS = {"{": "}", "[": "]", "(": ")"}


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


def parse_flight(stream: str) -> list[Any]:
    """A React Server Components stream's root row and unreferenced rows, with references resolved."""
    rows = _rows(stream.encode(errors="replace"))
    unused = dict.fromkeys(sorted(rows, key=lambda name: (len(name), name)))
    pending = [row for row in rows.values() if isinstance(row, dict | list)]
    while pending:
        container = pending.pop()
        for key, value in list(container.items() if isinstance(container, dict) else enumerate(container)):
            if isinstance(value, dict | list):
                pending.append(value)
            elif isinstance(value, str) and value.startswith("$") and len(value) > 1:
                reference = _REFERENCE.fullmatch(value)
                if reference and reference[1] != _ROOT:
                    unused.pop(reference[1], None)
                container[key] = rows.get(reference[1]) if reference else value[1:] if value[1] == "$" else None
    return [rows[name] for name in unused]


def _rows(stream: bytes) -> dict[str, Any]:
    """A row is `id:JSON` up to the line's end, or `id:Tlength,text` with the length in bytes."""
    rows: dict[str, Any] = {}
    at = 0
    while at < len(stream):
        row = _ROW.match(stream, at)
        if row and row[2]:
            at = row.end() + int(row[2], 16)
            rows[row[1].decode()] = stream[row.end() : at].decode(errors="replace")
            continue
        at = stream.find(b"\n", at) + 1 or len(stream)
        if row and stream[row.end() : row.end() + 1] in (b"[", b"{", b'"'):
            try:
                rows[row[1].decode()] = json.loads(stream[row.end() : at])
            except (ValueError, RecursionError):
                continue
    return rows


def parse_literal(source: str) -> Any:
    """The value that `source` starts with, or None. A call such as `new Set([1])` reads as its arguments."""
    try:
        return json.JSONDecoder(strict=False).raw_decode(source.lstrip())[0]
    except (ValueError, RecursionError):
        pass
    tokens = _tokens(source)
    try:
        if tokens[:4] == ["JSON", ".", "parse", "("]:
            return json.loads(_string(tokens[4]))
        if "function" in tokens[:2]:
            return _wrapped(tokens)
        return _value(tokens, 0, {})[0]
    except (ValueError, IndexError, RecursionError):
        return None


def _tokens(source: str) -> list[str]:
    tokens: list[str] = []
    position = 0
    # A quote that never closes ends the reading; trying again from each later quote would be quadratic.
    while len(tokens) < MAX_TOKENS and (match := _TOKEN.match(source, position)) and match[1] not in ("'", '"'):
        tokens.append(match[1])
        position = match.end()
    return tokens


def _wrapped(tokens: list[str]) -> Any:
    """`(function(a,b){b.x=1;return {y:a,z:b}}("shared",{}))`: repeated values are passed as arguments."""
    body = tokens.index("{")
    names = [token for token in tokens[tokens.index("function") + 1 : body] if token not in "(,)"]
    end = _value(tokens, body, {})[1]
    arguments = _value(tokens, tokens.index("(", end), {})[0]
    scope = dict(zip(names, arguments, strict=False))
    at = body + 1
    while tokens[at] != "return":
        target, key = scope.get(tokens[at]), tokens[at + 2]
        equals = at + (3 if tokens[at + 1] == "." else 4)
        if tokens[equals] != "=":
            at += 1
            continue
        value, at = _value(tokens, equals + 1, scope)
        if isinstance(target, dict):
            target[key] = value
        elif isinstance(target, list):
            target.append(value)
    return _value(tokens, at + 1, scope)[0]


def _value(tokens: list[str], at: int, scope: dict[str, Any]) -> tuple[Any, int]:
    """The value at `at`, and the position after it. A list in round brackets is read as an array."""
    # For each open bracket: its closer, what it has gathered, and the key that awaits a value.
    frames: list[list[Any]] = []
    while True:
        token = tokens[at]
        at += 1
        if token in _CLOSERS:
            frames.append([_CLOSERS[token], {} if token == "{" else [], None])
            continue
        if frames and token == frames[-1][0]:
            value = frames.pop()[1]
        elif frames and tokens[at] == ":":
            frames[-1][2] = _string(token) if token[0] in "\"'" else token
            continue
        elif token[0] in "\"'":
            value = _string(token)
        elif token == "Array" and tokens[at] == "(":  # `Array(3)`, which later statements fill
            value, at = [], at + 3
        elif not (token[-1].isalnum() or token[-1] in "_$") or token in ("void", "new") or tokens[at : at + 1] == ["("]:
            continue
        else:
            value = int(token) if token.isdecimal() and len(token) < 16 else scope.get(token)
        if not frames:
            return value, at
        _, members, key = frames[-1]
        if isinstance(members, list):
            members.append(value)
        elif key is not None:
            members[key], frames[-1][2] = value, None


def _string(token: str) -> str:
    if "\\" not in token:
        return token[1:-1]
    return str(json.loads(f'"{_ESCAPE.sub(_json_escape, token[1:-1])}"', strict=False))


def _json_escape(escape: re.Match[str]) -> str:
    if escape[1]:
        return f"\\u00{escape[1]}"
    return escape[0] if escape[2] else escape[3] or '\\"'
