"""A page's units and where each term occurs in them: built once, and used for every question about the page."""

import re
import threading
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise

from scout_shared.document import Document, Heading
from scout_shared.text.markup import headings, without_targets
from scout_shared.text.units import Unit, split_units
from scout_shared.text.words import stem, terms, words

CACHED_PAGES = 32
CACHED_CHARS = 4_000_000
MAX_TITLE_WORDS = 30
MAX_LEAD_IN_WORDS = 20  # a longer sentence says something even without what its colon introduces
MAX_WHOLE_LIST_CHARS = 300

_LIST_ITEM = re.compile(r"[-*+] |\d{1,3}[.)] ")


class PageIndex:
    def __init__(self, markdown: str, outline: tuple[Heading, ...]) -> None:
        outline = outline or headings(markdown)  # plain text has no outline, yet often has headings
        self.markdown = markdown
        self.units = split_units(markdown)
        self.starts = [unit.start for unit in self.units]
        breaks = (self._is_break(first, second) for first, second in pairwise(self.units))
        self.paragraphs = list(accumulate(breaks, initial=0))
        self.stems = [tuple(map(stem, words(self.text(number)))) for number in range(len(self.units))]
        # A unit's number is listed once for each time that it holds the term.
        self.postings: dict[str, list[int]] = defaultdict(list)
        for number, stems in enumerate(self.stems):
            for term in stems:
                self.postings[term].append(number)
        # What the whole page is about, going by its first line and first heading.
        self.subject = {*self.stems[0]} if self.stems and len(self.stems[0]) <= MAX_TITLE_WORDS else set()
        self.subject.update(terms(outline[0].text) if outline and outline[0].level == 1 else ())
        self.sections: dict[str, list[range]] = defaultdict(list)
        for heading, covered in self._sections(outline):
            for term in set(terms(heading.text)):
                self.sections[term].append(covered)
        self.columns: dict[str, list[range]] = defaultdict(list)
        for header, rows in self._tables():
            for term in set(self.stems[header]):
                self.columns[term].append(rows)

    def text(self, number: int) -> str:
        """What a reader sees of a unit: the addresses of links are not words of the page."""
        unit = self.units[number]
        source = self.markdown[unit.start : unit.end]
        return source if unit.is_code else without_targets(source)

    def number_at(self, offset: int) -> int:
        """The first unit that starts at or after `offset`."""
        return bisect_left(self.starts, offset)

    def with_companions(self, number: int) -> list[int]:
        """A unit and what it makes no sense without: a row's header, or what follows a colon."""
        unit = self.units[number]
        if unit.header is not None:
            return [self.number_at(unit.header), number]
        leads_on = self.markdown[unit.end - 1] == ":" and len(self.stems[number]) <= MAX_LEAD_IN_WORDS
        return [number, *self._introduced(number + 1)] if leads_on and number + 1 < len(self.units) else [number]

    def _introduced(self, first: int) -> range:
        """A short list whole, since part of it would pass for all of it. Otherwise only the first unit."""
        end = bisect_right(self.paragraphs, self.paragraphs[first])
        is_short = self.units[end - 1].end - self.starts[first] <= MAX_WHOLE_LIST_CHARS
        return range(first, end if is_short and _LIST_ITEM.match(self.markdown, self.starts[first]) else first + 1)

    def _is_break(self, first: Unit, second: Unit) -> bool:
        """A list is one paragraph."""
        gap = self.markdown[first.end : second.start]
        return "\n" in gap and not ("\n\n" not in gap and _LIST_ITEM.match(self.markdown, second.start))

    def _tables(self) -> Iterator[tuple[int, range]]:
        """The number of each table's header, and those of its rows."""
        for offset, rows in Counter(unit.header for unit in self.units).items():
            if offset is not None:
                header = self.number_at(offset)
                yield header, range(header + 1, header + 1 + rows)

    def _sections(self, outline: tuple[Heading, ...]) -> Iterator[tuple[Heading, range]]:
        """Each heading with the units under it, those of its subsections included."""
        unclosed: list[Heading] = []
        for heading in (*outline, Heading(-1, "", len(self.markdown))):
            while unclosed and unclosed[-1].level >= heading.level:
                closed = unclosed.pop()
                yield closed, range(self.number_at(closed.offset), self.number_at(heading.offset))
            unclosed.append(heading)


_recent: dict[tuple[str, tuple[Heading, ...]], PageIndex] = {}  # the least recently used first
_recent_lock = threading.Lock()


def index_of(document: Document) -> PageIndex:
    key = document.markdown, document.outline
    index = _recent.get(key) or PageIndex(*key)
    with _recent_lock:
        _recent.pop(key, None)
        _recent[key] = index
        while len(_recent) > CACHED_PAGES or sum(len(markdown) for markdown, _ in _recent) > CACHED_CHARS:
            del _recent[next(iter(_recent))]
    return index
