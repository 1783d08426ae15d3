"""JSON laid out in lines, so that it can be paged and searched. Numbers and key order stay exactly as written."""

import json
import re

from scout_shared.document import Document
from scout_shared.extraction.finish import from_text

MAX_INDENT = 12

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_WORD = r'[^\s"\[\]{},:]++'
_TOKEN = re.compile(rf"\[\s*+\]|\{{\s*+\}}|(\[(?:\s*+{_WORD}\s*+,?){{1,32}}+\])|{_STRING}|{_WORD}|\S")


def read_json(text: str, url: str) -> Document:
    try:
        json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return from_text(text, url)  # JSON Lines, a log, or invalid JSON
    return from_text(_laid_out(text), url)


def _laid_out(text: str) -> str:
    parts, depth = [], 0
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token in ("{", "[", ","):
            depth += token != ","
            parts.append(token + _line_start(depth))
        elif token in ("}", "]"):
            depth -= 1
            parts.append(_line_start(depth) + token)
        elif token[0] == '"':
            parts.append(json.dumps(json.loads(token), ensure_ascii=False) if "\\" in token else token)
        else:  # a colon, a scalar, or a short list of numbers, which stays on one line
            parts.append("".join(token.split()).replace(",", ", ").replace(":", ": "))
    return "".join(parts)


def _line_start(depth: int) -> str:
    return "\n" + "  " * min(depth, MAX_INDENT)
