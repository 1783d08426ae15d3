"""Parses Markdown into blocks, each with the headings and the defined term that it stands under.

Only the text is needed, so a stored document parses as its page did.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from scout_shared.document import CALLOUT_LABELS, Heading
from scout_shared.text.markup import Span, code_blocks, headings, one_line, plain, without_targets

BlockKind = Literal["heading", "term", "prose", "callout", "code", "table", "contents", "links"]
Context = tuple[str, ...]

MAX_LABEL_CHARS = 120  # of one entry of a context
MAX_TERM_CHARS = 400
MAX_TERM_PLAIN_WORDS = 4  # outside code, emphasis and brackets; with more, the line is a sentence
MAX_ENTRY_CHARS = 400  # of a line in a table of contents, its link included
MIN_ENTRIES = 3

LIST_ITEM = re.compile(r"[-*+] |\d{1,3}[.)] ")
_TABLE = re.compile(r"^[^\n|]*+\|.*+\n(?=.*?-)(?=.*?\|)[-:| \t]++$(?:\n[^\n|]*+\|.*+)*+", re.MULTILINE)
_PARAGRAPH = re.compile(r"\S.*+(?:\n[^\S\n]*+\S.*+)*+")
_HEADING_LINES = re.compile(r" {0,3}#{1,6}[ \t].*+|.*+\n {0,3}(?:={2,}+|-{2,}+)[ \t\r]*+$", re.MULTILINE)
_CALLOUT = re.compile(rf"[>#*_\[! ]*+(?:{'|'.join(sorted(CALLOUT_LABELS))})(?:[*_\]:]|[ \t]*+(?:\n|\Z))", re.IGNORECASE)

_TERM_START = re.compile(r"\[?(?:`|\*\*?[^\s*])|--?\w|[\w.]++\(")
_MARKED_UP = re.compile(r"`[^`]*+`|\*\*.+?\*\*|\*[^*]*+\*|\([^()]*+\)")
_SENTENCE_END = re.compile(r"(?:(?<!\.)\.|[:,;!。：])[*\"”’)]*+\Z")
_NAMED_ITEM = re.compile(r"^[-*+] (`[^`\n]++`|\*\*[^*\n]++\*\*)|^[-*+] ", re.MULTILINE)
_WORD = re.compile(r"\w+")

_NUMBERING = re.compile(r"\A\W*+(?:\d[\d.]*+\)? )*+")
_LINK_LINE = re.compile(r"[\W\d]*?\[[^\[\]]++\](?:\W*?\[[^\[\]]++\])*+\W*+")
_NUMBERED_ENTRY = re.compile(r"\W*+(?:\d++|[A-Z])\.\d[\d.]*+ \W*+\w")
_PAGE_NUMBER = re.compile(r"\. ?\. ?\. ?\. ?\d{1,4}\Z")


class Block(NamedTuple):
    start: int
    end: int
    kind: BlockKind
    context: Context = ()  # the headings above it, outermost first, then the term that it defines


class Structure:
    def __init__(self, markdown: str, outline: tuple[Heading, ...] = ()) -> None:
        self.markdown = markdown
        found = outline or headings(markdown)  # plain text has no outline, yet often has headings
        self.outline = tuple(heading for heading in found if not heading.is_callout)
        self.blocks = list(self._with_contexts(self._with_listings(list(self._blocks(found)))))
        self._starts = [block.start for block in self.blocks]

    def context_at(self, offset: int) -> Context:
        """What a reader needs to understand the text at `offset`: its headings, its term and its table's header."""
        if not self.blocks:
            return ()
        block = self.blocks[max(0, bisect_right(self._starts, offset) - 1)]
        if block.kind == "table" and block.start < offset < block.end:
            header = self.markdown[block.start : self.markdown.find("\n", block.start)]
            return (*block.context, _label(header, 3 * MAX_LABEL_CHARS))
        return block.context

    def past_empty_headings(self, offset: int) -> int:
        """Where text that starts at `offset` has its section: a heading with nothing under it does not name it."""
        for number in range(bisect_left(self._starts, offset) + 1, len(self.blocks)):
            heading, following = self.blocks[number - 1 : number + 1]
            is_empty = heading.kind == following.kind == "heading" and len(following.context) <= len(heading.context)
            if heading.start != offset or not is_empty:
                break
            offset = following.start
        return offset

    def _blocks(self, outline: tuple[Heading, ...]) -> Iterator[Block]:
        markdown, offsets, position = self.markdown, sorted({heading.offset for heading in outline}), 0
        sections = {heading.offset for heading in self.outline}
        for code_start, code_end in [*code_blocks(markdown), (len(markdown), len(markdown))]:
            cuts = offsets[bisect_left(offsets, position) : bisect_left(offsets, code_start)]
            for number, (start, end) in enumerate(pairwise([position, *cuts, code_start])):
                # A PDF's bookmark starts a section, but may point at no heading.
                if number and (line := _HEADING_LINES.match(markdown, start, end)):
                    yield Block(start, line.end(), "heading" if start in sections else "callout")
                    start = line.end()
                yield from self._outside_code(start, end)
            if code_start < code_end:
                yield Block(code_start, code_end, "code")
            position = code_end

    def _outside_code(self, start: int, end: int) -> Iterator[Block]:
        if self.markdown.find("|", start, end) >= 0:
            for table in _TABLE.finditer(self.markdown, start, end):
                yield from self._paragraphs(start, table.start())
                yield Block(*table.span(), "table")
                start = table.end()
        yield from self._paragraphs(start, end)

    def _paragraphs(self, start: int, end: int) -> Iterator[Block]:
        for paragraph in _PARAGRAPH.finditer(self.markdown, start, end):
            text = paragraph[0].rstrip()
            kind: BlockKind = "callout" if _CALLOUT.match(text) else "term" if _is_term(text) else "prose"
            yield Block(paragraph.start(), paragraph.start() + len(text), kind)

    def _with_listings(self, blocks: list[Block]) -> list[Block]:
        """Marks tables of contents and lists of bare links. Their entries may be paragraphs of their own."""
        titles = {_title_key(heading.text) for heading in self.outline}
        marked: list[Block] = []
        entries = ((block, self._entries(block, titles)) for block in blocks)
        for _, group in groupby(entries, lambda each: bool(each[1])):
            run = list(group)
            kinds = Counter(kind for _, found in run for kind in found)
            is_listing = kinds.total() >= MIN_ENTRIES
            marked += (block._replace(kind=kinds.most_common(1)[0][0]) if is_listing else block for block, _ in run)
        return marked

    def _entries(self, block: Block, titles: set[str]) -> list[BlockKind]:
        """The kind of each line that is an entry, or none unless most lines are."""
        lines = self.markdown[block.start : block.end].split("\n") if block.kind in ("prose", "term") else []
        kinds: list[BlockKind] = []
        for number, line in enumerate(lines, 1):
            if kind := _entry_kind(line, titles):
                kinds.append(kind)
            elif number - len(kinds) > len(lines) // 4:
                return []
        return kinds

    def _with_contexts(self, blocks: list[Block]) -> Iterator[Block]:
        """Markdown does not mark where a definition ends, so a term holds until the next term or heading."""
        above: list[Heading] = []
        path: Context = ()
        term: Context = ()
        seen = 0
        for is_term, group in groupby(enumerate(blocks), lambda each: each[1].kind == "term"):
            run = list(group)
            for number, block in run:
                while seen < len(self.outline) and self.outline[seen].offset <= block.start:
                    heading, seen = self.outline[seen], seen + 1
                    above = [*(each for each in above if each.level < heading.level), heading]
                    path, term = tuple(one_line(each.text, MAX_LABEL_CHARS) for each in above), ()
                if not is_term:
                    yield from self._items(block, path + term)
                    term = () if block.kind == "table" and blocks[number - 1].kind == "term" else term  # a caption
            if is_term:
                following = blocks[number + 1].kind if number + 1 < len(blocks) else "heading"
                lines = [block for _, block in run]
                examples = len(lines) if following == "heading" else self._examples(lines, term)
                yield from (block._replace(kind="prose", context=path + term) for block in lines[:examples])
                if names := lines[examples:]:
                    term = (_label(", ".join(self.markdown[names[0].start : names[-1].end].split("\n"))),)
                    yield Block(names[0].start, names[-1].end, "term", path + term)

    def _examples(self, lines: list[Block], term: Context) -> int:
        """How many of some term-like lines name nothing: examples, which use the last term or a string, or captions."""
        texts = [self.markdown[line.start : line.end] for line in lines]
        name = {*_WORD.findall(term[0])[:1]} if term else set()
        last = max(0, len(lines) - 1 - MIN_ENTRIES)  # a longer run is a list, not the synonyms of one term
        for number, text in enumerate(texts[:-1], 1):
            if text[0] != texts[-1][0] or "'" in text or '"' in text or not name.isdisjoint(_WORD.findall(text)):
                last = max(last, number)
        return last

    def _items(self, block: Block, context: Context) -> Iterator[Block]:
        """In a list, an item that opens with a name in code or bold defines that name."""
        is_list = block.kind == "prose" and self.markdown.startswith(("- ", "* ", "+ "), block.start)
        items = list(_NAMED_ITEM.finditer(self.markdown, block.start, block.end)) if is_list else []
        if not any(item[1] for item in items) or items[0].start() != block.start:
            yield block._replace(context=context)
            return
        for item, end in zip(items, [*(item.start() - 1 for item in items[1:]), block.end], strict=True):
            yield Block(item.start(), end, "prose", (*context, _label(item[1]).rstrip(":")) if item[1] else context)


