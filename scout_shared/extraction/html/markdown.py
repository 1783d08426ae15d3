"""Writes chosen blocks as Markdown, inside the lists and quotes that hold them."""

import re
from collections.abc import Iterable
from itertools import accumulate

from scout_shared.extraction.html.inline import InlineWriter, backtick_fence
from scout_shared.extraction.html.layout import Block, Box, Layout
from scout_shared.extraction.html.links import Addresses
from scout_shared.extraction.html.tables import table_markdown
from scout_shared.text.clean import visible

_OPENS_A_BLOCK = re.compile(r"^(?=#{1,6}(?: |$)|>|~~~|[=-]+$)", re.MULTILINE)
_WRAPPERS_SEARCHED = 3


def write(layout: Layout, blocks: Iterable[Block], addresses: Addresses) -> str:
    return _Writer(layout, addresses).write(blocks)


class _Writer:
    def __init__(self, layout: Layout, addresses: Addresses) -> None:
        self.layout = layout
        self.inline = InlineWriter(addresses)
        self.headings_before = [0, *accumulate(block.box.heading > 0 for block in layout.blocks)]
        self.indents: dict[Box, str] = {}  # of the list items already begun
        self.numbers: dict[Box, int] = {}  # the last one used in each ordered list

    def write(self, blocks: Iterable[Block]) -> str:
        parts: list[str] = []
        table, before = None, list[Box]()
        for block in blocks:
            if block.table is not None and block.table is table:
                continue
            table = block.table
            if not (text := self._text(block)):
                continue
            nest = [box for box in (table or block.box).nest if not self._is_layout(box)]
            if label := self.inline.footnotes and self._footnote_label(block):
                text, nest = f"[^{label}]: {text}", []
            parts += (self._gap(before, nest), self._nested(text, nest) if nest else text)
            before = nest
        return "".join(parts[1:])

    def _text(self, block: Block) -> str:
        if block.language is not None:
            code = visible(block.text)
            fence = backtick_fence(code, 3)
            return f"{fence}{block.language}\n{code}\n{fence}"
        if block.table is not None:
            return table_markdown(block.table, self.layout, self._cell)
        text = self.inline.write(block.runs, heading=block.box.heading > 0)
        if text and block.box.heading:
            return f"{'#' * block.box.heading} {' '.join(text.split())}"
        if text and block.box.tag in ("dt", "summary") and "*" not in text and "`" not in text:
            return f"**{text}**"
        return text if text[:1].isalnum() and "\n" not in text else _OPENS_A_BLOCK.sub(r"\\", text)

    def _cell(self, cell: Box) -> str:
        texts = [self.inline.write(block.runs) for block in self.layout.blocks[cell.start : cell.end]]
        return "<br>".join(filter(None, texts)).replace("\n", "<br>").replace("|", r"\|")

    def _is_layout(self, box: Box) -> bool:
        """A list of cards or posts, each with headings of its own, reads better as sections."""
        return box.tag == "li" and self.headings_before[box.end] > self.headings_before[box.start]

    def _footnote_label(self, block: Block) -> str | None:
        box = block.box
        for _ in range(_WRAPPERS_SEARCHED):
            if self.layout.blocks[box.start] is not block or box.heading:
                break
            if label := self.inline.footnotes.get(box.attributes.get("id") or ""):
                return label
            box = box.parent
        return None

    def _gap(self, before: list[Box], nest: list[Box]) -> str:
        """List items follow each other directly. Anything else comes after a blank line, inside any shared quote."""
        if not before or not nest:
            return "\n\n"
        if nest[-1].tag == "li" and nest[-1] not in self.indents and nest[0].parent is before[0].parent:
            return "\n"
        shared = [box for box, other in zip(nest, before, strict=False) if box is other]
        return "\n" + "".join(self.indents.get(box, "> ") for box in shared).rstrip() + "\n"

    def _nested(self, text: str, nest: list[Box]) -> str:
        first = "".join([self.indents.get(box) or self._marker(box) for box in nest])
        rest = "".join([self.indents.get(box, "> ") for box in nest])
        head, *lines = text.split("\n")
        return "\n".join([first + head, *(rest + line if line else rest.rstrip() for line in lines)])

    def _marker(self, box: Box) -> str:
        if box.tag == "blockquote":
            return "> "
        marker = "- "
        if box.parent.tag == "ol":
            following = self.numbers[box.parent] + 1 if box.parent in self.numbers else _number(box.parent, "start", 1)
            self.numbers[box.parent] = _number(box, "value", following)
            marker = f"{self.numbers[box.parent]}. "
        self.indents[box] = " " * len(marker)
        return marker


def _number(box: Box, attribute: str, default: int) -> int:
    value = box.attributes.get(attribute) or ""
    return int(value) if value.isdecimal() and len(value) < 9 else default
