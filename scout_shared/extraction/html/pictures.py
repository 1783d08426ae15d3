"""What stands in the text for an image, an icon or a frame."""

import re
from itertools import islice

from selectolax.lexbor import LexborNode

from scout_shared.extraction.html import maths
from scout_shared.extraction.html.blocks import FRAME, IMAGE, TEX, Attributes, Run, collapsed
from scout_shared.extraction.html.visibility import FOR_SCREEN_READERS

MAX_ICON_PIXELS = 48
MAX_ICON_WORDS, MAX_ICON_CHARS = 3, 24  # of an icon's name, which no visitor sees and so must not hold a sentence
_PARTS_SEARCHED = 8  # of a cell, for its icon

_SOURCES = ("data-src", "data-lazy-src", "data-original", "src")  # lazy loaders leave a placeholder in `src`
_GENERIC_ALT = re.compile(
    r"(?:image|img|photo|picture|icon|logo|thumbnail|banner|alt|bild|foto)?[\W\d_]*|\S+\.(?:png|jpe?g|gif|webp|svg)"
)
# As icon fonts and icon files name them: `fa-check`, `lucide-x`, `icon_cross.svg`.
_MARK = re.compile(
    r"(?=[cdnortxy])(?<![a-z])(?:(?P<yes>check(?:mark)?|tick|yes|done|(?<=icon-)ok)|times|xmark|cross|close"
    r"|(?<=[a-z]-)x(?!-?\d)|(?<=icon-)(?:no|remove)(?!-))(?:icon)?(?![a-z])"
)
_ANSWER = re.compile(r"(?i)(?P<yes>yes|included|supported)|no|not (?:included|supported)")
_UTILITY_CLASS = re.compile(r"\S*(?:translate|overflow|gap|space|scale|inset|border)-x\S*")


def image_run(attributes: Attributes) -> Run | None:
    """None for an image without useful alt text. Emoji become their alt text, and formulae their TeX."""
    if tex := maths.pictured_tex(attributes):
        return tex, TEX, None
    if not (alt := (attributes.get("alt") or "").strip()):
        return None
    classes = attributes.get("class") or ""
    if "emoji" in classes or "smil" in classes or alt[0] == alt[-1] == ":":
        return alt, 0, None
    if "avatar" in classes or _is_tiny(attributes.get("width")) or _GENERIC_ALT.fullmatch(alt.lower()):
        return None
    return alt, IMAGE, _source(attributes)


def frame_run(attributes: Attributes) -> Run | None:
    """None for a frame that is too small to show anything, or that a script fills."""
    source = _source(attributes)
    if not source or source.startswith(("about:", "javascript:")) or attributes.get("aria-hidden") == "true":
        return None
    if _is_tiny(attributes.get("width")) or _is_tiny(attributes.get("height")):
        return None
    return attributes.get("title") or "", IMAGE | FRAME, source


def document_run(attributes: Attributes) -> Run | None:
    """For an `<object>` or an `<embed>`. None unless it shows a PDF."""
    source = attributes.get("data") or attributes.get("src") or ""
    is_pdf = attributes.get("type") == "application/pdf" or source.lower().endswith(".pdf")
    return frame_run({**attributes, "src": source}) if is_pdf else None


def _source(attributes: Attributes) -> str | None:
    for name in _SOURCES:
        if (source := attributes.get(name)) and source[:5] != "data:":
            return source
    return None


def _is_tiny(pixels: str | None) -> bool:
    return pixels is not None and len(pixels) <= 2 and pixels.isdecimal() and int(pixels) <= MAX_ICON_PIXELS


def said_yes_or_no(icon: LexborNode) -> str:
    """A tick or a cross for an icon whose name for screen readers is one. Within a sentence, only this is trusted."""
    said = _ANSWER.fullmatch(icon.attrs.get("aria-label") or icon.attrs.get("alt") or "")
    return "" if said is None else "✓" if said["yes"] else "✗"


def yes_or_no(icon: LexborNode) -> str:
    """A tick or a cross for an icon that is named as one, and otherwise nothing."""
    if said := said_yes_or_no(icon):
        return said
    get = icon.attributes.get
    file = (get("src") or "")[-40:].rpartition("/")[2]
    names = f"{get('class')} {get('data-icon')} {get('data-testid')} {get('aria-label')} {file}"
    if icon.tag == "svg" and (use := next(icon.iter(), None)) and use.tag == "use":
        names += " ".join(f" {value}".rpartition("#")[2] for value in use.attributes.values())
    elif "material-" in names:  # these fonts draw the icon that the text names
        names += f" {icon.text()}"
    names = names[:300].lower()
    mark = _MARK.search(_UTILITY_CLASS.sub("", names) if "-x" in names else names)
    return "" if mark is None else "✓" if mark["yes"] else "✗"


def cell_icon(cell: LexborNode) -> str:
    """What the icon in a cell with no text means: its name for screen readers, or else a tick or a cross."""
    parts = [node for node in islice(cell.traverse(), _PARTS_SEARCHED) if node.is_element_node]
    if box := next((node.attributes for node in parts if node.tag == "input"), None):
        is_answer = box.get("type") == "checkbox" and "disabled" in box and "hidden" not in box
        return "" if not is_answer else "✓" if "checked" in box else "✗"
    if any(node.tag in ("button", "input") or "hidden" in node.attributes for node in parts):
        return ""
    names = (collapsed(_accessible_name(node)) for node in parts)
    brief = (name for name in names if 0 < len(name) <= MAX_ICON_CHARS and name.count(" ") < MAX_ICON_WORDS)
    return next(brief, "") or next(filter(None, map(yes_or_no, parts)), "")


def _accessible_name(node: LexborNode) -> str:
    get = node.attributes.get
    if node.tag == "title" or not FOR_SCREEN_READERS.isdisjoint((get("class") or "").split()):
        return node.text()
    return get("aria-label") or get("alt") or get("title") or ""
