"""Indexes the terms of a page's units. The index is cached, since a page is often asked several questions."""

import threading
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from operator import itemgetter

from cachetools import LRUCache, cached

from scout_shared.document import Document, Heading
from scout_shared.text.cutting import TextUnit, is_label, split_passages, split_units
from scout_shared.text.markup import without_targets
from scout_shared.text.structure import LIST_ITEM, Structure
from scout_shared.text.words import stems, terms

# A page of more parts than this has its short ones joined, which bounds the time and memory of ranking it.
MAX_UNITS = 40_000
CACHED_PAGES = 32
CACHED_CHARS = 4_000_000
MAX_TITLE_WORDS = 30
MAX_LEAD_IN_WORDS = 20  # a longer sentence that ends in a colon brings only code
MAX_WHOLE_LIST_CHARS = 300
MAX_STEPS = 8  # the most labels, or sentences of a callout, that are passed to reach the text that a unit needs


class PageIndex:
    def __init__(self, markdown: str, outline: tuple[Heading, ...]) -> None:
        self.markdown = markdown
        self.structure = Structure(markdown, outline)
        outline = self.structure.outline
        units = [unit for block in self.structure.blocks for unit in split_units(markdown, block)]
        self.units = units if len(units) <= MAX_UNITS else _joined(units, 2 * len(markdown) // MAX_UNITS)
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
        # For each word of a heading or a defined term, the units under it.
        self.sections: dict[str, list[range]] = defaultdict(list)
        for label, covered in self._scopes():
            for term in set(terms(label)):
                self.sections[term].append(covered)
        # For each term in a table's header, the table's rows.
        self.columns: dict[str, list[range]] = defaultdict(list)
        for offset, rows in Counter(unit.header for unit in self.units if unit.header is not None).items():
            header = self.number_at(offset)
            for term in set(self.stems[header]):
                self.columns[term].append(range(header + 1, header + 1 + rows))

    @cached_property
    def passages(self) -> list[range]:
        """The units of each passage."""
        found = (range(self.number_at(start), self.number_at(end)) for start, end in split_passages(self.structure))
        return [numbers for numbers in found if numbers]

    def text(self, number: int) -> str:
        """A unit's text without the URLs of its links."""
        unit = self.units[number]
        source = self.markdown[unit.start : unit.end]
        return source if unit.kind == "code" else without_targets(source)

    def number_at(self, offset: int) -> int:
        """The first unit that starts at or after `offset`."""
        return bisect_left(self.starts, offset)

    def with_companions(self, number: int) -> list[int]:
        """A unit and those that are quoted with it: a row's header, a label's text, a lead-in and what it opens."""
        unit, last = self.units[number], len(self.units) - 1
        if unit.header is not None:
            return [self.number_at(unit.header), number]
        if unit.kind == "code" and number and self._leads_in(number - 1):
            return [number - 1, number]
        end = number
        while end < min(last, number + MAX_STEPS) and is_label(self.units[end]):
            end += 1
        if end < last and self._leads_in(end):
            following = range(end + 1, min(last, end + MAX_STEPS) + 1)
            body = next((each for each in following if self.units[each].kind != "callout"), end + 1)
            if self.units[body].kind == "code":
                end = body
            elif len(self.stems[end]) <= MAX_LEAD_IN_WORDS and not is_label(self.units[end + 1]):
                end = self._introduced(end + 1)[-1]
        if end < last and self.units[end + 1].header == self.starts[end]:
            end += 1
        return list(range(number, end + 1))

    def names_contents(self, number: int) -> bool:
        """Whether a unit is the label of a table of contents, which has no units."""
        unit, following = self.units[number], self.starts[number + 1 : number + 2]
        return bool(following and is_label(unit) and self.markdown[unit.end : following[0]].strip())

    def _leads_in(self, number: int) -> bool:
        return self.markdown[self.units[number].end - 1] == ":"

    def _introduced(self, first: int) -> range:
        """All of a short list, since a part would be mistaken for the whole. Otherwise only the first unit."""
        end = bisect_right(self.paragraphs, self.paragraphs[first])
        is_short = self.units[end - 1].end - self.starts[first] <= MAX_WHOLE_LIST_CHARS
        return range(first, end if is_short and LIST_ITEM.match(self.markdown, self.starts[first]) else first + 1)

    def _is_break(self, first: TextUnit, second: TextUnit) -> bool:
        """Whether a new paragraph starts between two units. A list counts as one paragraph."""
        gap = self.markdown[first.end : second.start]
        return "\n" in gap and not ("\n\n" not in gap and LIST_ITEM.match(self.markdown, second.start))

    def _scopes(self) -> Iterator[tuple[str, range]]:
        """Each heading and defined term with the units under it, those of subsections included."""
        blocks = self.structure.blocks
        for depth in range(max((len(block.context) for block in blocks), default=0)):
            labelled = ((block.context[depth : depth + 1], block) for block in blocks)
            for label, group in groupby(labelled, itemgetter(0)):
                if label:
                    run = [block for _, block in group]
                    yield label[0], range(self.number_at(run[0].start), self.number_at(run[-1].end))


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


def _joined(units: list[TextUnit], shortest: int) -> list[TextUnit]:
    joined, headers = units[:1], {unit.header for unit in units}
    for unit in units[1:]:
        last = joined[-1]
        if last.end - last.start < shortest and last.header == unit.header and unit.start not in headers:
            joined[-1] = TextUnit(last.start, unit.end, unit.kind if is_label(last) else last.kind, unit.header)
        else:
            joined.append(unit)
    return joined
