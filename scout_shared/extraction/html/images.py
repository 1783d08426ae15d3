"""Which images say something, and where their files are."""

import re

from scout_shared.extraction.html.layout import IMAGE, TEX, Attributes, Run

MAX_ICON_PIXELS = 48

_SOURCES = ("data-src", "data-lazy-src", "data-original", "src")  # lazy loaders leave a placeholder in `src`
_SAYS_NOTHING = (
    r"(?:image|img|photo|picture|icon|logo|thumbnail|banner|alt|bild|foto)?[\W\d_]*|\S+\.(?:png|jpe?g|gif|webp|svg)"
)
_FORMULA_CLASSES = frozenset({"latex", "tex", "math", "equation", "mwe-math-fallback-image-inline"})


def image_run(attributes: Attributes) -> Run | None:
    """An image is worth its tokens only if it has alt text. Emoji and formulae become that text."""
    alt = (attributes.get("alt") or "").strip()
    if not alt:
        return None
    classes = attributes.get("class") or ""
    if not _FORMULA_CLASSES.isdisjoint(classes.split()):
        return f"${alt.strip('$')}$", TEX, None
    if "emoji" in classes or "smil" in classes or alt[0] == alt[-1] == ":":
        return alt, 0, None
    if "avatar" in classes or _is_icon(attributes.get("width") or "") or re.fullmatch(_SAYS_NOTHING, alt.lower()):
        return None
    sources = (attributes.get(name) for name in _SOURCES)
    return alt, IMAGE, next((source for source in sources if source and not source.startswith("data:")), None)


def _is_icon(width: str) -> bool:
    return len(width) <= 2 and width.isdecimal() and int(width) <= MAX_ICON_PIXELS
