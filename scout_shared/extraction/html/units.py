"""What is kept or dropped as one: a paragraph, a heading, a code block, a plain list or a data table."""

import re
from dataclasses import dataclass
from itertools import accumulate

from scout_shared.extraction.html.layout import LISTS, Block, Box, Layout

MAX_BLOCKS_PER_ITEM = 1.5  # a list with more is one of cards or posts, which are judged apart
CONSENT_SHARE = 0.2  # of a dialog's text, in blocks that speak of cookies

_ITEMS = frozenset({"li", "dt", "dd"})
_CONSENT_NAME = (
    r"consent|gdpr|onetrust|cookiebot|didomi|usercentrics|borlabs|\bcmp|\bcky-|\bcli-(?:modal|bar)|dialog"
    r"|cookies?[-_]?(?:banner|bar|box|law|layer|message|modal|notice|overlay|popup|settings|wall)"
)


@dataclass(slots=True, eq=False)
class Unit:
    box: Box
    start: int  # it is `blocks[start:end]`
    end: int
    text: str
    link_chars: int
    first: Block


def units(layout: Layout) -> list[Unit]:
    """In page order. Consent dialogs are left out, unless the page has nothing else."""
    blocks = layout.blocks
    groups = _groups(layout)
    found, at = [], 0
    while at < len(blocks):
        block = blocks[at]
        if (box := groups.get(at)) is None:
            found.append(Unit(block.box, at, at + 1, block.text, block.link_chars, block))
        else:
            members = blocks[at : box.end]
            text = " ".join([member.text for member in members]).strip()
            found.append(Unit(box, at, box.end, text, sum([member.link_chars for member in members]), block))
        at = found[-1].end
    found = [unit for unit in found if unit.text and not unit.first.heads_menu]
    in_dialog = _consent_blocks(layout)
    return [unit for unit in found if unit.start not in in_dialog] or found


def _groups(layout: Layout) -> dict[int, Box]:
    """The outermost plain lists and data tables, by their first block."""
    blocks = layout.blocks
    weights = [len(blocks) if block.box.heading or block.language is not None else bool(block.text) for block in blocks]
    blocks_before = [0, *accumulate(weights)]
    items_before = [0, *accumulate([box.tag in _ITEMS for box in layout.boxes])]
    groups: dict[int, Box] = {}
    for box in layout.boxes:
        if box.tag in LISTS:
            items = items_before[box.after] - items_before[box.index]
            if blocks_before[box.end] - blocks_before[box.start] <= items * MAX_BLOCKS_PER_ITEM:
                groups.setdefault(box.start, box)
        elif box.tag == "table" and blocks[box.start].table is box:
            groups.setdefault(box.start, box)
    return groups


def _consent_blocks(layout: Layout) -> set[int]:
    """Those in a box that is named like a consent dialog, talks like one, and holds no landmark of the content."""
    talk = [
        len(block.text) if "ookie" in block.text or "our partners" in block.text or "onsent" in block.text else 0
        for block in layout.blocks
    ]
    if not any(talk):
        return set()
    talk_before = [0, *accumulate(talk)]
    chars_before = [0, *accumulate([len(block.text) for block in layout.blocks])]
    landmarks_before = [0, *accumulate([box.tag in ("main", "article", "h1") for box in layout.boxes])]
    found: set[int] = set()
    for box in layout.boxes:
        talks = talk_before[box.end] - talk_before[box.start] > CONSENT_SHARE * (
            chars_before[box.end] - chars_before[box.start]
        )
        if talks and box.start not in found and landmarks_before[box.after] == landmarks_before[box.index]:
            names = f"{box.tag} {box.attributes.get('class')} {box.attributes.get('id')} {box.attributes.get('role')}"
            if box.tag in ("div", "aside", "dialog", "form") and re.search(_CONSENT_NAME, names.lower()):
                found.update(range(box.start, box.end))
    return found
