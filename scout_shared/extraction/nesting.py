"""Keeps HTML parsing linear. The standard's algorithm is quadratic in nesting depth and in unclosed formatting tags."""

import re
from collections import Counter
from itertools import accumulate
from operator import sub

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from scout_shared.errors import ScoutError

MAX_DEPTH = 512  # where Chromium, too, stops nesting
MAX_TAGS = 1_000_000
MAX_ATTRIBUTES = 2_000  # of one element
MAX_TOO_DEEP = 25_000  # elements

# Below these a page cannot keep the parser busy for long, whatever its shape.
_FEW_TAGS = 20_000
_FEW_UNCLOSED = 2_500
_FEW_COPIES = 1_000_000
_PROBES = 8
_LONG_TAG_CHARS = 8_000
_ATTRIBUTE = r"""(?>[\s/]*[^\s/>=]+(?:\s*=\s*(?:"[^"]*"?|'[^']*'?|[^\s>]*))?)"""
_CROWDED_TAG = re.compile(rf"<[a-zA-Z][^\s/>]*+{_ATTRIBUTE}{{{MAX_ATTRIBUTES}}}")
# The parser copies each unclosed formatting tag into every later paragraph.
_FORMATTING = ("b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u")
_MAX_OPEN_FORMATTING = 4
_PLAINLY_CLOSED = r"""(?: ++[\w-]++="[^<"]*+"){0,20}+>[^<]*+</\%d>"""  # after a tag's name, in that group
_STYLED = re.compile(rf"<(?=[bcefinstuBCEFINSTU])((?i:{'|'.join(_FORMATTING)}))(?=[\s/])(?!{_PLAINLY_CLOSED % 1})")
# Comments, raw text, runs of elements that hold only text, and then any tag. Nothing is scanned twice.
_TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z)"
    r"|<(script|style|textarea|title)[\s/>].*?(?:</\1|\Z)"
    rf"|(?:<(?!script|style|textarea|title)([a-z]++){_PLAINLY_CLOSED % 2}[^<]*+)+"
    r"""|<(?P<end>/?)(?P<name>[a-z][^\s/>]*+)(?P<rest>(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?)*+>?)""",
    re.IGNORECASE | re.DOTALL,
)
# Void elements, and those that the next of their kind closes.
_NEVER_NESTED = frozenset(
    """area base br col embed hr img input link meta param source track wbr
    a body caption colgroup head html option p tbody td tfoot th thead tr""".split()
)

_SIBLINGS = {"li": ("li",), "dd": ("dd", "dt"), "dt": ("dd", "dt")}
_INSIDE_AN_ITEM = frozenset({"div", "span", *_FORMATTING})


def parse(html: str) -> LexborHTMLParser:
    """The tree of any HTML, with its nesting limited first if need be. Raises `too_large` past the limits."""
    # Mutation events would make each `<option>` cost as much as all before it.
    return LexborHTMLParser(
        _with_nesting_limited(html) if may_parse_slowly(html) else html, options=LexborDocumentOptions.WO_EVENTS
    )


