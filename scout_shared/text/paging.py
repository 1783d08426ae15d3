"""Fits Markdown to a budget: estimates its tokens, and cuts it between paragraphs, sentences, lines or words."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from scout_shared.text.markup import Span
from scout_shared.text.sentences import sentence_spans

CHARS_PER_TOKEN = 4  # a fixed estimate, so that a budget means the same for every model

# How far before the limit to look for a boundary, and how far past it to read to recognise a sentence's end.
_LOOK_BACK = 2000
_LOOK_AHEAD = 40

_TRAILING_HEADINGS = re.compile(r"(?:^#{1,6} .*+\n\s*+){1,6}+\Z", re.MULTILINE)
_ROW = re.compile(r"[ \t]*+\|")
_CLAUSE_ENDS = ("; ", ", ", "，", "、", "；")


def estimate_tokens(characters: int) -> int:
    return -(-characters // CHARS_PER_TOKEN)


def window_end(markdown: str, start: int, most: int, code: Sequence[Span] = ()) -> int:
    """Where a window of at most `most` characters from `start` ends. `code` holds the fenced blocks."""
    limit = start + most
    if limit >= len(markdown):
        return len(markdown)
    earliest = max(start, limit - _LOOK_BACK)
    near = max(earliest, limit - most // 4)
    before = bisect_left(code, (limit, 0))
    block_start, block_end = code[before - 1] if before else (0, 0)
    if block_end >= limit:
        end = block_start if block_start > near else markdown.rfind("\n", earliest, limit) + 1
    else:
        earliest = max(earliest, block_end)
        end = _after(markdown, ("\n\n",), max(near, earliest), limit) or _last_sentence(markdown, earliest, limit)
    if end <= start:
        return _between_words(markdown, start, limit)
    heading = _TRAILING_HEADINGS.search(markdown, near, end) if end > block_end else None
    return heading.start() if heading and heading.start() > max(start, block_end) else end


def pieces(markdown: str, span: Span, most: int) -> Iterator[Span]:
    """`span` in trimmed parts of at most `most` characters, cut at line ends if it has any, else between words."""
    start, end = span
    while start < end:
        limit = start + most
        cut = end if limit >= end else _after(markdown, ("\n",), start, limit) or _between_words(markdown, start, limit)
        part = markdown[start:cut]
        if part.strip():
            # Blank lines go, and the indentation of code stays.
            blank = part.rfind("\n", 0, len(part) - len(part.lstrip())) + 1
            trimmed = start + len(part.rstrip())
            line_end = markdown.find("\n", trimmed, cut + 1)  # a whole line keeps its trailing spaces
            yield start + blank, line_end if line_end >= 0 else trimmed
        start = cut


def _last_sentence(markdown: str, earliest: int, limit: int) -> int:
    """Where the last sentence or table row that starts by `limit` starts, or 0."""
    line_start = markdown.rfind("\n", earliest, limit) + 1
    if line_start and _ROW.match(markdown, line_start):
        return line_start
    spans = sentence_spans(markdown[earliest : limit + _LOOK_AHEAD])
    for (_, end), (following, _) in zip(spans[-2::-1], spans[:0:-1], strict=True):
        if earliest + end <= limit:
            end, following = earliest + end, min(earliest + following, limit)
            return markdown.rfind("\n", end, following) + 1 or following
    return line_start


def _between_words(markdown: str, start: int, limit: int) -> int:
    earliest = (start + limit) // 2
    end = _after(markdown, _CLAUSE_ENDS, earliest, limit) or _after(markdown, (" ", "\t", "\n"), start, limit)
    if end > start:
        return end
    # No space at all: at least keep a letter with its accents.
    while limit > earliest + 1 and unicodedata.category(markdown[limit]).startswith("M"):
        limit -= 1
    return limit


def _after(markdown: str, marks: Sequence[str], start: int, limit: int) -> int:
    """Just past the last of `marks` in the range, or 0."""
    return max((at + len(mark) for mark in marks if (at := markdown.rfind(mark, start, limit)) >= 0), default=0)
