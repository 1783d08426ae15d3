"""The words that a page's markup and text use for a part of it, for the two linear models."""

import re

from scout_shared.extraction.html.layout import Box
from scout_shared.extraction.html.shape import Shape
from scout_shared.extraction.html.units import Unit

PAGE_WIDE = 0.9  # a box with this share of the text says nothing about its parts
MAX_NAME_CHARS = 200
OPENING_CHARS = 45

_NAME_PART = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])")
_WORD = re.compile(r"[a-z_ß-ӿ]+|[0-9©|»›→…@$€£%?:]")  # in the scripts that the model has words for


def labels(shape: Shape) -> list[str]:
    """What each box is called. Most of a page's boxes share their label with others."""
    most = PAGE_WIDE * shape.chars_before[-1]
    return [_label(box) if chars < most else "" for box, chars in zip(shape.boxes, shape.box_chars, strict=True)]


def _label(box: Box) -> str:
    attributes = box.attributes
    if not attributes:
        return box.tag
    get = attributes.get
    marks = " ariahidden" if get("aria-hidden") == "true" else ""
    names = f"{get('id') or ''} {get('role') or ''} {get('itemprop') or ''} {get('data-testid') or ''}{marks}"
    return f"{box.tag} {names} {get('class') or ''}"[:MAX_NAME_CHARS]


def label_tokens(label: str) -> set[str]:
    tag, _, names = label.partition(" ")
    return {f"<{tag}>", *" ".join(_NAME_PART.findall(names)).lower().split(), *names.split()} if tag else set()


def text_tokens(unit: Unit) -> set[str]:
    words = _WORD.findall(unit.text[:OPENING_CHARS].lower())
    tokens = {*words, f"^{words[0] if words else ''}", f"{unit.text[-1]}$", f"#{len(unit.text).bit_length()}"}
    if name := unit.first.inline_class:
        tokens.update([f".{part.lower()}" for part in _NAME_PART.findall(name, 0, OPENING_CHARS)])
    return tokens
