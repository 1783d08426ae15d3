"""React Server Component streams, which Next.js spreads over many scripts."""

import json
import re
from typing import Any

_ROW = re.compile(rb"([0-9a-f]*+):(?:T([0-9a-f]{1,8}),)?")
# A reference that goes on with a path is passed over: it repeats part of a row that is read in its own place.
_REFERENCE = re.compile(r"\$[L@]?([0-9a-f]+)")
_ROOT = "0"


def parse_flight(stream: str) -> list[Any]:
    """The stream's root row, then any row that nothing refers to, with references replaced by what they name."""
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
