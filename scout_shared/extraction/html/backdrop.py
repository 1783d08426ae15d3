"""Finds text in the colour of what lies behind it, on pages that give all of their own styling."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scout_shared.extraction.html.sheet import Sheet
from scout_shared.extraction.html.styles import background_of, colour_name, properties

MAX_ANCESTORS = 30  # that are searched for a background

_CANVAS = "#ffffff"


def is_self_contained(tree: LexborHTMLParser, sheet: Sheet) -> bool:
    """Whether it is a whole page, on which nothing that Scout cannot follow may paint a background."""
    outside = tree.css_first('link[rel~="stylesheet"], script[src], [background]')
    return outside is None and not sheet.paints_unseen and tree.css_first("title") is not None


def blends_in(node: LexborNode, sheet: Sheet) -> bool:
    colour = _style(node, sheet).get("color") or (node.attributes.get("color") if node.tag == "font" else None)
    if not colour or any(child.attributes for child in node.iter()):  # a child may have colours of its own
        return False
    return colour_name(colour) == _behind(node, sheet)


def _behind(node: LexborNode, sheet: Sheet) -> str | None:
    for _ in range(MAX_ANCESTORS):
        style = _style(node, sheet)
        if paint := background_of(style) or colour_name(node.attributes.get("bgcolor") or ""):
            return paint
        if style.get("position") in ("absolute", "fixed"):  # it may lie over a picture
            return None
        if node.tag == "html" or node.parent is None:
            return _CANVAS
        node = node.parent
    return None


def _style(node: LexborNode, sheet: Sheet) -> dict[str, str]:
    return properties(f"{sheet.declarations(node)};{node.attributes.get('style') or ''}")
