"""From the model's chances to the blocks that are kept, with the repairs that keep a text whole."""

import re
from collections.abc import Sequence
from itertools import compress, pairwise, takewhile

from scout_shared.extraction.html.appendages import without_appendages
from scout_shared.extraction.html.features import Hints, title_unit
from scout_shared.extraction.html.layout import IMAGE, Block, Box, Layout
from scout_shared.extraction.html.posts import bylines
from scout_shared.extraction.html.shape import Shape
from scout_shared.extraction.html.units import Unit

MAX_THRESHOLD = 0.5
REPEAT_CHARS = 40  # a longer unit is kept only once
MAX_ORPHAN_CHARS = 60  # a longer heading says something by itself
SMALL_PAGE_CHARS, HUGE_PAGE_CHARS = 1_400, 200_000  # the model has seen few pages outside these sizes
CODE_REACH = 5  # units: file names and buttons often stand between code and its prose
CALLOUT_REACH = 6  # units
GAP_CHANCE = 0.45  # is enough between two kept neighbours
HEADING_CHANCE = 0.2  # is enough for a linked heading over kept text
MAX_REPEATED_SHARE = 0.8

_TEXT = 7  # ranks below every heading
_CONTENTS = frozenset({"contents", "table of contents", "on this page", "in this article"})
_BOILERPLATE = (
    r"^(?:nav|form)|shar(?:e|ing)|social|related|promo|\bads?\b|advert|newsletter"
    r"|subscri|comment|meta|tags|crumb|author|widget"
)
_CALLOUT = r"admonition|callout|notecard|markdown-alert|tabpanel|\b(?:note|warning|caution|tip)\b"
_CHROME = frozenset({"nav", "footer", "aside", "form", "dialog"})


def kept_units(shape: Shape, chances: Sequence[float], hints: Hints) -> list[bool]:
    threshold = _threshold(shape, chances)
    kept = [chance >= threshold for chance in chances]
    if not SMALL_PAGE_CHARS < shape.chars_before[-1] < HUGE_PAGE_CHARS:
        _keep_siblings(shape, kept)
    _keep_callouts(shape, kept)
    _fill_gaps(shape, chances, kept)
    title = title_unit(shape, hints.title)
    kept = without_appendages(shape, kept, title, is_article=hints.kind == "article")
    _drop_repeats(shape, kept)
    _mend_headings(shape, chances, kept)
    for at in list(bylines(shape, kept)):
        kept[at] = True
    if title is not None and not any(
        kept[at] and unit.text == shape.units[title].text for at, unit in enumerate(shape.units)
    ):
        kept[title] = True
    return kept


def kept_blocks(layout: Layout, shape: Shape, kept: Sequence[bool]) -> list[Block]:
    """The kept units' blocks, and the pictures that stand among them, with or without their captions."""
    blocks: list[Block] = []
    last = None
    for at in compress(range(len(kept)), kept):
        unit = shape.units[at]
        if last is not None and at - last <= 2:
            between = layout.blocks[shape.units[last].end : unit.start]
            if at - last == 1 or shape.units[at - 1].box.tag == "figcaption":
                blocks += (block for block in between if not block.text)
        blocks += layout.blocks[unit.start : unit.end]
        last = at
    return blocks if last is None else blocks + _closing_pictures(layout, shape.units[last])


def _closing_pictures(layout: Layout, last: Unit) -> list[Block]:
    """Those that end the box in which the text ends."""
    around = last.box.parent
    following = takewhile(lambda block: not block.text, layout.blocks[last.end : around.end])
    return [block for block in following if around in (block.box, block.box.parent) and block.runs[0][1] & IMAGE]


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


def _keep_siblings(shape: Shape, kept: list[bool]) -> None:
    """What stands with the kept text stays if two of three hold: it lies within it, has no class, is not links."""
    first, last = kept.index(True), len(kept) - 1 - kept[::-1].index(True)
    around = shape.shared_boxes(first)[last] if last > first else shape.levels[0][first]
    named, boilerplate = [False] * (around + 1), [False] * (around + 1)
    for box, parent in zip(shape.boxes[around + 1 :], shape.box_parents[around + 1 :], strict=True):
        names = _names(box)
        named.append(named[parent] or box.tag in _CHROME or (box.tag != "pre" and "class" in box.attributes))
        boilerplate.append(boilerplate[parent] or re.search(_BOILERPLATE, names) is not None)
    for at in range(*shape.box_spans[around]):
        unit, home = shape.units[at], shape.homes[at]
        is_links, is_within = 2 * unit.link_chars > len(unit.text), first < at < last
        kept[at] = kept[at] or (not boilerplate[home] and is_within + (not named[home]) + (not is_links) >= 2)


def _names(box: Box) -> str:
    return f"{box.tag} {box.attributes.get('class')} {box.attributes.get('role')}".lower()


def _keep_callouts(shape: Shape, kept: list[bool]) -> None:
    """A warning or a tab in the midst of the text looks like a widget to the model, and is the worst thing to lose."""
    for before, after in pairwise(list(compress(range(len(kept)), kept))):
        if after - before <= CALLOUT_REACH:
            for at in range(before + 1, after):
                box = shape.units[at].box
                is_callout = re.search(_CALLOUT, f"{_names(box)} {_names(box.parent)} {_names(box.parent.parent)}")
                kept[at] = is_callout is not None and 2 * shape.units[at].link_chars < shape.chars[at]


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
    """Pages repeat their parts for each size of screen. Steps, code, and a text that is mostly refrain are meant."""
    seen: set[str] = set()
    repeats, last = [], ""
    for at, unit in enumerate(shape.units):
        if kept[at] and unit.first.language is None and not any(box.parent.tag == "ol" for box in unit.box.nest):
            if unit.text == last or (len(unit.text) > REPEAT_CHARS and unit.text in seen):
                repeats.append(at)
            seen.add(unit.text)
        last = unit.text if kept[at] else last
    if sum([shape.chars[at] for at in repeats]) <= MAX_REPEATED_SHARE * sum(compress(shape.chars, kept)):
        for at in repeats:
            kept[at] = False


def _mend_headings(shape: Shape, chances: Sequence[float], kept: list[bool]) -> None:
    """A heading goes with the text under it: kept if that text starts kept, and dropped if none of it is."""
    next_level = 0  # that of the next kept unit: `_TEXT` for text, 0 for none
    for at in reversed(range(len(kept))):
        unit = shape.units[at]
        if level := unit.box.heading:
            followed = at + 1 < len(kept) and kept[at + 1]
            if unit.text.lower() in _CONTENTS and not (followed and shape.units[at + 1].link_chars):
                kept[at] = False  # of a list that a script fills in
            elif next_level > level:
                kept[at] = kept[at] or (followed and (chances[at] >= HEADING_CHANCE or not unit.link_chars))
            elif not followed and not unit.link_chars and len(unit.text) <= MAX_ORPHAN_CHARS:
                kept[at] = False
        if kept[at]:
            next_level = level or _TEXT
