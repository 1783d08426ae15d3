"""Who said what in a thread. To the model a name looks like any other short link."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from scout_shared.extraction.html.shape import Shape, running
from scout_shared.extraction.html.units import Unit

MAX_BYLINE_CHARS = 70
MIN_POST_CHARS = 40  # of kept text

_BYLINE = r"author|user-?name|poster|creator|byline|nickname|message-name|user-details|comhead"


def bylines(shape: Shape, kept: Sequence[bool]) -> Iterator[int]:
    """The units that name the authors of kept posts, where a page has several."""
    alike = defaultdict(list)
    for at, path in enumerate(shape.paths):
        alike[path].append(at)
    kept_before = running([chars * keep for chars, keep in zip(shape.chars, kept, strict=True)])
    for places in alike.values():
        if len(places) > 1 and _is_byline(shape.units[places[0]]):
            posts = dict(_posts(shape, places))
            signed = [
                at for at, (start, end) in posts.items() if kept_before[end] - kept_before[start] >= MIN_POST_CHARS
            ]
            if len(signed) > 1:
                yield from (at for at in signed if shape.chars[at] <= MAX_BYLINE_CHARS)
                return


def _is_byline(unit: Unit) -> bool:
    if len(unit.text) > MAX_BYLINE_CHARS or not unit.link_chars + len(unit.first.inline_class):
        return False
    names = f"{unit.first.inline_class} {unit.box.attributes.get('class')} {unit.box.parent.attributes.get('class')}"
    return re.search(_BYLINE, names.lower()) is not None


def _posts(shape: Shape, places: list[int]) -> Iterator[tuple[int, tuple[int, int]]]:
    """Each byline, with the span of the largest box that holds it and no earlier one, up to the next."""
    for before, at, after in zip([-1, *places], places, [*places[1:], len(shape.units)], strict=False):
        box = shape.homes[at]
        while box and shape.box_spans[box][1] <= after and shape.box_spans[shape.box_parents[box]][0] > before:
            parent = shape.box_parents[box]
            if shape.box_spans[parent][1] > after and shape.box_units[box] > 1:
                break
            box = parent
        start, end = shape.box_spans[box]
        yield at, (start, min(end, after))
