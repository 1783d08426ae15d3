"""Writes text blocks as Markdown, inside the lists and quotes that hold them, escaping only where needed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import accumulate, groupby
from operator import itemgetter, or_

from scout_shared.extraction.html.blocks import (
    BOLD,
    BREAK,
    CODE,
    FRAME,
    IMAGE,
    ITALIC,
    STRUCK,
    SUB,
    SUP,
    TEX,
    Box,
    Layout,
    Run,
    TextBlock,
    collapsed,
)
from scout_shared.extraction.html.links import UrlResolver
from scout_shared.extraction.html.split_prices import with_whole_prices
from scout_shared.extraction.html.tables import table_markdown
from scout_shared.text.markup import one_line, visible

MAX_FOOTNOTE_BLOCKS = 4

_OPENS_A_BLOCK = re.compile(r"(?m)^(?=#{1,6}(?: |$)|>|~~~|[=-]+$)")

MAX_ALT_CHARS = 300
MAX_FRAME_TITLE_CHARS = 80
MAX_IMAGE_URL_CHARS = 250  # a longer one costs more tokens than a paragraph

_MARKS = ((STRUCK, "~~"), (BOLD, "**"), (ITALIC, "*"))
_EMPHASIS = STRUCK | BOLD | ITALIC
_MAY_BE_MARKUP = re.compile(r"[`*_<\]\\]")
_MARKUP = re.compile(
    r"`|\*(?:(?<=\S\*)|(?=\S))|_(?<!\S_)(?=[^\W_]{1,80}_(?!\w))|<(?=[a-zA-Z/!?][^<>]{0,200}>)|\](?=\()|\\(?=[`*_<\\])"
)
_WRITTEN_TEX = re.compile(
    r"(?s)\\\(((?:(?!\\[()]).){1,2000}+)\\\)|\\\[((?:(?!\\[\[\]]).){1,4000}+)\\\]"
    r"|(\$\$[^$]{1,4000}+\$\$|\$(?!\s)[^$\\^_`<\]]{0,200}+[\\^_][^$`<\]]{0,200}+(?<!\s)\$(?!\w))"
)
_FOOTNOTE_LABEL = re.compile(r"[\[(]?(\w{1,3}|note \d{1,3})[\])]?")
_FOOTNOTE_TARGET = re.compile(r"fn|foot|note|ftn")
_BACK_TO_MARK = re.compile(r"(?:fn|ftn|edn|note|cite)[-_]?ref|ftnt_ref")
_WORD_PROCESSORS_MARKS = ("_ftnref", "_ednref", "ftnt_ref")  # their notes have no box, and start with a link back
_BARE_MARKS = frozenset(
    {"", "#", "¶", "§", "🔗", "^", "↑", "↩", "↩︎", "↩️", "top", "back to top", "permalink", "link", "anchor"}
)
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_TEXT_STYLE, _ADDRESS = itemgetter(1), itemgetter(2)

_CONTROL_WORDS = frozenset({"copy", "copied", "copied!", "code", "to", "clipboard"})
_MAX_LABEL_CHARS = 40
_REACH = 3  # blocks on either side


def write(layout: Layout, blocks: Sequence[TextBlock], resolver: UrlResolver) -> str:
    return _MarkdownWriter(layout, resolver).write(_without_code_labels(blocks))


class _MarkdownWriter:
    def __init__(self, layout: Layout, resolver: UrlResolver) -> None:
        self.layout = layout
        self.inline = InlineWriter(resolver)
        self.headings_before = [0, *accumulate(block.box.heading > 0 for block in layout.blocks)]
        self.parts: list[str] = []
        self.defined: set[str] = set()  # the ids of the footnotes written
        self.indents: dict[Box, str] = {}  # of the list items already begun
        self.numbers: dict[Box, int] = {}  # the last one used in each ordered list

    def write(self, blocks: Iterable[TextBlock]) -> str:
        self._add(blocks)
        self._add(self._missing_footnotes())
        return "".join(self.parts[1:])

    def _add(self, blocks: Iterable[TextBlock]) -> None:
        table, before = None, list[Box]()
        for block in blocks:
            if block.table is not None and block.table is table:
                continue
            table = block.table
            if not (text := self._text(block)):
                continue
            nest = [box for box in (table or block.box).nest if not self._is_layout(box)]
            if self.inline.footnotes and (note := self._footnote(block)):
                label = self.inline.footnotes[note]
                if not (text := _without_label(text, label) if note not in self.defined else text):
                    continue
                text, nest = f"    {text}" if note in self.defined else f"[^{label}]: {text}", []
                self.defined.add(note)
            self.parts += (self._gap(before, nest), self._nested(text, nest) if nest else text)
            before = nest

    def _missing_footnotes(self) -> Iterator[TextBlock]:
        """The blocks of cited footnotes that the classifier dropped."""
        if missing := self.inline.footnotes.keys() - self.defined:
            for box in self.layout.boxes:
                if box.attributes.get("id") in missing and _may_be_footnote(box):
                    missing.discard(box.attributes["id"] or "")
                    yield from self.layout.blocks[box.start : box.end]

    def _text(self, block: TextBlock) -> str:
        if block.language is not None:
            code = visible(block.text)
            fence = backtick_fence(code, 3)
            return f"{fence}{block.language}\n{code}\n{fence}"
        if block.table is not None:
            return table_markdown(block.table, self.layout, self._cell)
        text = self.inline.write(with_whole_prices(block), heading=block.box.heading > 0)
        if text and block.box.heading:
            return f"{'#' * block.box.heading} {' '.join(text.split())}"
        if text and block.box.tag in ("dt", "summary") and "*" not in text and "`" not in text:
            return f"**{text}**"
        return _OPENS_A_BLOCK.sub(r"\\", text) if text[:1] in "#>~=-" or "\n" in text else text

    def _cell(self, cell: Box) -> str:
        texts = [self.inline.write(with_whole_prices(block)) for block in self.layout.blocks[cell.start : cell.end]]
        return "<br>".join(filter(None, texts)).replace("\n", "<br>").replace("|", r"\|")

    def _is_layout(self, box: Box) -> bool:
        """A list of cards or posts, each with headings of its own, reads better as sections."""
        return box.tag == "li" and self.headings_before[box.end] > self.headings_before[box.start]

    def _footnote(self, block: TextBlock) -> str | None:
        """The id of the cited note that a paragraph is part of."""
        if block.language is None and block.table is None:
            for box in (block.box, block.box.parent, block.box.parent.parent):
                if (name := box.attributes.get("id")) in self.inline.footnotes and _may_be_footnote(box):
                    return name
        return None

    def _gap(self, before: list[Box], nest: list[Box]) -> str:
        """List items follow each other directly. Anything else comes after a blank line, inside any shared quote."""
        if not before or not nest:
            return "\n\n"
        if nest[-1].tag == "li" and nest[-1] not in self.indents and _outer_list(nest) is _outer_list(before):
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
            self.numbers[box.parent] = _number(box, "value", self._next_number(box.parent))
            marker = f"{self.numbers[box.parent]}. "
        self.indents[box] = " " * len(marker)
        return marker

    def _next_number(self, items: Box) -> int:
        counts_down = "reversed" in items.attributes
        if items in self.numbers:
            return max(0, self.numbers[items] + (-1 if counts_down else 1))
        inside = self.layout.boxes[items.index : items.after] if counts_down else ()
        return _number(items, "start", sum(box.parent is items for box in inside) or 1)


def _outer_list(nest: list[Box]) -> Box | None:
    return next((box.parent for box in nest if box.tag == "li"), None)


def _may_be_footnote(box: Box) -> bool:
    return not box.heading and box.end - box.start <= MAX_FOOTNOTE_BLOCKS


def _without_label(text: str, label: str) -> str:
    shown = next(
        (form for form in (f"[{label}]", f"[^{label}]", f"^{label} ", f"{label}. ", "[]") if text.startswith(form)), ""
    )
    return "" if text == label else text.removeprefix(shown).lstrip()


def _number(box: Box, attribute: str, default: int) -> int:
    value = box.attributes.get(attribute) or ""
    return int(value) if value.isdecimal() and len(value) < 9 else default


class InlineWriter:
    def __init__(self, resolver: UrlResolver) -> None:
        self._resolver = resolver
        self._pictures: set[str] = set()
        self.footnotes: dict[str, str] = {}  # the label of each one cited so far, by its element's id

    def write(self, runs: list[Run], *, heading: bool = False) -> str:
        """Lines are separated by a bare newline. A heading needs no bold and no picture."""
        if len(runs) == 1 and not runs[0][1] and runs[0][2] is None:  # most blocks
            text = collapsed(runs[0][0])
            return escape(text if text.isascii() and text.isprintable() else collapsed(visible(text)))
        if heading:
            runs = [(text, style & ~BOLD, href) for text, style, href in runs if not style & IMAGE]
        parts = [""]
        for href, group in groupby(runs, _ADDRESS):
            parts.append(self._linked(list(group), href, after_digit=parts[-1][-1:].isdecimal()))
        text = "".join(parts)
        return "\n".join(filter(None, [collapsed(line) for line in text.split("\0")]))

    def _linked(self, runs: list[Run], href: str | None, *, after_digit: bool) -> str:
        if runs[0][1] & IMAGE or href is None:
            return self._styled(runs)
        url = None if href.startswith("#") else self._resolver.absolute(href)
        label = "".join([run[0] for run in runs]).strip()
        page, _, fragment = (url or href).partition("#")
        if href.startswith("#") or page == self._resolver.page:
            return self._within_page(runs, label, fragment, after_digit=after_digit)
        text = self._styled(runs)
        if url is None or not label:
            return text
        if url.count("(") != url.count(")") or ")(" in url:
            url = _target(url)
        if label in (url, url.removesuffix("/"), url.removeprefix("mailto:")):
            return _around(text, "", "", label)
        if label.count("[") != label.count("]") and not runs[0][1] & CODE:
            text = text.replace("[", r"\[").replace("]", r"\]")
        return _around(text.replace("\0", " "), "[", f"]({url})")

    def _within_page(self, runs: list[Run], label: str, target: str, *, after_digit: bool) -> str:
        """A link within the page becomes a footnote mark or plain text. Permalink marks are dropped."""
        if one_line(label).lower() in _BARE_MARKS:
            return " " if runs[0][0].isspace() else ""
        mark = _FOOTNOTE_LABEL.fullmatch(label)
        is_raised = label[0] == "[" or (after_digit and runs[0][0] == label) or any(run[1] & SUP for run in runs)
        if not (mark and target and (is_raised or _FOOTNOTE_TARGET.search(target.lower()))):
            return self._styled(runs)
        if target.startswith(_WORD_PROCESSORS_MARKS):
            return f"[^{mark[1]}]: "
        if _BACK_TO_MARK.search(target.lower()):
            return ""
        return f"[^{self.footnotes.setdefault(target, mark[1].replace(' ', '-'))}]"

    def _styled(self, runs: list[Run], depth: int = 0) -> str:
        if len(runs) == 1 and not runs[0][1] & _EMPHASIS:
            return self._plain(runs, runs[0][1])
        styles = reduce(or_, map(_TEXT_STYLE, runs))
        if depth == len(_MARKS) or not styles & _EMPHASIS:
            return "".join([self._plain(list(group), style) for style, group in groupby(runs, _TEXT_STYLE)])
        bit, mark = _MARKS[depth]
        if not styles & bit:
            return self._styled(runs, depth + 1)
        parts = []
        for marked, group in groupby(runs, lambda run: run[1] & bit):
            text = self._styled(list(group), depth + 1)
            parts.append(_around(text, mark, mark) if marked and any(map(str.isalnum, text)) else text)
        return "".join(parts)

    def _plain(self, runs: list[Run], style: int) -> str:
        text = runs[0][0] if len(runs) == 1 else "".join([run[0] for run in runs])
        text = text if text.isascii() and text.isprintable() else visible(text)
        if not style:
            return escape(text)
        if style & BREAK:
            return "\0"  # marks a line break, since parsed HTML never contains NUL
        if style & TEX:
            return f"\0{text}\0" if text.startswith("$$") else text
        if style & FRAME:
            return self._frame(runs[0])
        if style & IMAGE:
            return "".join(map(self._image, runs))
        if style & CODE:
            fence = backtick_fence(text, 1)
            return _around(text, fence, fence) if len(fence) == 1 else f"{fence} {text} {fence}"
        if style & (SUP | SUB):
            return _raised_or_lowered(text, style)
        return escape(text)

    def _frame(self, run: Run) -> str:
        url = self._resolver.absolute(run[2])
        return frame_link(run[0], url) if url else ""

    def _image(self, run: Run) -> str:
        """Each alt text is written once, since a second picture with it tells a reader nothing."""
        alt = _bracketed(run[0], MAX_ALT_CHARS)
        if alt in self._pictures:
            return " "
        self._pictures.add(alt)
        url = _target(self._resolver.absolute(run[2]) or "")
        return f" ![{alt}]({url if len(url) <= MAX_IMAGE_URL_CHARS else ''}) "


def frame_link(title: str, url: str) -> str:
    return f"[{': '.join(filter(None, ['Embedded', _bracketed(title, MAX_FRAME_TITLE_CHARS)]))}]({_target(url)})"


def _bracketed(text: str, most: int) -> str:
    return one_line(text, most).replace("\\", "").replace("[", "(").replace("]", ")")


def _target(url: str) -> str:
    return url.replace("(", "%28").replace(")", "%29")


def escape(text: str) -> str:
    """TeX that the page leaves for a script to typeset passes through, with dollar signs for delimiters."""
    if not _MAY_BE_MARKUP.search(text):
        return text
    parts = _WRITTEN_TEX.split(text) if "\\" in text or "$" in text else [text]
    written = [_MARKUP.sub(r"\\\g<0>", parts[0])]
    for inline, displayed, dollars, after in zip(parts[1::4], parts[2::4], parts[3::4], parts[4::4], strict=True):
        written.append(dollars or (f"${inline.strip()}$" if inline else f"$${displayed.strip()}$$"))
        written.append(_MARKUP.sub(r"\\\g<0>", after))
    return "".join(written)


def backtick_fence(code: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, re.findall("`+", code)), default=0))


def _raised_or_lowered(text: str, style: int) -> str:
    bare = text.strip()
    is_symbol = not any(map(str.isalnum, bare)) and bare not in ("+", "-", "−")
    if is_symbol or bare in ("st", "nd", "rd", "th") or bare.startswith("["):
        return text
    if style & SUB and bare.isdecimal():
        return text.translate(_SUBSCRIPTS)
    sign = "^" if style & SUP else "_"
    return _around(text, sign, "") if bare.isdecimal() else _around(escape(text), sign + "{", "}")


def _around(text: str, before: str, after: str, inner: str | None = None) -> str:
    """Marks go inside any outer spaces, where Markdown needs them."""
    bare = text.strip().strip("\0")
    if not bare:
        return text
    start = text.find(bare)
    return f"{text[:start]}{before}{inner or bare}{after}{text[start + len(bare) :]}"


def _without_code_labels(blocks: Sequence[TextBlock]) -> list[TextBlock]:
    """Drops the line numbers, language names and copy buttons beside code blocks."""
    dropped = set()
    for at, code in enumerate(blocks):
        if code.language is not None:
            for step in (-1, 1):
                for beside in range(at + step, at + step * (_REACH + 1), step):
                    if not (0 <= beside < len(blocks) and _is_code_label(blocks[beside], code, precedes=step < 0)):
                        break
                    dropped.add(beside)
    return [block for at, block in enumerate(blocks) if at not in dropped]


def _is_code_label(block: TextBlock, code: TextBlock, *, precedes: bool) -> bool:
    if block.box.heading or block.table or not block.text:
        return False
    if block.language is not None:  # numbers that follow code are its output
        return precedes and block.box.parent is not code.box.parent and _numbers_the_lines(block.text, code.text)
    if len(block.text) <= _MAX_LABEL_CHARS and block.box.tag not in ("li", "dt", "summary"):
        words = set(block.text.lower().split()) - {code.language}
        if not words or (words <= _CONTROL_WORDS and "cop" in block.text.lower()):
            return True
    return _numbers_the_lines(block.text, code.text)


def _numbers_the_lines(text: str, code: str) -> bool:
    if not text.lstrip().startswith("1"):
        return False
    lines = code.count("\n") + 1
    column = "".join(map(str, range(1, lines + 1)))
    return lines > 1 and "".join(text.split()) in (column, f"{column}{lines + 1}")
