"""Splits a page into the smallest parts worth quoting: sentences, table rows and runs of code lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scout_shared.text.markup import Span, code_blocks, without_targets
from scout_shared.text.paging import pieces
from scout_shared.text.sentences import sentence_spans

MAX_SENTENCE_CHARS = 600
MAX_CODE_CHARS = 600
# A page of more parts than this has its short ones joined, which bounds the time and memory of ranking it.
MAX_UNITS = 40_000

_TABLE = re.compile(r"^[^\n|]*+\|.*+\n(?=.*?-)(?=.*?\|)[-:| \t]++$(?P<rows>(?:\n[^\n|]*+\|.*+)*+)", re.MULTILINE)
_ROW = re.compile(r".+")


class Unit(NamedTuple):
    start: int
    end: int
    is_code: bool = False
    header: int | None = None  # for a table row, where the table's header starts


def split_units(markdown: str) -> list[Unit]:
    """Every part of the page, in order."""
    units: list[Unit] = []
    position = 0
    for block in [*code_blocks(markdown), (len(markdown), len(markdown))]:
        units += _outside_code(markdown, position, block[0])
        units += (Unit(*span, is_code=True) for span in _code(markdown, block))
        position = block[1]
    return units if len(units) <= MAX_UNITS else _joined(units, 2 * len(markdown) // MAX_UNITS)


def _outside_code(markdown: str, start: int, end: int) -> Iterator[Unit]:
    if markdown.find("|", start, end) >= 0:
        for table in _TABLE.finditer(markdown, start, end):
            yield from _prose(markdown, start, table.start())
            yield Unit(table.start(), table.start("rows"))
            yield from (Unit(*row.span(), header=table.start()) for row in _ROW.finditer(markdown, *table.span("rows")))
            start = table.end()
    yield from _prose(markdown, start, end)


def _prose(markdown: str, start: int, end: int) -> Iterator[Unit]:
    for first, last in sentence_spans(markdown[start:end]):
        span = start + first, start + last
        if last - first <= MAX_SENTENCE_CHARS or len(without_targets(markdown[slice(*span)])) <= MAX_SENTENCE_CHARS:
            yield Unit(*span)
        else:
            yield from (Unit(*part) for part in pieces(markdown, span, MAX_SENTENCE_CHARS // 2))


def _code(markdown: str, block: Span) -> Iterator[Span]:
    """A short block whole, a long one in runs of whole lines."""
    start, end = block
    while start < end:
        cut = end if end - start <= MAX_CODE_CHARS else markdown.find("\n", start + MAX_CODE_CHARS // 2, end)
        cut = end if cut < 0 else cut
        if markdown[start:cut].strip():
            yield start, cut
        start = cut + 1


def _joined(units: list[Unit], shortest: int) -> list[Unit]:
    joined, headers = units[:1], {unit.header for unit in units}
    for unit in units[1:]:
        last = joined[-1]
        if last.end - last.start < shortest and last.header == unit.header and unit.start not in headers:
            joined[-1] = Unit(last.start, unit.end, last.is_code or unit.is_code, unit.header)
        else:
            joined.append(unit)
    return joined
