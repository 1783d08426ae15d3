"""A page's body as HTML, without its scripts and styles, and with absolute links. It is not made safe to display."""

from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scout_shared.extraction.html.links import UrlResolver

_NOT_CONTENT = frozenset({"head", "script", "style", "noscript", "template", "meta", "link", "base", "-comment"})
_MENUS = frozenset({"nav", "header", "footer", "aside"})
_CONTENT = frozenset({"main", "article"})


def cleaned_html(tree: LexborHTMLParser, url: str, unwanted: Iterable[LexborNode], *, without_menus: bool) -> str:
    """Changes `tree`. An article keeps its own header and footer."""
    resolver, left_out = UrlResolver(tree, url), {node.mem_id for node in unwanted}
    if tree.root is None or tree.root.mem_id in left_out:
        return ""
    pending = [(tree.root, without_menus)]
    while pending:
        parent, drops_menus = pending.pop()
        for node in list(parent.iter(include_text=True)):
            is_menu = drops_menus and node.tag in _MENUS and node.css_first("h1, main") is None
            if is_menu or node.mem_id in left_out or node.tag in _NOT_CONTENT:
                node.decompose()
            elif node.is_element_node:
                for name in ("href", "src"):
                    if address := resolver.absolute(node.attrs.get(name)):
                        node.attrs[name] = address
                pending.append((node, drops_menus and node.tag not in _CONTENT))
    return tree.root.html or ""
