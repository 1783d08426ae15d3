"""From the model's chances to the blocks that are kept, with the repairs that keep a text whole."""

from collections.abc import Sequence

from scout_shared.extraction.html.layout import Block, Layout
from scout_shared.extraction.html.shape import Shape

MAX_THRESHOLD = 0.5
REPEAT_CHARS = 60  # a longer unit is kept only once
SMALL_PAGE_CHARS = 3_000  # too little for the model to go by, and cheap to keep
GAP_CHANCE = 0.2  # is enough between two kept neighbours

_CHROME = frozenset({"nav", "footer", "aside", "form", "dialog"})


def kept_units(shape: Shape, chances: Sequence[float], title: int | None) -> list[bool]:
    threshold = _threshold(shape, chances)
    kept = [chance >= threshold for chance in chances]
    if shape.chars_before[-1] <= SMALL_PAGE_CHARS:
        _keep_all_but_chrome(shape, kept)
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


def _keep_all_but_chrome(shape: Shape, kept: list[bool]) -> None:
    """Within the smallest box that holds all that is kept."""
    first, last = kept.index(True), len(kept) - 1 - kept[::-1].index(True)
    around = shape.shared_boxes(first)[last] if last > first else shape.levels[0][first]
    while shape.box_spans[around][1] - shape.box_spans[around][0] < 2 and around:
        around = shape.box_parents[around]
    in_chrome = [False]
    for at in range(1, len(shape.boxes)):
        in_chrome.append(at > around and (shape.boxes[at].tag in _CHROME or in_chrome[shape.box_parents[at]]))
    for at in range(*shape.box_spans[around]):
        unit = shape.units[at]
        kept[at] = kept[at] or not (
            in_chrome[shape.homes[at]] or 2 * unit.link_chars > len(unit.text) and not first < at < last
        )


def _fill_gaps(shape: Shape, chances: Sequence[float], kept: list[bool]) -> None:
    """Code and data beside kept text belong to it, and so does a doubtful unit between two kept ones."""
    for at, unit in enumerate(shape.units):
        if kept[at]:
            continue
        before, after = at > 0 and kept[at - 1], at + 1 < len(kept) and kept[at + 1]
        is_code = unit.first.language is not None
        if (is_code and (before or after)) or (before and after and (unit.first.table or chances[at] >= GAP_CHANCE)):
            kept[at] = True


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
