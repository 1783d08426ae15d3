"""Recognises markup that was saved as data: React elements, and the rich text of the common content systems."""

import re
from dataclasses import dataclass, field
from html import escape
from typing import Any

_TAGS = frozenset(
    """a article b blockquote br code dd details div dl dt em figcaption figure h1 h2 h3 h4 h5 h6 hr i li main ol p pre
    section span strong sub summary sup table tbody td th thead tr ul""".split()  # noqa: SIM905
)
_LEFT_OUT = frozenset(
    """aside button dialog footer form head link meta nav noscript script select style svg template
    title""".split()  # noqa: SIM905
)
# Type names, less case and punctuation, from Contentful, ProseMirror, Lexical, Slate, Sanity, Prismic and mdast.
_ALIASES = {
    alias: tag
    for tag, aliases in {
        "p": "paragraph normal",
        "h2": "heading header headingtwo",
        "h3": "headingthree",
        "ul": "list unorderedlist bulletlist bulletedlist",
        "ol": "orderedlist numberedlist",
        "li": "listitem olistitem",
        "a": "link hyperlink autolink",
        "blockquote": "quote",
        "pre": "codeblock preformatted",
        "code": "inlinecode",
        "br": "hardbreak linebreak break",
        "tr": "tablerow",
        "td": "tablecell",
        "th": "tableheadercell tableheader",
        "span": "text entryhyperlink assethyperlink itemlink emphasis",
    }.items()
    for alias in aliases.split()
} | {f"heading{level}": f"h{level}" for level in range(1, 7)}
_TYPE_KEYS = ("tagName", "tag", "name", "style", "nodeType", "type", "_type", "kind")
_CONTENT_KEYS = ("children", "content", "text", "value", "data")
_NOT_LETTERS = re.compile(r"[\W_]")


@dataclass(frozen=True, slots=True)
class Node:
    opening: str = ""
    closing: str = ""
    content: Any = None  # strings in here are text that a visitor sees
    properties: dict[str, Any] = field(default_factory=dict)  # a component's data, which may hold anything


def as_node(value: Any, in_markup: bool) -> Node | None:
    if isinstance(value, list):
        is_element = len(value) >= 4 and value[0] == "$" and isinstance(value[3], dict)
        return _element(value[1], value[3]) if is_element else None
    return _rich_text(value, in_markup)


def _element(kind: Any, properties: dict[str, Any]) -> Node:
    tag = kind if isinstance(kind, str) else ""
    if tag in _LEFT_OUT or properties.get("hidden") is True:
        return Node()
    children, raw = properties.get("children"), properties.get("dangerouslySetInnerHTML")
    if tag in _TAGS or (not tag and isinstance(properties.get("href"), str)):
        opening, closing = _tags(tag or "a", properties)
        if isinstance(raw, dict) and isinstance(html := raw.get("__html"), str):
            return Node(opening + html, closing)
        return Node(opening, closing, children)
    if raw or "strategy" in properties:  # next/script, whose children are code
        return Node()
    data = {key: member for key, member in properties.items() if key != "children"}
    # A component that is given a whole sentence nearly always makes a paragraph of it.
    first = children[0] if isinstance(children, list) and children else children
    return (
        Node("<p>", "</p>", children, data)
        if isinstance(first, str) and len(first) > 40
        else Node("", "", children, data)
    )


def _rich_text(node: dict[str, Any], in_markup: bool) -> Node | None:
    content = next((node[key] for key in _CONTENT_KEYS if node.get(key) and isinstance(node[key], str | list)), None)
    names = [_NOT_LETTERS.sub("", name).lower() for key in _TYPE_KEYS if isinstance(name := node.get(key), str)]
    if isinstance(content, str) and not in_markup and ("</" in content or "\n\n" in content):
        return None  # a block of HTML or Markdown, whatever it calls itself
    tag = next((name if name in _TAGS else _ALIASES[name] for name in names if name in _TAGS or name in _ALIASES), None)
    if tag is None and not _LEFT_OUT.isdisjoint(names[:1]) and in_markup:
        return Node()
    if tag is None:
        return Node(content=content) if in_markup and content else None
    if tag == "br":
        return Node("<br>")
    if content is None or (tag in ("span", "div", "section", "article") and not in_markup and "children" not in node):
        return None
    details = node | next(
        (
            node[key]
            for key in ("attrs", "attribs", "properties", "props", "fields", "data")
            if isinstance(node.get(key), dict)
        ),
        {},
    )
    if node.get("listItem"):
        tag = "li"
    elif tag == "h2" and details.get("level", details.get("depth")) in (3, 4, 5, 6):
        tag = f"h{details.get('level', details.get('depth'))}"
    elif tag == "code" and not in_markup:
        tag = "pre"
    return Node(*_tags(tag, details), content)


def _tags(tag: str, details: dict[str, Any]) -> tuple[str, str]:
    target = details.get("href") or details.get("url") or details.get("uri")
    if tag == "a" and isinstance(target, str):
        return f'<a href="{escape(target)}">', "</a>"
    if tag in ("pre", "code") and isinstance(classes := details.get("className"), str):
        return f'<{tag} class="{escape(classes)}">', f"</{tag}>"
    return f"<{tag}>", "" if tag in ("br", "hr") else f"</{tag}>"
