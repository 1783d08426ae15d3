"""Groups a page's lines into paragraphs, headings, tables and code."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal

from scout_shared.extraction.pdf.lines import CELL_BREAK, Line

BULLET = re.compile(r"[•◦▪▫■●○‣∙·]\s*|[–*-]\s+")
CONTENTS_ENTRY = re.compile(rf"(?:… |{CELL_BREAK})\d+$")

_NUMBERED = re.compile(r"(?:\d{1,3}[.)]|\[\d{1,3}\]|\(?[a-z]\))\s")
_SENTENCE_ENDS = tuple('.!?:。！？"”')
_TABLE_ROWS = 3

Kind = Literal["prose", "table", "code", "labels"]


@dataclass(frozen=True, slots=True)
class Block:
    kind: Kind
    lines: list[Line]


@dataclass(frozen=True, slots=True)
class Style:
    """How the body of a document is set."""

    size: float
    leading: float  # from one baseline to the next, in ems
    monospaced: bool


def style_of(pages: list[list[Line]], size: float) -> Style:
    body = [line for lines in pages for line in lines if abs(line.size - size) < 0.5]
    steps = Counter(round((upper.baseline - lower.baseline) / (size or 1), 1) for upper, lower in pairwise(body))
    leading = next((step for step, _ in steps.most_common() if 0.9 <= step <= 2.5), 1.2)
    return Style(size, leading, 2 * sum(line.monospaced for line in body) > len(body))


def blocks_of(lines: list[Line], style: Style) -> Iterator[Block]:
    prose: list[Line] = []
    for shape, group in groupby(lines, lambda line: _shape(line, style)):
        run = list(group)
        # One line in a typewriter face that a sentence runs into is an address or a name, not a listing.
        inline = (
            len(run) == 1 and bool(prose) and not prose[-1].text.endswith(":") and _follows(prose[-1], run[0], style)
        )
        if (shape == "code" and not inline) or (shape not in ("code", 0) and len(run) >= _TABLE_ROWS):
            yield from _paragraphs(prose, style)
            yield Block("code" if shape == "code" else "table", run)
            prose = []
        else:
            prose += run
    yield from _paragraphs(prose, style)


def arranged(blocks: list[Block], style: Style) -> list[Block]:
    """A figure's scattered labels become one block, and small print steps out of a sentence that spans two pages."""
    merged: list[Block] = []
    for is_label, run in groupby(blocks, lambda block: _is_small(block, style) and _is_scrap(block)):
        group = list(run)
        merged += (
            [Block("labels", [line for block in group for line in block.lines])]
            if is_label and len(group) > 2
            else group
        )
    body = [index for index, block in enumerate(merged) if not _is_small(block, style)]
    if len(body) < 2:
        return merged
    first, last = merged[body[0]], merged[body[-1]]
    if last.kind == "prose" and len(last.lines[-1].text) > 40 and not last.lines[-1].text.endswith(_SENTENCE_ENDS):
        merged.append(merged.pop(body[-1]))
    if first.kind == "prose" and first.lines[0].text[0].islower():
        merged.insert(0, merged.pop(body[0]))
    return merged


def _is_small(block: Block, style: Style) -> bool:
    return block.kind == "labels" or all(line.size < 0.93 * style.size for line in block.lines)


def _is_scrap(block: Block) -> bool:
    return block.kind == "prose" and all(len(line.text) < 30 and not BULLET.match(line.text) for line in block.lines)


def runs_on(last: Line, first: Line) -> bool:
    """Whether a sentence goes on across the break between two columns or two pages."""
    unfinished = (
        not last.text.endswith(_SENTENCE_ENDS) and abs(last.size - first.size) < 0.5 and last.bold == first.bold
    )
    return unfinished and (first.text[0].islower() or last.text.endswith((",", "-")))


def _shape(line: Line, style: Style) -> Literal["code"] | int:
    """Code, or the number of gaps between cells."""
    if line.monospaced and not style.monospaced:
        return "code"
    return 0 if BULLET.match(line.text) or _NUMBERED.match(line.text) else line.text.count(CELL_BREAK)


def _follows(upper: Line, lower: Line, style: Style) -> bool:
    step = upper.baseline - lower.baseline
    return upper.overlaps(lower) and 0 < step < (style.leading + 0.25) * max(upper.size, lower.size)


def _paragraphs(lines: list[Line], style: Style) -> Iterator[Block]:
    start = 0
    for index in range(1, len(lines) + 1):
        if index == len(lines) or _starts_paragraph(lines, start, index, style):
            yield Block("prose", lines[start:index])
            start = index


def _starts_paragraph(lines: list[Line], start: int, index: int, style: Style) -> bool:
    last, line = lines[index - 1], lines[index]
    if BULLET.match(line.text) and (
        line.text[0] not in "–-" or BULLET.match(lines[start].text) or last.text[-1] == ":"
    ):
        return True
    if CONTENTS_ENTRY.search(last.text):
        return True
    if not _follows(last, line, style):
        next_column = line.baseline > last.baseline or not line.overlaps(last)
        loosely_set = last.baseline - line.baseline < 2.2 * line.size
        return not ((next_column or loosely_set) and runs_on(last, line))
    if abs(last.size - line.size) > 0.12 * line.size or (last.bold != line.bold and not line.text[0].islower()):
        return True
    finished = last.text.endswith(_SENTENCE_ENDS)
    if _NUMBERED.match(line.text) and (finished or _NUMBERED.match(lines[start].text)):
        return True
    if line.text[0].islower() or last.text.endswith(("-", ",")):
        return False
    # A line that left room for the next word was ended on purpose.
    margin = max(other.right for other in lines[max(start, index - 3) : index + 1])
    word = (line.right - line.left) * (len(line.text.partition(" ")[0]) + 2) / len(line.text)
    if margin - last.right > word + (1 if finished else 3) * line.size:
        return True
    return finished and index - start > 1 and line.left - last.left > 0.8 * line.size
