"""From the model's chances to the blocks that are kept, with the repairs that keep a text whole."""

from collections.abc import Sequence

from scout_shared.extraction.html.layout import Block, Layout
from scout_shared.extraction.html.shape import Shape

MAX_THRESHOLD = 0.5
REPEAT_CHARS = 60  # a longer unit is kept only once
SMALL_PAGE_CHARS = 2_000  # too little for the model to go by, and cheap to keep
CODE_REACH = 5  # units: file names and buttons often stand between code and its prose
GAP_CHANCE = 0.3  # is enough between two kept neighbours

_CHROME = frozenset({"nav", "footer", "aside", "form", "dialog"})


def kept_units(shape: Shape, chances: Sequence[float], title: int | None) -> list[bool]:
    threshold = _threshold(shape, chances)
    kept = [chance >= threshold for chance in chances]
    if shape.chars_before[-1] <= SMALL_PAGE_CHARS:
        _keep_plain_siblings(shape, kept)
    _fill_gaps(shape, chances, kept)
    _drop_repeats(shape, kept)
    _mend_headings(shape, kept)
    if title is not None and not any(
        kept[at] and unit.text == shape.units[title].text for at, unit in enumerate(shape.units)
    ):
        kept[title] = True
    return kept


def kept_blocks(layout: Layout, shape: Shape, kept: Sequence[bool]) -> list[Block]:
    """The kept units' blocks, and the pictures that stand among them."""
    blocks: list[Block] = []
    for at, unit in enumerate(shape.units):
        if kept[at]:
            if at and kept[at - 1]:
                blocks += (block for block in layout.blocks[shape.units[at - 1].end : unit.start] if not block.text)
            blocks += layout.blocks[unit.start : unit.end]
    return blocks


def _threshold(shape: Shape, chances: Sequence[float]) -> float:
    """The cut at which the expected F1 of the kept text peaks."""
    ranked = sorted(zip(chances, shape.chars, strict=True), reverse=True)
    all_good = sum([chance * chars for chance, chars in ranked])
    best, threshold, good, length = 0.0, MAX_THRESHOLD, 0.0, 0
    for chance, chars in ranked:
        good, length = good + chance * chars, length + chars
        if (expected := good / (length + all_good)) >= best:
            best, threshold = expected, chance
    return min(threshold, MAX_THRESHOLD)


def _keep_plain_siblings(shape: Shape, kept: list[bool]) -> None:
    """All that stands with the kept text in unnamed boxes, since boilerplate has a name, a landmark tag or links."""
    first, last = kept.index(True), len(kept) - 1 - kept[::-1].index(True)
    around = shape.shared_boxes(first)[last] if last > first else shape.levels[0][first]
    apart = [False] * (around + 1)
    for box, parent in zip(shape.boxes[around + 1 :], shape.box_parents[around + 1 :], strict=True):
        apart.append(apart[parent] or box.tag in _CHROME or (box.tag != "pre" and "class" in box.attributes))
    for at in range(*shape.box_spans[around]):
        unit = shape.units[at]
        is_text = first < at < last or 2 * unit.link_chars <= len(unit.text)
        kept[at] = kept[at] or (is_text and not apart[shape.homes[at]])


def _fill_gaps(shape: Shape, chances: Sequence[float], kept: list[bool]) -> None:
    """Code near kept text belongs to it, and so does a table or a doubtful unit between two kept ones."""
    for at, unit in enumerate(shape.units):
        if kept[at]:
            continue
        if unit.first.language is not None:
            kept[at] = any(kept[max(0, at - CODE_REACH) : at + CODE_REACH + 1])
        elif 0 < at < len(kept) - 1 and kept[at - 1] and kept[at + 1]:
            kept[at] = unit.first.table is not None or chances[at] >= GAP_CHANCE


def _drop_repeats(shape: Shape, kept: list[bool]) -> None:
    seen: set[str] = set()
    for at, unit in enumerate(shape.units):
        if kept[at] and len(unit.text) > REPEAT_CHARS and unit.first.language is None:
            kept[at] = unit.text not in seen
            seen.add(unit.text)


def _mend_headings(shape: Shape, kept: list[bool]) -> None:
    """A heading goes with the text under it: kept if that text starts kept, and dropped if none of it is."""
    next_kept_level = 0  # that of the next kept unit: 7 for text, 0 for none
    for at in reversed(range(len(kept))):
        level = shape.units[at].box.heading
        if level and next_kept_level > level and kept[at + 1]:
            kept[at] = True
        elif level and next_kept_level < level and shape.chars[at] <= REPEAT_CHARS:
            kept[at] = False
        if kept[at]:
            next_kept_level = level or 7
