"""Just enough CSS to tell whether declarations hide text."""

import re
from enum import IntEnum

OFF_SCREEN_PIXELS = -500

_MAY_HIDE = re.compile(r"none|hidden|collapse|transparent|clip|color|scale|:\s*(?:-\d\d|0|\.\d|1px)")
COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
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
    pairs = (part.partition(":") for part in COMMENT.sub("", lowered).replace("!important", "").split(";"))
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
