"""Tells the reader that text was left out because nobody can see it, without crying wolf over menus."""

import re
from collections.abc import Sequence

from selectolax.lexbor import LexborNode

from scout_shared.document import Notice
from scout_shared.extraction.html.layout import Block, Box, Layout, collapsed
from scout_shared.extraction.html.visibility import FOR_SCREEN_READERS

MIN_SENTENCE_CHARS = 25
MAX_EXAMINED = 300  # hidden elements
MAX_COMPARED_CHARS = 200_000  # of the kept text, in which a hidden copy of it is looked for
MAX_ANCESTORS = 6  # that are searched for a sign of a widget

_TAG_TEXT = "[\U000e0020-\U000e007e]{8,}"  # invisible copies of ASCII, longer than those that spell a flag
_NOT_PROSE = frozenset({"input", "select", "button", "script", "style"})
_WIDGET_TAGS = frozenset({"nav", "header", "footer", "form", "dialog", "button", "label", "aside"})
_WIDGET_NAME = (
    r"menu|nav|modal|dialog|pop|drop|tooltip|cookie|consent|search|login|cart|form|error|success|alert|toast|share"
)


def hidden_text_notice(layout: Layout, kept: Sequence[Block]) -> Notice | None:
    """The text itself is withheld, since hiding it is how a page would slip orders to an agent."""
    texts = [_sentences(node, box) for node, box in layout.hidden[:MAX_EXAMINED]]
    shown = " ".join([block.text for block in kept])[:MAX_COMPARED_CHARS] if any(texts) else ""
    unseen = [text for text in texts if text and text[:100] not in shown]
    unseen += [run for block in kept if not block.text.isprintable() for run in re.findall(_TAG_TEXT, block.text)]
    if not unseen:
        return None
    places = "1 place" if len(unseen) == 1 else f"{len(unseen)} places"
    return Notice("hidden_text", f"Removed {sum(map(len, unseen)):,} characters that no visitor can see, in {places}.")


def _is_widget(node: LexborNode, box: Box) -> bool:
    elements = [(node.tag, node.attributes)]
    while len(elements) <= MAX_ANCESTORS and box.tag not in ("article", "main", "body"):
        elements.append((box.tag, box.attributes))
        box = box.parent
    if any(tag in _WIDGET_TAGS for tag, _ in elements):
        return True
    names = " ".join([named.get(key) or "" for _, named in elements for key in ("class", "id", "role")])
    return re.search(_WIDGET_NAME, names.lower()) is not None


def _sentences(node: LexborNode, box: Box) -> str:
    """Its text, unless that is a label, a widget's, or mostly links or data."""
    text = node.text().strip()
    if len(text) < MIN_SENTENCE_CHARS or _is_widget(node, box):
        return ""
    linked = 0
    for inner in node.traverse():
        if inner.tag in _NOT_PROSE:
            return ""
        linked += len(inner.text(strip=True)) if inner.tag == "a" else 0
    text = collapsed(text)
    if not FOR_SCREEN_READERS.isdisjoint((node.attributes.get("class") or "").split()) and text[-1:] not in ".!":
        return ""
    has_words = len(text) >= MIN_SENTENCE_CHARS and (text.count(" ") >= 3 or not text.isascii())
    return text if has_words and 2 * linked < len(text) and text[0] not in "{[" else ""
