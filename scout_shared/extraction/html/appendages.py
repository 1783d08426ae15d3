"""Parts of a page that say they are not its text. The model can be talked into them by enough good prose."""

import re
from collections.abc import Sequence
from itertools import compress

from scout_shared.extraction.html.layout import Box
from scout_shared.extraction.html.shape import Shape, running

MIN_TEXT_CHARS = 600  # with less elsewhere, such a part may be the content after all
MIN_ARTICLE_CHARS = 2_000  # under a shorter one, the comments may be what the page is for


def without_appendages(shape: Shape, kept: list[bool], title: int | None, *, is_article: bool) -> list[bool]:
    """`kept` less footers, modal windows and an article's comments, where enough is left."""
    kept_before = running(kept)
    boxes = [
        (box, start, end)
        for box, (start, end) in zip(shape.boxes, shape.box_spans, strict=True)
        if kept_before[end] > kept_before[start] and not (title is not None and start <= title < end)
    ]
    kept = _without(shape, kept, [(start, end) for box, start, end in boxes if _is_chrome(box)], MIN_TEXT_CHARS)
    comments = [
        (start, end) for box, start, end in boxes if is_article and _is_named(box, "comment", "s|list|listing|")
    ]
    return _without(shape, kept, comments, MIN_ARTICLE_CHARS)


def _without(shape: Shape, kept: list[bool], spans: Sequence[tuple[int, int]], least: int) -> list[bool]:
    rest, done = kept.copy(), 0
    for start, end in spans:
        if end > done:  # or it lies inside the last
            rest[start:end], done = [False] * (end - start), end
    return rest if sum(compress(shape.chars, rest)) >= least else kept


def _is_chrome(box: Box) -> bool:
    return not box.nest if box.tag == "footer" else _is_named(box, "modal")


def _is_named(box: Box, word: str, endings: str = "") -> bool:
    names = f"{box.attributes.get('class')} {box.attributes.get('id')}".lower()
    return word in names and re.search(rf"(?<![a-z]){word}(?:{endings})(?![a-z])", names) is not None
