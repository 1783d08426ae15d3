"""Just enough CSS to tell whether declarations hide text."""

import re
from enum import IntEnum

OFF_SCREEN_PIXELS = -500

_MAY_HIDE = r"none|hidden|collapse|clip|(?<!-)color|scale|translate|opacity|font-size|:\s*-\d\d"
COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_LENGTH = r"(-?\d{0,9}\.?\d{1,9})\s*([a-z%]*)"
_PIXELS_IN = {"em": 16, "rem": 16, "vw": 10, "vh": 10, "%": 0.16, "pt": 1.3}
_NO_AREA = r"rect\((?:[\s,]*+[01](?:px)?){4}\s*\)|inset\((?:50|100)%\)|circle\(0\w*\)|(?:scale[xy]?|opacity)\(0\)"
_NO_COLOUR = r"transparent|rgba\([^()]*,\s*0(?:\.0+)?\s*\)|#[0-9a-f]{6}00"
_MOVED_AWAY = r"translate[xy]?\(-\d{4,9}px"
_WHITE = dict.fromkeys(("white", "#fff", "rgb(255,255,255)"), "#ffffff")
_COLOUR_NAMES = _WHITE | dict.fromkeys(("black", "#000", "rgb(0,0,0)"), "#000000")


class Hiding(IntEnum):
    NONE = 0
    FADED = 1  # where an entrance animation starts
    FOLDED = 2  # how scripts fold panels away, too
    CONCEALED = 3  # of no use but to keep text from the eye
    ZERO_FONT = 4  # inherited, so a child may set it back


def hiding(declarations: str) -> Hiding:
    """How the declarations of one rule or `style` attribute hide an element."""
    if not re.search(_MAY_HIDE, declarations.lower()):
        return Hiding.NONE
    style = properties(declarations)
    if _is_off_screen(style) or _is_colourless(style) or _is_clipped_away(style):
        return Hiding.CONCEALED
    visibility = style.get("visibility") or style.get("content-visibility")
    if style.get("display") == "none" or visibility in ("hidden", "collapse") or _has_no_room(style):
        return Hiding.FOLDED
    if _pixels(style.get("font-size"), 16) <= 1:
        return Hiding.ZERO_FONT
    if _pixels(style.get("opacity"), 1) < 0.05:
        moves = any(name.startswith(("transform", "transition", "animation", "will-change")) for name in style)
        return Hiding.NONE if moves else Hiding.FADED
    return Hiding.NONE


def properties(declarations: str) -> dict[str, str]:
    bare = COMMENT.sub("", declarations.lower()).replace("!important", "")
    return {name.strip(): value.strip() for name, _, value in (part.partition(":") for part in bare.split(";"))}


def colour_name(value: str) -> str:
    """One spelling for the colours that text is usually hidden with."""
    bare = value.lower().replace(" ", "")
    return _COLOUR_NAMES.get(bare, bare)


def background_of(style: dict[str, str]) -> str:
    return colour_name(style.get("background-image") or style.get("background-color") or style.get("background", ""))


def _pixels(value: str | None, default: float) -> float:
    length = re.fullmatch(_LENGTH, value) if value else None
    return float(length[1]) * _PIXELS_IN.get(length[2], 1) if length else default


def _is_off_screen(style: dict[str, str]) -> bool:
    if "transform" in style and re.match(_MOVED_AWAY, style["transform"]):
        return True
    sides = ["text-indent", "margin-left"]
    if style.get("position") in ("absolute", "fixed", "relative"):
        sides += ("left", "top", "right")
    return any(_pixels(style[side], 0) <= OFF_SCREEN_PIXELS for side in sides if side in style)


def _is_colourless(style: dict[str, str]) -> bool:
    colour = colour_name(style.get("color", ""))
    if not colour or any(name.endswith(("background-clip", "text-stroke", "text-fill-color")) for name in style):
        return False
    same = colour == background_of(style) and colour not in ("inherit", "initial", "unset")
    return same or bool(re.fullmatch(_NO_COLOUR, colour))


def _is_clipped_away(style: dict[str, str]) -> bool:
    shapers = ("clip", "clip-path", "transform", "filter")
    return any(re.fullmatch(_NO_AREA, style[name]) for name in shapers if name in style)


def _has_no_room(style: dict[str, str]) -> bool:
    if style.get("overflow") not in ("hidden", "clip") or "padding-bottom" in style or "padding-top" in style:
        return False
    return any(_pixels(style.get(side), 16) <= 1 for side in ("height", "max-height", "width", "max-width"))
