"""A document without the addresses of its links and images, or without its images."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from scout_shared.document import Document
from scout_shared.extraction.finish import finish
from scout_shared.extraction.formats.registry import FILE_METHODS
from scout_shared.text.markup import LINK_TARGET, Span, code_blocks

_TOKEN = re.compile(
    r"(?m)\\.|(?<!`)(?P<ticks>`{1,3}+)(?!`).{1,1000}?(?<!`)(?P=ticks)(?!`)"  # escapes and code hold no link
    r"|(?P<definition>^\[[^\[\]\n^]{1,300}+\]: +<?https?://.*)"
    rf"|(?P<target>{LINK_TARGET.pattern})|!?\[|\]|\n\n"
)
_ABSOLUTE = ("](http://", "](https://", "](mailto:")


def without_link_urls(document: Document) -> Document:
    """`[text](url)` becomes `text`, and `![alt](url)` becomes `![alt]`. Code and `links` are unchanged."""
    text = document.markdown
    # A plain text file may be source code, where `handlers[0](event)` is no link.
    cuts = sorted(_link_syntax(text, absolute_only=document.method in FILE_METHODS))
    if not cuts:
        return document
    starts, ends = zip(*cuts, strict=True)
    removed = [0, *accumulate(end - start for start, end in cuts)]

    def moved(offset: int) -> int:
        passed = bisect_right(ends, offset)
        return min((offset, *starts[passed : passed + 1])) - removed[passed]

    return finish(
        replace(
            document,
            markdown="".join(text[start:end] for start, end in zip((0, *ends), (*starts, len(text)), strict=True)),
            outline=tuple(replace(heading, offset=moved(heading.offset)) for heading in document.outline),
            page_offsets=tuple(map(moved, document.page_offsets)),
            # It names an offset, so `finish` writes it again.
            warnings=tuple(notice for notice in document.warnings if notice.code != "agent_instructions"),
        )
    )


def without_images(markdown: str) -> str:
    """Code is unchanged."""
    kept, position = [], 0
    for start, end in sorted((first.start(), last.end()) for first, last in _links(markdown) if first[0] == "!["):
        kept.append(markdown[position:start])
        position = max(position, end)
    return "".join(kept) + markdown[position:]


def _link_syntax(markdown: str, *, absolute_only: bool) -> Iterator[Span]:
    for opening, target in _links(markdown):
        if target["definition"]:
            yield target.span()
        elif not absolute_only or target[0].startswith(_ABSOLUTE):
            yield from [(target.start() + 1, target.end())] if opening[0] == "![" else [opening.span(), target.span()]


def _links(markdown: str) -> Iterator[tuple[re.Match[str], re.Match[str]]]:
    """The opening bracket and the target of each link or image. A reference's definition is both."""
    position = 0
    for start, end in [*code_blocks(markdown), (len(markdown), len(markdown))]:
        opened: list[re.Match[str]] = []
        for token in _TOKEN.finditer(markdown, position, start):
            if token["definition"]:
                yield token, token
            elif token[0] in ("[", "!["):
                opened.append(token)
            elif token[0] == "\n\n":
                opened.clear()
            elif token[0][0] == "]" and opened:
                opening = opened.pop()
                if token["target"]:
                    yield opening, token
        position = end
