"""What a PDF library gives to layout analysis: pages of text lines, with their positions and fonts."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from scout_shared.document import Link

# Joins the pieces of a line that wide gaps set apart.
CELL_BREAK = "\t"


@dataclass(frozen=True, slots=True)
class Line:
    """Lengths are in points, with the text upright and `baseline` growing upwards."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool = False
    monospaced: bool = False

    def overlaps(self, other: "Line") -> bool:
        return self.left < other.right and other.left < self.right


@dataclass(frozen=True, slots=True)
class PageText:
    lines: list[Line] = field(default_factory=list)  # in the order of drawing
    sideways: list[Line] = field(default_factory=list)  # rotated text, such as stamps and axis labels
    links: list[Link] = field(default_factory=list)
    label: str = ""  # the number that the file says is printed on it, such as "xii" or "A-1"
    hidden_chars: int = 0
    cut_short: bool = False
    unreadable: bool = False  # a picture of text, or a page that would not load


@dataclass(frozen=True, slots=True)
class Bookmark:
    level: int
    text: str
    page: int  # counted from 0


@dataclass(frozen=True, slots=True)
class OpenedPdf:
    """An opened file. Each page is read when it is asked for."""

    page_count: int
    pages: Iterable[PageText]
    title: str = ""
    author: str = ""
    created: str = ""
    bookmarks: list[Bookmark] = field(default_factory=list)


def body_size(lines: Iterable[Line]) -> float:
    """The size in which most of the text is set."""
    characters: Counter[float] = Counter()
    for line in lines:
        characters[round(line.size, 1)] += len(line.text)
    return max(characters, key=characters.__getitem__, default=10.0)
