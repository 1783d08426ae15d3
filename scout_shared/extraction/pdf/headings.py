"""Which paragraphs are headings: those that the file's bookmarks name, or else those that are set larger or bolder."""

import re
from collections import Counter

from scout_shared.extraction.pdf.blocks import BULLET, CONTENTS_ENTRY, Block, Style
from scout_shared.extraction.pdf.lines import CELL_BREAK, Bookmark

MAX_HEADING_CHARS = 200

_LARGER = 1.12
_NUMBERING = re.compile(r"(?:(?:chapter|appendix|part) \w{1,4}\b|\d{1,2}(?:\.\d{1,2})*\b|[ivxa-h]{1,4}[.)])\W*", re.I)
_SECTION_NUMBER = re.compile(r"\d{1,2}((?:\.\d{1,2})*)\.?\s")


class Headings:
    """Level 1 is kept for the title, the largest text of the first page."""

    def __init__(self, pages: list[list[Block]], bookmarks: list[Bookmark], style: Style) -> None:
        self._style = style
        self._unplaced: dict[int, dict[str, list[Bookmark]]] = {}
        for bookmark in bookmarks:
            self._unplaced.setdefault(bookmark.page, {}).setdefault(_key(bookmark.text), []).append(bookmark)
        # Some files bookmark nothing but "Page 1", "Page 2"; their type is then the better guide.
        named = sum(self._bookmark(block, page) is not None for page, blocks in enumerate(pages) for block in blocks)
        self._by_type = named < max(2, sum(bookmark.page < len(pages) for bookmark in bookmarks) / 4)
        opening = [block for block in pages[0] if self._is_large(block)] if pages else []
        self.title = max(opening, key=lambda block: block.lines[0].size, default=None)
        sizes = Counter(round(block.lines[0].size) for blocks in pages for block in blocks if self._is_large(block))
        if self.title and sum(round(block.lines[0].size) == round(self.title.lines[0].size) for block in opening) > 2:
            self.title = None
        if self.title:
            sizes[round(self.title.lines[0].size)] -= 1
        # A size that is hardly used, as in the title of a chart, makes no level of its own.
        self._sizes = [size for size, count in sizes.items() if count > 0 and (count > 2 or sizes.total() < 8)]

    def level(self, block: Block, page: int) -> int | None:
        if bookmark := self._bookmark(block, page):
            del self._unplaced[page][_key(bookmark.text)][0]
            return 1 if block is self.title else min(6, bookmark.level + 1)
        if block is self.title:
            return 1
        if not self._by_type or not (self._is_large(block) or self._is_bold(block)):
            return None
        if number := _SECTION_NUMBER.match(block.lines[0].text):
            return min(6, 2 + number[1].count("."))
        return min(4, 2 + sum(size > round(block.lines[0].size) for size in self._sizes))

    def unplaced(self, page: int) -> list[Bookmark]:
        """The page's bookmarks that named no paragraph."""
        return [bookmark for alike in self._unplaced.get(page, {}).values() for bookmark in alike]

    def _bookmark(self, block: Block, page: int) -> Bookmark | None:
        if page not in self._unplaced or block.kind != "prose" or len(block.lines) > 4:
            return None
        alike = self._unplaced[page].get(_key(" ".join(line.text for line in block.lines)))
        return alike[0] if alike else None

    def _is_large(self, block: Block) -> bool:
        return block.lines[0].size >= _LARGER * self._style.size and _could_be_heading(block)

    def _is_bold(self, block: Block) -> bool:
        first = block.lines[0]
        plain_words = len(block.lines) == 1 and CELL_BREAK not in first.text[8:] and not first.text.endswith(":")
        return first.bold and first.size > 0.95 * self._style.size and plain_words and _could_be_heading(block)


def _could_be_heading(block: Block) -> bool:
    if block.kind != "prose" or len(block.lines) > 4:
        return False
    text = " ".join(line.text for line in block.lines)
    worded = len(text) <= MAX_HEADING_CHARS and 2 * sum(map(str.isalpha, text)) > max(len(text), 3)
    return worded and not (text.endswith((".", ",", ";")) or BULLET.match(text) or CONTENTS_ENTRY.search(text))


def _key(text: str) -> str:
    numbering = _NUMBERING.match(text)
    return "".join(filter(str.isalnum, (text[numbering.end() if numbering else 0 :] or text).lower()))
