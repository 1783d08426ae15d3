"""Cuts a document's blocks into units, the smallest text that is quoted, and passages, which can be read alone."""

from collections.abc import Iterator
from typing import NamedTuple

from scout_shared.text.markup import Span, without_targets
from scout_shared.text.paging import pieces
from scout_shared.text.sentences import sentence_spans
from scout_shared.text.structure import Block, BlockKind, Structure, table_rows

MAX_SENTENCE_CHARS = 600
MAX_CODE_CHARS = 600
PASSAGE_CHARS = 500
FRAGMENT_CHARS = 100  # a paragraph this short may overfill the passage before it
MAX_PASSAGE_CHARS = 1200  # text that belongs together, such as a lead-in and its code, may grow a passage to this
MAX_CALLOUT_LABEL_CHARS = 20


class TextUnit(NamedTuple):
    """A sentence, a heading, a term, a table's row or a run of code lines."""

    start: int
    end: int
    kind: BlockKind = "prose"
    header: int | None = None  # for a table row, where the table's header starts


def split_units(markdown: str, block: Block) -> Iterator[TextUnit]:
    if block.kind == "code":
        yield from (TextUnit(*span, "code") for span in _code(markdown, block[:2]))
    elif block.kind == "table":
        for start, end in table_rows(markdown, block):
            yield TextUnit(start, end, "table", block.start if start > block.start else None)
    elif block.kind in ("heading", "term") and block.end - block.start <= MAX_SENTENCE_CHARS:
        yield TextUnit(*block[:3])
    elif block.kind != "contents":
        yield from (TextUnit(*span, block.kind) for span in _sentences(markdown, block[:2]))


def is_label(unit: TextUnit | Block) -> bool:
    """Whether it only names what follows, and so is never quoted alone."""
    is_short = unit.end - unit.start <= MAX_CALLOUT_LABEL_CHARS
    return unit.kind in ("heading", "term") or (unit.kind == "callout" and is_short)


def split_passages(structure: Structure) -> list[Span]:
    """Runs of whole paragraphs under one heading or term. A longer paragraph is cut between its units.

    Tables of contents, and headings with nothing under them, are left out.
    """
    markdown = structure.markdown
    passages: list[Span] = []
    start = end = -1
    has_body, last = False, Block(0, 0, "contents")
    leads_in = False
    for block in structure.blocks:
        for first, final in _parts(markdown, block):
            if not has_body or leads_in:
                joins = final - start <= MAX_PASSAGE_CHARS and not (has_body and block.kind in ("heading", "term"))
            else:
                is_same_topic = block.context == last.context or markdown[end:first] == "\n"
                fits = final - start <= PASSAGE_CHARS + FRAGMENT_CHARS * (final - first <= FRAGMENT_CHARS)
                joins = fits and is_same_topic and block.kind not in ("heading", "term")
            if not joins or last.kind == "contents":
                passages += [(start, end)] if has_body else []
                start, has_body = first, False
            end, has_body, last = final, has_body or not is_label(block), block
            leads_in = markdown[end - 1] == ":" or (block.kind == "callout" and (leads_in or is_label(block)))
        last = block
    return [*passages, (start, end)] if has_body else passages


def _parts(markdown: str, block: Block) -> Iterator[Span]:
    """A block in about equal runs of units, so that its last run is no fragment."""
    length = block.end - block.start
    if length <= PASSAGE_CHARS:
        yield from [block[:2]] if block.kind != "contents" else []
        return
    share = length / -(-length // PASSAGE_CHARS)
    start = end = -1
    for unit in split_units(markdown, block):
        is_header = block.kind == "table" and start == block.start and markdown.count("\n", start, end) == 1
        is_full = (unit.start + unit.end) / 2 - start > share and not is_header
        if start >= 0 and (is_full or unit.end - start > MAX_PASSAGE_CHARS):
            yield from _bounded(markdown, start, end)
            start = -1
        start, end = unit.start if start < 0 else start, unit.end
    if start >= 0:
        yield from _bounded(markdown, start, end)


def _bounded(markdown: str, start: int, end: int) -> Iterator[Span]:
    return pieces(markdown, (start, end), MAX_PASSAGE_CHARS)


def _sentences(markdown: str, span: Span) -> Iterator[Span]:
    for first, last in sentence_spans(markdown[slice(*span)]):
        start, end = span[0] + first, span[0] + last
        if end - start <= MAX_SENTENCE_CHARS or len(without_targets(markdown[start:end])) <= MAX_SENTENCE_CHARS:
            yield start, end
        else:
            yield from pieces(markdown, (start, end), MAX_SENTENCE_CHARS // 2)


def _code(markdown: str, block: Span) -> Iterator[Span]:
    """A short block whole, a long one in runs of whole lines."""
    start, end = block
    while start < end:
        cut = end if end - start <= MAX_CODE_CHARS else markdown.find("\n", start + MAX_CODE_CHARS // 2, end)
        cut = end if cut < 0 else cut
        if markdown[start:cut].strip():
            yield start, cut
        start = cut + 1
