"""Splits a page into units (sentences, table rows and runs of code lines) and indexes their terms.

A unit is the smallest text that is quoted. The index is cached, since a page is often asked several questions.
"""

import re
import threading
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from cachetools import LRUCache, cached

from scout_shared.document import Document, Heading
from scout_shared.text.markup import Span, code_blocks, headings, without_targets
from scout_shared.text.paging import pieces
from scout_shared.text.sentences import sentence_spans
from scout_shared.text.words import stems, terms

MAX_SENTENCE_CHARS = 600
MAX_CODE_CHARS = 600
# A page of more parts than this has its short ones joined, which bounds the time and memory of ranking it.
MAX_UNITS = 40_000
CACHED_PAGES = 32
CACHED_CHARS = 4_000_000
MAX_TITLE_WORDS = 30
MAX_LEAD_IN_WORDS = 20  # a longer sentence that ends in a colon is quoted without what follows
MAX_WHOLE_LIST_CHARS = 300

_TABLE = re.compile(r"^[^\n|]*+\|.*+\n(?=.*?-)(?=.*?\|)[-:| \t]++$(?P<rows>(?:\n[^\n|]*+\|.*+)*+)", re.MULTILINE)
_ROW = re.compile(r".+")
_LIST_ITEM = re.compile(r"[-*+] |\d{1,3}[.)] ")


class TextUnit(NamedTuple):
    start: int
    end: int
    is_code: bool = False
    header: int | None = None  # for a table row, where the table's header starts


class PageIndex:
    def __init__(self, markdown: str, outline: tuple[Heading, ...]) -> None:
        outline = outline or headings(markdown)  # plain text has no outline, yet often has headings
        self.markdown = markdown
        self.units = split_units(markdown)
        self.starts = [unit.start for unit in self.units]
        breaks = (self._is_break(first, second) for first, second in pairwise(self.units))
        self.paragraphs = list(accumulate(breaks, initial=0))
        self.stems = [stems(self.text(number)) for number in range(len(self.units))]
        # A unit's number is listed once for each time that it holds the term.
        self.postings: dict[str, list[int]] = defaultdict(list)
        for number, unit_stems in enumerate(self.stems):
            for term in unit_stems:
                self.postings[term].append(number)
        # The terms of the page's title: its first line and first heading.
        self.subject = {*self.stems[0]} if self.stems and len(self.stems[0]) <= MAX_TITLE_WORDS else set()
        self.subject.update(terms(outline[0].text) if outline and outline[0].level == 1 else ())
        self.sections: dict[str, list[range]] = defaultdict(list)
        for heading, covered in self._sections(outline):
            for term in set(terms(heading.text)):
                self.sections[term].append(covered)
        # For each term in a table's header, the table's rows.
        self.columns: dict[str, list[range]] = defaultdict(list)
        for offset, rows in Counter(unit.header for unit in self.units if unit.header is not None).items():
            header = self.number_at(offset)
            for term in set(self.stems[header]):
                self.columns[term].append(range(header + 1, header + 1 + rows))

    def text(self, number: int) -> str:
        """A unit's text without the URLs of its links."""
        unit = self.units[number]
        source = self.markdown[unit.start : unit.end]
        return source if unit.is_code else without_targets(source)

    def number_at(self, offset: int) -> int:
        """The first unit that starts at or after `offset`."""
        return bisect_left(self.starts, offset)

    def with_companions(self, number: int) -> list[int]:
        """A unit and those that must be quoted with it: a row's header, or what follows a colon."""
        unit = self.units[number]
        if unit.header is not None:
            return [self.number_at(unit.header), number]
        leads_on = self.markdown[unit.end - 1] == ":" and len(self.stems[number]) <= MAX_LEAD_IN_WORDS
        return [number, *self._introduced(number + 1)] if leads_on and number + 1 < len(self.units) else [number]

    def _introduced(self, first: int) -> range:
        """All of a short list, since a part would be mistaken for the whole. Otherwise only the first unit."""
        end = bisect_right(self.paragraphs, self.paragraphs[first])
        is_short = self.units[end - 1].end - self.starts[first] <= MAX_WHOLE_LIST_CHARS
        return range(first, end if is_short and _LIST_ITEM.match(self.markdown, self.starts[first]) else first + 1)

    def _is_break(self, first: TextUnit, second: TextUnit) -> bool:
        """Whether a new paragraph starts between two units. A list counts as one paragraph."""
        gap = self.markdown[first.end : second.start]
        return "\n" in gap and not ("\n\n" not in gap and _LIST_ITEM.match(self.markdown, second.start))

    def _sections(self, outline: tuple[Heading, ...]) -> Iterator[tuple[Heading, range]]:
        """Each heading with the units under it, those of its subsections included."""
        unclosed: list[Heading] = []
        for heading in (*outline, Heading(-1, "", len(self.markdown))):
            while unclosed and unclosed[-1].level >= heading.level:
                closed = unclosed.pop()
                yield closed, range(self.number_at(closed.offset), self.number_at(heading.offset))
            unclosed.append(heading)


