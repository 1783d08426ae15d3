"""A page's units and where each term occurs in them: built once, and used for every question about the page."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, pairwise

from scout_shared.document import Document, Heading
from scout_shared.text.markup import without_targets
from scout_shared.text.units import split_units
from scout_shared.text.words import is_unspaced, stem, terms, words

CACHED_PAGES = 12
MAX_TITLE_WORDS = 30


class PageIndex:
    def __init__(self, markdown: str, outline: tuple[Heading, ...]) -> None:
        self.markdown = markdown
        self.units = split_units(markdown)
        self.starts = [unit.start for unit in self.units]
        breaks = ("\n" in markdown[first.end : second.start] for first, second in pairwise(self.units))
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

    def text(self, number: int) -> str:
        """What a reader sees of a unit: the addresses of links are not words of the page."""
        unit = self.units[number]
        source = self.markdown[unit.start : unit.end]
        return source if unit.is_code else without_targets(source)

    def number_at(self, offset: int) -> int:
        """The first unit that starts at or after `offset`."""
        return bisect_left(self.starts, offset)

    def related_forms(self, term: str) -> list[str]:
        """The page's other terms that share a root with `term`: inflections and compounds, in any language."""
        if len(term) == 1 and is_unspaced(term):
            return [form for form in self.postings if term in form and form != term]
        shortest = 5 if term.isascii() else 4
        if len(term) < shortest or term.isdigit():
            return []
        root = term[: max(shortest, len(term) - 3)]
        return [
            form for form in self.postings if root in form and form != term and (term in form or form.startswith(root))
        ]

    def _sections(self, outline: tuple[Heading, ...]) -> Iterator[tuple[Heading, range]]:
        """Each heading with the units under it, those of its subsections included."""
        unclosed: list[Heading] = []
        for heading in (*outline, Heading(-1, "", len(self.markdown))):
            while unclosed and unclosed[-1].level >= heading.level:
                closed = unclosed.pop()
                yield closed, range(self.number_at(closed.offset), self.number_at(heading.offset))
            unclosed.append(heading)


def index_of(document: Document) -> PageIndex:
    return _cached(document.markdown, document.outline)


_cached = lru_cache(maxsize=CACHED_PAGES)(PageIndex)
