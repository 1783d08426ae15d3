"""Just enough CSS to tell whether declarations hide text, and which simple selectors a page's sheets hide."""

import re
from dataclasses import dataclass, field
from enum import IntEnum

MAX_SHEET_CHARS = 2_000_000
MAX_RULE_CHARS = 2_000
OFF_SCREEN_PIXELS = -500

_MAY_HIDE = re.compile(r"none|hidden|collapse|transparent|clip|color|scale|:\s*(?:-\d\d|0|\.\d|1px)")
_HIDING_HINT = re.compile(
    r":(?:(?<=display:)\s*none|(?<=visibility:)\s*hidden|(?<=opacity:)\s*0\s*[;}!]|(?<=font-size:)\s*[01](?:px|pt)?\s*[;}!]"
    r"|\s*-\d{3,}+(?:px|em)|(?<=clip:)\s*rect|(?<=[;{\s]height:)\s*0|(?<=[;{\s]color:)\s*transparent)"
)
_SIMPLE_SELECTOR = re.compile(r"[a-z0-9]*+[.#][\w-]++")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_AT_RULE = re.compile(r"@(?:media|supports|container|keyframes|-webkit-keyframes)([^{;@]*+)\{")
_END_OF_AT_RULE = re.compile(r"\}\s*+\}")
_LENGTH = re.compile(r"(-?\d{0,9}\.?\d{1,9})\s*([a-z%]*)")
_PIXELS_IN = {"em": 16, "rem": 16, "vw": 10, "vh": 10, "%": 0.16, "pt": 1.3}
_NO_AREA = re.compile(r"rect\((?:[\s,]*+[01](?:px)?){4}\s*\)|inset\((?:50|100)%\)|circle\(0\w*\)|scale[xy]?\(0\)")
_NO_COLOUR = re.compile(r"transparent|rgba\([^()]*,\s*0(?:\.0+)?\s*\)")
_COLOUR_NAMES = {"white": "#ffffff", "#fff": "#ffffff", "rgb(255,255,255)": "#ffffff", "black": "#000000"}


class Hiding(IntEnum):
    NONE = 0
    FADED = 1  # where an entrance animation starts
    FOLDED = 2  # how scripts fold panels away, too
    CONCEALED = 3  # of no use but to keep text from the eye
    ZERO_FONT = 4  # inherited, so a child may set it back


def hiding(declarations: str) -> Hiding:
    """How the declarations of one rule or `style` attribute hide an element."""
    lowered = declarations.lower()
    if not _MAY_HIDE.search(lowered):
        return Hiding.NONE
    pairs = (part.partition(":") for part in _COMMENT.sub("", lowered).replace("!important", "").split(";"))
    style = {name.strip(): value.strip() for name, _, value in pairs}
    if _is_off_screen(style) or _is_colourless(style) or _is_clipped_away(style):
        return Hiding.CONCEALED
    if style.get("display") == "none" or style.get("visibility") in ("hidden", "collapse") or _has_no_room(style):
        return Hiding.FOLDED
    if _pixels(style.get("font-size"), 16) <= 1:
        return Hiding.ZERO_FONT
    if _pixels(style.get("opacity"), 1) < 0.05:
        moves = any(name.startswith(("transform", "transition", "animation", "will-change")) for name in style)
        return Hiding.NONE if moves else Hiding.FADED
    return Hiding.NONE


def _pixels(value: str | None, default: float) -> float:
    length = _LENGTH.fullmatch(value) if value else None
    return float(length[1]) * _PIXELS_IN.get(length[2], 1) if length else default


def _is_off_screen(style: dict[str, str]) -> bool:
    sides = ["text-indent", "margin-left"]
    if style.get("position") in ("absolute", "fixed", "relative"):
        sides += ("left", "top", "right")
    return any(_pixels(style[side], 0) <= OFF_SCREEN_PIXELS for side in sides if side in style)


def _is_colourless(style: dict[str, str]) -> bool:
    colour = style.get("color", "").replace(" ", "")
    if not colour or any(name.endswith(("background-clip", "text-stroke", "text-fill-color")) for name in style):
        return False
    behind = (style.get("background-color") or style.get("background", "")).replace(" ", "")
    same = _COLOUR_NAMES.get(colour, colour) == _COLOUR_NAMES.get(behind, behind)
    return (same and colour not in ("inherit", "initial", "unset")) or bool(_NO_COLOUR.fullmatch(colour))


def _is_clipped_away(style: dict[str, str]) -> bool:
    return any(_NO_AREA.fullmatch(style[name]) for name in ("clip", "clip-path", "transform") if name in style)


def _has_no_room(style: dict[str, str]) -> bool:
    if style.get("overflow") not in ("hidden", "clip") or "padding-bottom" in style or "padding-top" in style:
        return False
    return any(_pixels(style.get(side), 16) <= 1 for side in ("height", "max-height", "width", "max-width"))


@dataclass(slots=True)
class Sheet:
    """The rules of a page's `<style>` elements that hide a `.class`, an `#id` or a `tag.class` on every screen."""

    css: str
    _rules: dict[str, str] = field(default_factory=dict)
    _classes: set[str] = field(default_factory=set)
    _verdicts: dict[str, Hiding] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.css = _COMMENT.sub("", self.css[:MAX_SHEET_CHARS])
        css, done = _unconditional(self.css), 0
        for hint in _HIDING_HINT.finditer(css):
            at = hint.start()
            opening = css.rfind("{", max(done, at - MAX_RULE_CHARS), at)
            closing = css.find("}", at, at + MAX_RULE_CHARS) if opening >= 0 else -1
            if closing < 0:
                continue
            for selector in css[max(css.rfind("}", done, opening) + 1, done) : opening].split(","):
                if _SIMPLE_SELECTOR.fullmatch(selector := selector.rpartition(";")[2].strip()):
                    self._rules[selector] = f"{self._rules.get(selector, '')};{css[opening + 1 : closing]}"
            done = closing
        self._classes = {selector.partition(".")[2] for selector in self._rules}

    def hides_any(self, classes: list[str]) -> bool:
        """A quick check that errs towards yes."""
        return not self._classes.isdisjoint(classes)

    def hiding(self, tag: str, name: str) -> Hiding:
        """How the sheet hides a `tag` element with this `.class` or `#id`."""
        selector = name if name in self._rules else tag + name
        if selector not in self._rules:
            return Hiding.NONE
        if selector not in self._verdicts:
            verdict = hiding(self._rules[selector])
            self._verdicts[selector] = Hiding.NONE if verdict and self._is_shown_again(name) else verdict
        return self._verdicts[selector]

    def _is_shown_again(self, name: str) -> bool:
        """Whether another rule, for some state or screen, makes the element visible."""
        at = -1
        for _ in range(_MAX_MENTIONS):
            if (at := self.css.find(name, at + 1)) < 0:
                break
            if _SHOWS.match(self.css, at + len(name), at + MAX_RULE_CHARS):
                return True
        return False


_MAX_MENTIONS = 50
_SHOWS = re.compile(
    r"(?![\w-])[^\s,{}>+~]*+\s*+(?:,[^{}]*+)?\{[^}]*?"
    r"(?:display:\s*+(?!none)|visibility:\s*visible|opacity:\s*1|max-height:\s*+(?!0)|animation)"
)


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