def _cache_size(index: PageIndex) -> int:
    """A minimum size for each page limits the number of pages too."""
    return max(len(index.markdown), CACHED_CHARS // CACHED_PAGES)


@cached(
    LRUCache(CACHED_CHARS, getsizeof=_cache_size),
    key=lambda document: (document.markdown, document.outline),
    lock=threading.Lock(),
)
def index_of(document: Document) -> PageIndex:
    return PageIndex(document.markdown, document.outline)


def split_units(markdown: str) -> list[TextUnit]:
    """Every part of the page, in order."""
    units: list[TextUnit] = []
    position = 0
    for block in [*code_blocks(markdown), (len(markdown), len(markdown))]:
        units += _outside_code(markdown, position, block[0])
        units += (TextUnit(*span, is_code=True) for span in _code(markdown, block))
        position = block[1]
    return units if len(units) <= MAX_UNITS else _joined(units, 2 * len(markdown) // MAX_UNITS)


def _outside_code(markdown: str, start: int, end: int) -> Iterator[TextUnit]:
    if markdown.find("|", start, end) >= 0:
        for table in _TABLE.finditer(markdown, start, end):
            yield from _prose(markdown, start, table.start())
            yield TextUnit(table.start(), table.start("rows"))
            yield from (
                TextUnit(*row.span(), header=table.start()) for row in _ROW.finditer(markdown, *table.span("rows"))
            )
            start = table.end()
    yield from _prose(markdown, start, end)


def _prose(markdown: str, start: int, end: int) -> Iterator[TextUnit]:
    for first, last in sentence_spans(markdown[start:end]):
        span = start + first, start + last
        if last - first <= MAX_SENTENCE_CHARS or len(without_targets(markdown[slice(*span)])) <= MAX_SENTENCE_CHARS:
            yield TextUnit(*span)
        else:
            yield from (TextUnit(*part) for part in pieces(markdown, span, MAX_SENTENCE_CHARS // 2))


def _code(markdown: str, block: Span) -> Iterator[Span]:
    """A short block whole, a long one in runs of whole lines."""
    start, end = block
    while start < end:
        cut = end if end - start <= MAX_CODE_CHARS else markdown.find("\n", start + MAX_CODE_CHARS // 2, end)
        cut = end if cut < 0 else cut
        if markdown[start:cut].strip():
            yield start, cut
        start = cut + 1


def _joined(units: list[TextUnit], shortest: int) -> list[TextUnit]:
    joined, headers = units[:1], {unit.header for unit in units}
    for unit in units[1:]:
        last = joined[-1]
        if last.end - last.start < shortest and last.header == unit.header and unit.start not in headers:
            joined[-1] = TextUnit(last.start, unit.end, last.is_code or unit.is_code, unit.header)
        else:
            joined.append(unit)
    return joined
