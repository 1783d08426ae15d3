"""The rules of a page's own `<style>` elements that hide something on every screen."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from scout_shared.extraction.html.styles import COMMENT, Hiding, hiding

MAX_SHEET_CHARS = 2_000_000
MAX_RULE_CHARS = 2_000
SMALL_SHEET_CHARS = 10_000  # up to which every rule is read; a larger sheet is searched for the usual spellings
MAX_COMPOUND_SELECTORS = 10  # each costs a pass over the page
MAX_SEARCHED_NAMES = 200  # each costs a pass over the sheet
MAX_MENTIONS = 50  # of a name, that are searched for a rule that shows it again

_ANY_RULE = re.compile(":")
_LIKELY_RULE = re.compile(
    r":(?:(?<=display:) ?none|(?<=visibility:) ?hidden|(?<=opacity:) ?0[;}! ]|(?<=font-size:) ?[01](?:px)?[;}! ]"
    r"| ?-\d{3,}+(?:px|em)|(?<=clip:) ?rect|(?<=[;{\s]height:) ?0|(?<=[;{\s]color:) ?transparent)"
)
_SIMPLE_SELECTOR = re.compile(r"[a-z0-9]*+[.#][\w-]++")
_COMPOUND_SELECTOR = re.compile(r"(?:[\w.#-]++[ >]*+){1,3}")
_NAME = re.compile(r"[.#][\w-]+")
_AT_RULE = re.compile(r"@(?:media|supports|container|keyframes|-webkit-keyframes)([^{;@]*+)\{")
_END_OF_AT_RULE = re.compile(r"\}\s*+\}")
_SHOWS = re.compile(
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
            if _SIMPLE_SELECTOR.fullmatch(selector):
                self._rules[selector] = f"{self._rules.get(selector, '')[-MAX_RULE_CHARS:]};{declarations}"
            elif is_small and self._hides_for_good(selector, declarations):
                compound.append((selector, declarations))
        self._classes = {selector.partition(".")[2] for selector in self._rules}
        for selector, declarations in compound[-MAX_COMPOUND_SELECTORS:]:
            _copy_inline(tree, selector, declarations)

    @property
    def paints(self) -> bool:
        return "background" in self._css or "@import" in self._css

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
        names = _NAME.findall(selector) if _COMPOUND_SELECTOR.fullmatch(selector) else []
        if not names or any(name.endswith("js") for name in names):  # a state that scripts end
            return False
        return bool(hiding(declarations)) and not self._is_shown_again(names[-1])

    def _is_shown_again(self, name: str) -> bool:
        """Whether another rule, for some state or screen, makes the element visible."""
        at = -1
        for _ in range(MAX_MENTIONS):
            if (at := self._css.find(name, at + 1)) < 0:
                break
            if _SHOWS.match(self._css, at + len(name), at + MAX_RULE_CHARS):
                return True
        return False


def _applies(style: LexborNode) -> bool:
    for_scriptless = style.parent is not None and style.parent.tag == "noscript"
    return not for_scriptless and (style.attributes.get("media") or "all") in ("all", "screen")


def _unconditional(css: str) -> str:
    """`css` less the rules that hold only in print, at some widths, or during an animation."""
    parts, at = [], 0
    while rule := _AT_RULE.search(css, at):
        parts.append(css[at : rule.start()])
        at = rule.end()
        if rule[1].strip() not in ("screen", "all"):
            end = _END_OF_AT_RULE.search(css, at)
            at = end.end() if end else len(css)
    return "".join([*parts, css[at:]])


def _rules(css: str, sign: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    """Each selector, with its declarations, of the rules in which `sign` is found."""
    done = at = 0
    while found := sign.search(css, at):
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
