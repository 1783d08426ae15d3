"""The rules of a page's own `<style>` elements that hide something on every screen."""

import re
from collections.abc import Iterator
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from scout_shared.extraction.html.styles import COMMENT, Hiding, hiding

MAX_SHEET_CHARS = 2_000_000
MAX_RULE_CHARS = 2_000
SMALL_SHEET_CHARS = 10_000  # up to which every rule is read; a larger sheet is searched for the usual spellings
MAX_COMPOUND_SELECTORS = 10  # each costs a pass over the page
MAX_SEARCHED_NAMES = 200  # each costs a pass over the sheet
MAX_MENTIONS = 50  # of a name, that are searched for a rule that shows it again

_ANY_RULE = ":"
_LIKELY_RULE = (
    r":(?:(?<=display:) ?none|(?<=visibility:) ?hidden|(?<=opacity:) ?0[;}! ]|(?<=font-size:) ?[01](?:px)?[;}! ]"
    r"| ?-\d{3,}+(?:px|em)|(?<=clip:) ?rect|(?<=[;{\s]height:) ?0|(?<=[;{\s]color:) ?transparent)"
)
_SIMPLE_SELECTOR = r"[a-z0-9]*+[.#][\w-]++|body|html"
_VALID_SELECTOR = r"(?:[a-z][a-z0-9]*+)?[.#][a-zA-Z_][\w-]*+"
_VISIBLE = r"visibility:\s*+visible"
_PART = r"""[.#]?[\w-]++|\[[\w="' -]++\]"""
_COMPOUND_SELECTOR = rf"(?:(?:{_PART})++[ >]*+){{1,3}}"
_STATES = r"js\b|cloak|\[hidden|\[aria-|\[data-(?:state|active|open)"  # that scripts end, or that are read elsewhere
_AT_RULE = r"@(?:media|supports|container|keyframes|-webkit-keyframes)([^{;@]*+)\{"
_END_OF_AT_RULE = r"\}\s*+\}"
_SHOWS = (
    r"(?![\w-])[^\s,{}>+~]*+\s*+(?:,[^{}]*+)?\{[^}]*?"
    r"(?:display:\s*+(?!none)|visibility:\s*visible|opacity:\s*1|max-height:\s*+(?!0)|animation)"
)


class Sheet:
    """Rules with a compound selector, such as `.box > p`, are copied into the `style` of the elements they match."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        css = "".join([style.text() for style in tree.tags("style") if _applies(style)])
        self._css = COMMENT.sub("", css[:MAX_SHEET_CHARS])
        self._rules: dict[str, str] = {}
        self._verdicts: dict[str, Hiding] = {}
        is_small, compound = len(self._css) <= SMALL_SHEET_CHARS, []
        for selector, declarations in _rules(_unconditional(self._css), _ANY_RULE if is_small else _LIKELY_RULE):
            if re.fullmatch(_SIMPLE_SELECTOR, selector):
                self._rules[selector] = f"{self._rules.get(selector, '')[-MAX_RULE_CHARS:]};{declarations}"
            elif is_small and self._hides_for_good(selector, declarations):
                compound.append((selector, declarations))
        self._classes = {selector.partition(".")[2] for selector in self._rules}
        for selector, declarations in compound[-MAX_COMPOUND_SELECTORS:]:
            _copy_inline(tree, selector, declarations)

    @property
    def paints_unseen(self) -> bool:
        """Whether it may set a background that `declarations` does not give."""
        known = sum(rule.count("background") for rule in set(self._rules.values()))
        return "@import" in self._css or self._css.count("background") > known

    @cached_property
    def visible_selectors(self) -> list[str]:
        """Those of the simple rules that undo an inherited `visibility`."""
        found = [selector for selector, rule in self._rules.items() if re.search(_VISIBLE, rule)]
        return [selector for selector in found if re.fullmatch(_VALID_SELECTOR, selector)][:MAX_COMPOUND_SELECTORS]

    def declarations(self, node: LexborNode) -> str:
        """Those of the simple rules that match the element, the most specific last."""
        tag, attributes = node.tag or "", node.attributes
        names = [*(f".{name}" for name in (attributes.get("class") or "").split()), f"#{attributes.get('id')}"]
        selectors = [tag, *(prefix + name for name in names for prefix in ("", tag))]
        return ";".join([self._rules[selector] for selector in selectors if selector in self._rules])

    def styles_any(self, classes: list[str]) -> bool:
        return not self._classes.isdisjoint(classes)

    def hiding(self, tag: str, name: str) -> Hiding:
        """How the sheet hides a `tag` element with this `.class` or `#id`."""
        selector = tag + name if tag + name in self._rules else name
        if selector not in self._rules:
            return Hiding.NONE
        if selector not in self._verdicts:
            verdict = hiding(self._rules[selector])
            is_undone = verdict and len(self._verdicts) < MAX_SEARCHED_NAMES and self._is_shown_again(name)
            self._verdicts[selector] = Hiding.NONE if is_undone else verdict
        return self._verdicts[selector]

    def _hides_for_good(self, selector: str, declarations: str) -> bool:
        if not re.fullmatch(_COMPOUND_SELECTOR, selector) or not hiding(declarations) or re.search(_STATES, selector):
            return False
        parts = re.findall(_PART, selector)
        return not self._is_shown_again(next((part for part in parts[::-1] if part[0] in ".#"), parts[-1]))

    def _is_shown_again(self, name: str) -> bool:
        """Whether another rule, for some state or screen, makes the element visible."""
        at = -1
        for _ in range(MAX_MENTIONS):
            if (at := self._css.find(name, at + 1)) < 0:
                break
            if re.compile(_SHOWS).match(self._css, at + len(name), at + MAX_RULE_CHARS):
                return True
        return False


def _applies(style: LexborNode) -> bool:
    for_scriptless = style.parent is not None and style.parent.tag == "noscript"
    return not for_scriptless and (style.attributes.get("media") or "all") in ("all", "screen")


def _unconditional(css: str) -> str:
    """`css` less the rules that hold only in print, at some widths, or during an animation."""
    parts, at = [], 0
    while css and (rule := re.compile(_AT_RULE).search(css, at)):
        parts.append(css[at : rule.start()])
        at = rule.end()
        if rule[1].strip() not in ("screen", "all"):
            end = re.compile(_END_OF_AT_RULE).search(css, at)
            at = end.end() if end else len(css)
    return "".join([*parts, css[at:]])


def _rules(css: str, sign: str) -> Iterator[tuple[str, str]]:
    """Each selector, with its declarations, of the rules in which `sign` is found."""
    done = at = 0
    search = re.compile(sign).search
    while found := search(css, at):
        at = found.start() + 1
        opening = css.rfind("{", max(done, at - MAX_RULE_CHARS), at)
        closing = css.find("}", opening, at + MAX_RULE_CHARS) if opening >= 0 else -1
        if closing >= at:
            for selector in css[max(css.rfind("}", done, opening) + 1, done) : opening].split(","):
                yield selector.rpartition(";")[2].strip(), css[opening + 1 : closing]
            done = at = closing


def _copy_inline(tree: LexborHTMLParser, selector: str, declarations: str) -> None:
    try:
        matched = tree.css(selector)
    except SelectolaxError:  # a browser would ignore the rule too
        return
    for node in matched:
        node.attrs["style"] = f"{declarations};{node.attrs.get('style') or ''}"
