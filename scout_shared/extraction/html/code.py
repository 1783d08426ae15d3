"""The exact text and the language of a code block, whatever a highlighter has done to it."""

import re
from itertools import islice

from selectolax.lexbor import LexborNode

from scout_shared.extraction.html.visibility import Role, Visibility

_LINE_TAGS = frozenset({"div", "p", "li", "tr", "pre"})
_NOT_CODE = frozenset({"button", "script", "style", "svg", "template", "-comment"})
_LINE_CLASSES = frozenset({"line", "code-line", "token-line", "cm-line", "ec-line", "highlight-line"})
_NUMBER_NAME = re.compile(r"ine-?[nN](?:um|o)|gutter|select(?:-|: ?)none")
_LANGUAGE_CLASS = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush:\s*|sourceCode\s+)([\w+#.-]+)")
_LANGUAGE = re.compile(r"[\w+#.-]{1,30}")
_NO_LANGUAGE = frozenset({"none", "default", "plain", "plaintext", "text", "txt", "undefined", "auto", "wrapper"})
_WRAPPERS_SEARCHED = 3
_PARTS_SEARCHED = 8


def source(root: LexborNode, visibility: Visibility, hidden: list[LexborNode]) -> str:
    """Its lines, without line numbers or buttons. Elements that nobody can see are added to `hidden`."""
    parts = ["\n"]
    stack: list[tuple[LexborNode, int | None]] = []  # with where its text starts, for an element that is a line
    node, line_ended = root.first_child, False
    while node is not None or stack:
        if node is None:
            node, start = stack.pop()
            if start is not None and (start == len(parts) or not parts[-1].endswith("\n")):
                parts.append("\n")
                line_ended = True
        elif node.tag in ("-text", "br"):
            text = "\n" if node.tag == "br" else node.text_content or ""
            if text := text.removeprefix("\n") if line_ended else text:
                parts.append(text)
            line_ended = False
        elif (is_line := _is_line(node, visibility, hidden)) is not None:
            if is_line and node.tag in _LINE_TAGS and not parts[-1].endswith("\n"):
                parts.append("\n")
            stack.append((node, len(parts) if is_line else None))
            node = node.first_child
            continue
        node = node.next
    text = "".join(parts).replace("\xa0", " ").rstrip()
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]


def _is_line(node: LexborNode, visibility: Visibility, hidden: list[LexborNode]) -> bool | None:
    """None for an element that is no part of the code."""
    tag = node.tag or ""
    if tag in _NOT_CODE:
        return None
    attributes = node.attributes
    if attributes and (role := visibility.role(node, tag, attributes)) and role in (Role.HIDDEN, Role.ORNAMENT):
        if role is Role.HIDDEN:
            hidden.append(node)
        return None
    classes = attributes.get("class") or ""
    named = (len(classes) > 5 or "style" in attributes) and _NUMBER_NAME.search(f"{classes} {attributes.get('style')}")
    beside_line = tag == "span" and node.prev is None and node.next is not None and node.next.tag == "div"
    if (named or beside_line) and _is_numbers(node):
        return None
    return tag in _LINE_TAGS or ("line" in classes and not _LINE_CLASSES.isdisjoint(classes.split()))


def _is_numbers(node: LexborNode) -> bool:
    """Whether it is a number or a column of them. Its first few parts settle most cases."""
    parts = [inner.text_content or "" for inner in islice(node.traverse(include_text=True), _PARTS_SEARCHED)]
    return "".join("".join(parts).split()).isdecimal() and node.text().replace("\n", "").replace(" ", "").isdecimal()


def stands_alone(code: LexborNode) -> bool:
    """Whether a `<code>` outside any `<pre>` is all the same a block of several lines."""
    parent = code.parent
    if parent is None or parent.tag not in ("div", "figure") or (code.next and (code.next.text_content or "").strip()):
        return False
    children = list(code.iter())
    return any(child.tag in ("br", "div") for child in children) or "\n" in code.text(deep=False).strip()


def language(pre: LexborNode) -> str:
    """The language that the block, its `<code>` or a wrapper names, or ""."""
    candidates = [*islice((child for child in pre.iter() if child.tag == "code"), 1), pre]
    while len(candidates) < 2 + _WRAPPERS_SEARCHED and (parent := candidates[-1].parent) and parent.is_element_node:
        candidates.append(parent)
    for node in candidates:
        attributes = node.attributes
        named = _LANGUAGE_CLASS.search(attributes.get("class") or "")
        name = attributes.get("data-language") or attributes.get("data-lang") or (named[1] if named else "")
        if _LANGUAGE.fullmatch(name) and node.tag not in ("html", "body"):
            return "" if name.lower() in _NO_LANGUAGE else name.lower()
    return ""
