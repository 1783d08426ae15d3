"""Marks text from the web as data, in a way that the text itself cannot undo."""

import hashlib
import re

from scout_shared.text.markup import one_line, visible

_MARKER = re.compile(r"<(?=\s{0,8}/?\s{0,8}untrusted)", re.IGNORECASE)
_LABEL = re.compile(r"\[((?:SR|E)\d+)\]")


def fenced(text: str) -> str:
    """The markers carry a digest of what they enclose, which that text cannot itself contain."""
    text = _MARKER.sub("&lt;", visible(text))
    tag = f"untrusted-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
    return f"<{tag}>\n{text}\n</{tag}>"


def unlabelled(text: str) -> str:
    """So that a page cannot pose as one more hit or passage."""
    return _LABEL.sub(r"(\1)", visible(text))


def inline(text: str, most: int | None = None) -> str:
    """For a title, an address or a message that must stay on its own line."""
    return _MARKER.sub("&lt;", unlabelled(one_line(text, most)))
