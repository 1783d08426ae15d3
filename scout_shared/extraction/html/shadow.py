"""Puts declarative shadow DOM where a browser shows it: in its host, with the host's children in its slots."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scout_shared.errors import ScoutError
from scout_shared.extraction.html.css import StyleSheet

MAX_SHADOW_ELEMENTS = 500_000  # each counted once for every host around it

# The parser keeps a template's content out of the tree. This element stays in, and shields its content in the same way.
_PLACEHOLDER_TAG = "marquee"
_TEMPLATE_TAG = re.compile(
    r"(?is)<!--.*?(?:-->|\Z)|<(script|style|textarea|title)[\s/>].*?(?:</\1|\Z)"
    r"|<(?P<end>/?)template(?=[\s/>])(?P<rest>[^<>]*+)"
)
_MODE = re.compile(r"""(?i)\sshadowrootmode\s*+=\s*+["']?(?:open|closed)\b""")


def with_roots_exposed(html: str) -> str:
    """`html`, with the templates that are shadow roots renamed so that `flatten` can reach into them."""
    are_roots: list[bool] = []

    def rename(tag: re.Match[str]) -> str:
        if tag["rest"] is None:
            return tag[0]
        if tag["end"]:
            return f"</{_PLACEHOLDER_TAG}" if are_roots and are_roots.pop() else tag[0]
        are_roots.append(_MODE.search(tag["rest"]) is not None)
        return f"<{_PLACEHOLDER_TAG}{tag['rest']}" if are_roots[-1] else tag[0]

    return _TEMPLATE_TAG.sub(rename, html)


def flatten(tree: LexborHTMLParser) -> None:
    """Inner hosts go first, so that the slots and styles still in a root are its own. May raise `too_large`."""
    hosts = {host.mem_id: host for root in tree.css(f"{_PLACEHOLDER_TAG}[shadowrootmode]") if (host := root.parent)}
    order = [node for node in tree.root.traverse() if node.mem_id in hosts] if tree.root and hosts else []
    elements = 0
    for host in reversed(order):
        if (elements := elements + sum(1 for _ in host.traverse())) > MAX_SHADOW_ELEMENTS:
            raise ScoutError("too_large", "The page's shadow DOM is too large or nested too deep. Try another source.")
        root = next(
            child for child in host.iter() if child.tag == _PLACEHOLDER_TAG and "shadowrootmode" in child.attributes
        )
        _confine_styles(root)
        _fill_slots(root, [child for child in host.iter(include_text=True) if child.mem_id != root.mem_id])
        root.unwrap(delete_empty=True)


def _confine_styles(root: LexborNode) -> None:
    """A root's rules hold only inside it, so those that hide move onto its elements."""
    if not (styles := root.css("style")):
        return
    sheet = StyleSheet(LexborHTMLParser("".join([style.html or "" for style in styles])))
    for style in styles:
        style.decompose()
    for node in root.css("[class], [id]"):
        names = [f"#{node.id}", *(f".{name}" for name in (node.attributes.get("class") or "").split())]
        if any(sheet.hiding(node.tag or "", name) for name in names):
            node.attrs["style"] = f"{sheet.declarations(node)};{node.attributes.get('style') or ''}"


def _fill_slots(root: LexborNode, children: Iterable[LexborNode]) -> None:
    """A child that no slot takes is not shown, and a slot that takes none shows its own content."""
    slots = root.css("slot")
    by_name = {slot.attributes.get("name") or "": slot for slot in reversed(slots)}
    filled = set()
    for child in children:
        slot = by_name.get(child.attributes.get("slot") or "" if child.is_element_node else "")
        if slot is None and child.is_element_node:
            child.attrs["style"] = "display:none"
            continue
        if slot is not None and not child.is_comment_node:
            slot.insert_before(child)
            if child.is_element_node or (child.text_content or "").strip():
                filled.add(slot.mem_id)
        child.decompose()
    for slot in reversed(slots):
        if slot.mem_id in filled:
            slot.decompose()
        else:
            slot.unwrap(delete_empty=True)
