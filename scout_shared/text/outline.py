"""The headings of a Markdown text."""

import re
from collections.abc import Iterator

from scout_shared.document import Heading
from scout_shared.text.markup import code_blocks, plain

MAX_HEADING_CHARS = 300
_MAX_SOURCE_CHARS = 2000

# Both patterns open with a literal line break, which the regex engine finds far faster than `^`.
_ATX = re.compile(r"\n {0,3}(#{1,6})[ \t]++(.*)")
_UNDERLINE = re.compile(r"\n {0,3}(={2,}+|-{2,}+)[ \t\r]*+(?=\n|\Z)")
_NO_TITLE = re.compile(r"\s*$|\s{4}|\s*(?:[#>|]|[-*+]\s|```|~~~|[-=*_]{3})")
_FRONT_MATTER = re.compile(r"---\r?\n\w[\w-]*+:.{0,5000}?\n---", re.DOTALL)


def headings(markdown: str) -> tuple[Heading, ...]:
    """ATX (`## Title`) and setext (underlined) headings outside code, each with the offset of its line."""
    front_matter = _FRONT_MATTER.match(markdown)
    skipped = ([front_matter.span()] if front_matter else []) + code_blocks(markdown)
    found, position = [], 0
    for start, end in [*skipped, (len(markdown), len(markdown))]:
        prose = "\n" + markdown[position:start]
        for offset, level, source in sorted([*_atx(prose), *_setext(prose)]):
            if text := plain(source[:_MAX_SOURCE_CHARS])[:MAX_HEADING_CHARS]:
                found.append(Heading(level, text, position + offset))
        position = end
    return tuple(found)


def _atx(prose: str) -> Iterator[tuple[int, int, str]]:
    for line in _ATX.finditer(prose):
        text = line[2].rstrip()
        unclosed = text.rstrip("#")
        yield line.start(), len(line[1]), unclosed if unclosed[-1:] in " \t" else text


def _setext(prose: str) -> Iterator[tuple[int, int, str]]:
    for underline in _UNDERLINE.finditer(prose):
        start = max(0, prose.rfind("\n", 0, underline.start()))
        text = prose[start + 1 : underline.start()]
        if len(text) <= MAX_HEADING_CHARS and not _NO_TITLE.match(text):
            yield start, 1 if underline[1][0] == "=" else 2, text
