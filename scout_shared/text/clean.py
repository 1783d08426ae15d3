"""Removes what a reader cannot see, since a model can: control, zero-width, bidi and tag characters."""

import re
import unicodedata

_JOINERS = "\u200c\u200d"
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\ufffe\uffff\U000e0000-\U000e0fff]+"
)
_REGION_FLAG = re.compile("[\U000e0061-\U000e007a]{5}\U000e007f")
_BLACK_FLAG = "\U0001f3f4"


def visible(text: str) -> str:
    """`text` less its invisible characters, except those that spell a word or an emoji."""
    return _INVISIBLE.sub(_needed, text)


def one_line(text: str, most: int | None = None) -> str:
    """Visible text on one line. Past `most` characters it is cut, at a word if possible, and ends in an ellipsis."""
    line = " ".join(visible(text).split())
    if most is None or len(line) <= most:
        return line
    space = line.rfind(" ", most * 3 // 4, most)
    return line[: space if space > 0 else most - 1].rstrip(" ,;:") + "…"


def _needed(run: re.Match[str]) -> str:
    marks, text = run.group(), run.string
    before, after = text[run.start() - 1 : run.start()], text[run.end() : run.end() + 1]
    if not before:
        return ""
    if before == _BLACK_FLAG and _REGION_FLAG.fullmatch(marks):
        return marks
    if marks in ("\ufe0f", "\ufe0f\u200d") and (not before.isascii() or after == "\u20e3"):
        return marks
    if len(marks) == 1 and marks in _JOINERS and _takes_joiners(before):
        return marks
    return ""


def _takes_joiners(character: str) -> bool:
    """Arabic, Indic and South-East Asian scripts spell with joiners, and so do emoji."""
    return "\u0600" <= character <= "\u1cff" or unicodedata.category(character) in ("So", "Sk")
