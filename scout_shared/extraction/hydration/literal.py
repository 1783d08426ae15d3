"""Reads the JavaScript that serialisers write: literals, and Nuxt 2's function around them. Nothing is evaluated."""

import json
import re
from typing import Any

MAX_TOKENS = 600_000

_TOKEN = re.compile(
    r"""\s*+("(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|-?\.?\d[\w.+-]*+|[\w$]++|\S)""", re.DOTALL | re.ASCII
)
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|(u[0-9a-fA-F]{4}|[\\\"/bfnrt])|(.))|\"", re.DOTALL)
_CLOSERS = {"{": "}", "[": "]", "(": ")"}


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