def table_rows(markdown: str, table: Block) -> Iterator[Span]:
    """The header together with the rule under it, then each row."""
    start, end = table.start, markdown.find("\n", table.start) + 1
    while start < table.end:
        end = found if (found := markdown.find("\n", end, table.end)) >= 0 else table.end
        yield start, end
        start = end = end + 1


def _is_term(text: str) -> bool:
    """A short paragraph that is a name and no sentence: in bold, in code, a signature or a command's option."""
    if len(text) > 2 * MAX_TERM_CHARS or not _TERM_START.match(text):
        return False
    text = without_targets(text)
    if len(text) > MAX_TERM_CHARS or _SENTENCE_END.search(text) or (text[0] == text[-1] == "*" and text[1] != "*"):
        return False
    return len(_WORD.findall(_MARKED_UP.sub(" ", text))) <= MAX_TERM_PLAIN_WORDS


def _entry_kind(line: str, titles: set[str]) -> BlockKind | None:
    if len(line) > MAX_ENTRY_CHARS:
        return None
    text = without_targets(line).rstrip()
    if _PAGE_NUMBER.search(text[-16:]) or (len(titles) >= MIN_ENTRIES and _title_key(text) in titles):
        return "contents"
    if "](" in line and _LINK_LINE.fullmatch(text):
        return "contents" if _NUMBERED_ENTRY.match(text) else "links"
    return None


def _title_key(text: str) -> str:
    return " ".join(_WORD.findall(_NUMBERING.sub("", text).lower())) or text


def _label(markdown: str, most: int = MAX_LABEL_CHARS) -> str:
    return one_line(plain(markdown[: 10 * most]).replace(", , ", ", "), most)
