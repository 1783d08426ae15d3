"""How many of the documentation pages' code blocks come out line for line."""

import re
from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborHTMLParser

from benchmarks.reading.metrics import squeezed
from benchmarks.reading.pages import Page
from scout_shared.text.markup import visible

_QUOTED = re.compile(r"^ *(?:> ?)+", re.MULTILINE)


def kept_share(readings: Iterable[tuple[Page, str]]) -> float:
    kept = [is_kept(lines, markdown) for page, markdown in readings for lines in expected_blocks(page)]
    return round(sum(kept) / max(1, len(kept)), 4)


def expected_blocks(page: Page) -> Iterator[list[str]]:
    """The lines of each `<pre>` that has several and that the gold text holds.

    Hidden blocks and those with line numbers in their text are left out, since no reader should copy them.
    """
    if page.kind != "documentation" or page.gold is None:
        return
    gold = squeezed(page.gold)
    for pre in LexborHTMLParser(page.html).css("pre"):
        lines = _lines(visible(pre.text()))
        is_hidden = "hidden" in (pre.attributes.get("class") or "").split()
        is_numbered = all(line.lstrip().startswith(str(number)) for number, line in enumerate(lines[:2], 1))
        if len(lines) > 1 and not is_hidden and not is_numbered and squeezed(pre.text()) in gold:
            yield lines


def is_kept(lines: list[str], markdown: str) -> bool:
    """Whether they follow each other with their indentation, allowing for that of a list or quote around them."""
    for text in (markdown, _QUOTED.sub("", markdown)):
        written = _lines(text)
        for at, line in enumerate(written):
            margin = line.removesuffix(lines[0])
            if not margin.strip() and written[at : at + len(lines)] == [margin + own for own in lines]:
                return True
    return False


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.replace("\xa0", " ").splitlines() if line.strip()]
