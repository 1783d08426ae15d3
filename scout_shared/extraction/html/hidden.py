"""Tells the reader that text was left out because nobody can see it, without crying wolf over menus."""

import re
from collections.abc import Sequence

from selectolax.lexbor import LexborNode

from scout_shared.document import Notice
from scout_shared.extraction.html.layout import Block, Box, Layout

MIN_SENTENCE_CHARS = 25
MAX_EXAMINED = 300  # hidden elements
MAX_ANCESTORS = 6  # that are searched for a sign of a widget

_WIDGET_TAGS = frozenset({"nav", "header", "footer", "form", "dialog", "button", "label", "aside"})
_WIDGET_NAME = re.compile(
    r"menu|nav|modal|dialog|pop|drop|tooltip|cookie|consent|search|login|cart|form|error|success|alert|toast|share",
    re.IGNORECASE,
)


def hidden_text_notice(layout: Layout, kept: Sequence[Block]) -> Notice | None:
    """The text itself is withheld, since hiding it is how a page would slip orders to an agent."""
    shown = " ".join([block.text for block in kept]) if layout.hidden else ""
    texts = [_sentences(node) for node, box in layout.hidden[:MAX_EXAMINED] if not _is_widget(node, box)]
    unseen = [text for text in texts if len(text) >= MIN_SENTENCE_CHARS and text[:100] not in shown]
    if not unseen:
        return None
    places = "1 place" if len(unseen) == 1 else f"{len(unseen)} places"
    return Notice("hidden_text", f"Removed {sum(map(len, unseen)):,} characters that no visitor can see, in {places}.")


def _is_widget(node: LexborNode, box: Box) -> bool:
    elements = [(node.tag, node.attributes)]
    while len(elements) <= MAX_ANCESTORS and box.tag not in ("article", "main", "body"):
        elements.append((box.tag, box.attributes))
        box = box.parent
    return any(
        tag in _WIDGET_TAGS or _WIDGET_NAME.search(f"{named.get('class')} {named.get('id')} {named.get('role')}")
        for tag, named in elements
    )


def _sentences(node: LexborNode) -> str:
    """Its text, unless that is mostly links, controls or data."""
    if node.css_first("input, select, button, script, style") is not None:
        return ""
    text = " ".join(node.text().split())
    linked = sum(len(link.text(strip=True)) for link in node.css("a"))
    is_prose = 2 * linked < len(text) and text[:1] not in "{[" and (text.count(" ") >= 3 or not text.isascii())
    return text if is_prose else ""
