"""Removes an RTF file's hidden and deleted text, and marks its superscripts."""

import re

from scout_shared.extraction.office.findings import MAX_UNREADABLE_POINTS, Findings
from scout_shared.extraction.office.superscripts import raised

_NEEDS_EDITING = re.compile(rb"\\(?:v|deleted|super|fs[0-2](?!\d))(?![a-z])")
_TOKEN = re.compile(rb"(?s)\\(?P<word>[a-z]+)(?P<number>-?\d{1,10})? ?|\\'[0-9a-fA-F]{2}|\\.|[{}]|[^\\{}]+")
_STATES = {b"v": "hidden", b"deleted": "deleted", b"super": "raised"}
# Groups that are no part of the text. Entries for an index or a table of contents are always marked as hidden.
_NOT_TEXT = frozenset({b"stylesheet", b"listtable", b"listoverridetable", b"fldinst", b"xe", b"tc", b"pict"})
_CHARACTER_WORDS = frozenset({b"u", b"tab", b"line", b"emdash", b"endash", b"bullet"})
_REMOVED = frozenset({"hidden", "tiny", "deleted"})


def prepare_rtf(data: bytes, findings: Findings) -> bytes:
    if not _NEEDS_EDITING.search(data):
        return data
    output, position = bytearray(), 0
    state: frozenset[str] = frozenset()
    outer = []
    while token := _TOKEN.match(data, position):
        text, word, position = token[0], token["word"], token.end()
        if word == b"bin":
            position += max(0, int(token["number"] or 0))
            text = data[token.start() : position]
        elif text == b"{":
            outer.append(state)
        elif text == b"}":
            state = outer.pop() if outer else state
        elif word and word not in _CHARACTER_WORDS:
            state = _after(word, token["number"], state)
        elif text != b"\\*" and "not text" not in state:
            if state & _REMOVED:
                if not word and "deleted" not in state:
                    findings.hidden["character"] += 1 if text[:1] == b"\\" else len(text.strip())
                text = b"{}"  # it ends the control word before it, as the text did
            elif "raised" in state and text[:1] != b"\\" and text.isascii():
                text = re.sub(r"[{}]", r"\\\g<0>", raised(text.decode())).encode()
        output += text
    return bytes(output)


def _after(word: bytes, number: bytes | None, state: frozenset[str]) -> frozenset[str]:
    if word in _NOT_TEXT:
        return state | {"not text"}
    if word == b"plain":
        return state & {"not text"}
    if word == b"fs":
        return state | {"tiny"} if number and 0 < int(number) <= 2 * MAX_UNREADABLE_POINTS else state - {"tiny"}
    if word in _STATES:
        return state - {_STATES[word]} if number == b"0" else state | {_STATES[word]}
    return state - {"raised"} if word in (b"nosupersub", b"sub") else state
