"""Cuts a document into the chunks that are ranked."""

from collections.abc import Iterator
from typing import NamedTuple

from scout_shared.text.markup import code_blocks, headings
from scout_shared.text.paging import window_end

WHOLE_CHARS = 2000  # a record, a note or a section up to this long is one thought
MIN_SECTION_CHARS = 300  # a shorter one is joined to the next
WINDOW_CHARS = 1200


class Chunk(NamedTuple):
    start: int
    end: int
    heading: str  # of its section, if that starts in an earlier chunk


def split_chunks(text: str) -> list[Chunk]:
    """At headings, and within a long section between paragraphs or sentences. Only white space is left out."""
    spans = [Chunk(0, len(text), "")] if len(text) <= WHOLE_CHARS else _windows(text)
    chunks = []
    for start, end, heading in spans:
        if trimmed := text[start:end].lstrip():
            chunks.append(Chunk(end - len(trimmed), end - len(trimmed) + len(trimmed.rstrip()), heading))
    return chunks


def _windows(text: str) -> Iterator[Chunk]:
    code = code_blocks(text)
    for start, end, heading in _sections(text):
        position = start
        while position < end:
            cut = end if end - position <= WHOLE_CHARS else window_end(text, position, WINDOW_CHARS, code)
            if cut < min(end, position + MIN_SECTION_CHARS):
                cut = position + WINDOW_CHARS if (space := _last_space(text, position)) < 0 else space
            yield Chunk(position, cut, heading if position > start else "")
            position = cut


def _last_space(text: str, start: int) -> int:
    return text.rfind(" ", start + MIN_SECTION_CHARS, start + WINDOW_CHARS)


def _sections(text: str) -> Iterator[Chunk]:
    start, title = 0, ""
    for heading in headings(text):
        if heading.offset - start >= MIN_SECTION_CHARS:
            yield Chunk(start, heading.offset, title)
            start = heading.offset
        title = heading.text
    yield Chunk(start, len(text), title)