def may_parse_slowly(html: str) -> bool:
    """A cheap check for markup that would be slow to parse. It errs towards yes."""
    step = len(html) // _PROBES + 1
    starts = range(0, len(html), step)
    counts = [html.count("<", start, start + step) for start in starts]
    tags = sum(counts)
    if tags > _FEW_TAGS or _has_crowded_tag(html):
        return True
    if tags <= _FEW_UNCLOSED:
        return False
    if tags * len(_STYLED.findall(html)) > _FEW_COPIES:
        return True
    # Stretches with few tags, which are mostly scripts, cannot add much depth.
    dense = [(start, count) for start, count in zip(starts, counts, strict=True) if count > _FEW_UNCLOSED // _PROBES]
    unclosed = [count - 2 * html.count("</", start, start + step + 1) for start, count in dense]
    if max(accumulate(unclosed)) <= _FEW_UNCLOSED:
        return False
    # Vue and React leave thousands of comments in a page, and those open nothing.
    comments = [html.count("<!--", start, start + step) for start, _ in dense]
    return any(depth > _FEW_UNCLOSED for depth in accumulate(map(sub, unclosed, comments)))


def _has_crowded_tag(html: str) -> bool:
    """Parsing is quadratic in a tag's attributes. A tag with too many is long, so only long tags are checked."""
    for end in range(_LONG_TAG_CHARS, len(html), _LONG_TAG_CHARS):
        start = html.rfind("<", end - _LONG_TAG_CHARS, end)
        if start >= 0 and html.find(">", start, end + _LONG_TAG_CHARS) < 0 and _CROWDED_TAG.match(html, start):
            return True
    return False


def _with_nesting_limited(html: str) -> str:
    """`html` with over-deep elements made siblings, and piled-up formatting tags made spans. No text is lost."""
    if html.count("<") > MAX_TAGS:
        raise ScoutError("too_large", f"The page has more than {MAX_TAGS:,} tags. Look for a smaller page or a part.")
    return _TOKEN.sub(_NestingLimiter().rewrite, html)


class _NestingLimiter:
    """Follows the parser's stack of open elements closely enough to bound it."""

    def __init__(self) -> None:
        self._stack: list[str] = []
        self._open: Counter[str] = Counter()
        self._formatting: Counter[str] = Counter()
        self._overflow: str | None = None  # the one element open below the limit
        self._closed_early: Counter[str] = Counter()
        self._too_deep = 0

    def rewrite(self, token: re.Match[str]) -> str:
        end, name, rest = token.group("end", "name", "rest")
        if name is None:
            return token[0]
        if len(rest) > _LONG_TAG_CHARS and _CROWDED_TAG.match(token[0]):
            raise ScoutError("too_large", f"An element has over {MAX_ATTRIBUTES:,} attributes. Try another source.")
        name, foreign = name.lower(), self._open["svg"] or self._open["math"]
        if name in _NEVER_NESTED and not foreign:
            return token[0]
        if name in _FORMATTING:
            name = self._formatting_name(name, bool(end))
        elif rest.endswith("/>") and (foreign or name == "svg"):
            return token[0]
        return self._end(name) if end else self._start(name, rest)

    def _formatting_name(self, name: str, end: bool) -> str:
        before = self._formatting[name]
        self._formatting[name] = max(0, before - 1) if end else before + 1
        return name if max(before, self._formatting[name]) <= _MAX_OPEN_FORMATTING else "span"

    def _start(self, name: str, rest: str) -> str:
        if name in _SIBLINGS and self._overflow is None:
            parent = next((above for above in self._stack[:-9:-1] if above not in _INSIDE_AN_ITEM), "")
            if parent in _SIBLINGS[name]:
                self._close_down_to(parent)
        if len(self._stack) < MAX_DEPTH:
            self._stack.append(name)
            self._open[name] += 1
            return f"<{name}{rest}"
        self._too_deep += 1
        if self._too_deep > MAX_TOO_DEEP:
            raise ScoutError(
                "too_large",
                f"The page nests over {MAX_TOO_DEEP:,} elements more than {MAX_DEPTH} levels deep. Try another source.",
            )
        previous, self._overflow = self._overflow, name
        if previous is None:
            return f"<{name}{rest}"
        self._closed_early[previous] += 1
        return f"</{previous}><{name}{rest}"

    def _end(self, name: str) -> str:
        if name == self._overflow:
            self._overflow = None
        elif self._closed_early[name]:
            self._closed_early[name] -= 1
            return ""
        elif self._open[name]:
            return self._close_down_to(name)
        return f"</{name}>"

    def _close_down_to(self, name: str) -> str:
        """An inline end tag cannot close a block, so the blocks inside it stay on the stack."""
        if self._stack[-1] != name and (name == "span" or name in _FORMATTING):
            return f"</{name}>"
        self._overflow = None
        self._closed_early.clear()
        while True:
            closed = self._stack.pop()
            self._open[closed] -= 1
            if closed == name:
                return f"</{name}>"
