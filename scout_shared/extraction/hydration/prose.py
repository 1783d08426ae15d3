"""Collects the prose in a payload, in order: plain strings, HTML, React elements and the rich text of common CMSs."""

import re
from dataclasses import dataclass, field
from html import escape
from typing import Any

from scout_shared.extraction.hydration.payloads import parse_literal

_TAGS = frozenset(
    """a article b blockquote br code dd details div dl dt em figcaption figure h1 h2 h3 h4 h5 h6 hr i li main ol p pre
    section span strong sub summary sup table tbody td th thead tr ul""".split()
)
_LEFT_OUT = frozenset(
    """aside button dialog footer form head link meta nav noscript script select style svg template
    title""".split()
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
_DETAIL_KEYS = ("attrs", "attribs", "properties", "props", "fields", "data")
_NOT_LETTERS = re.compile(r"[\W_]")

MAX_VALUES = 300_000

_SENTENCE_CHARS = 40
_DICTIONARY_ENTRIES = 40
# Keys under which sites keep what surrounds an article, or describes it.
_ASIDE = re.compile(
    r"related|recommend|similar|popular|trending|latest|recent|more(?:posts|stories|articles)|(?:next|prev|previous)(?:post|article)"
    r"|nav(?:bar|igation|items|links|$)|menu|footer|sidebar|breadcrumb|newsletter|cookie|consent|modal|popup|banner"
    r"|i18n|translation|locale|messages|dictionary|config|sitesettings|notfound|^error|^forbidden|^unauthorized"
    r"|seo|^meta$|^og|schema|jsonld|structureddata|author|^bio|^alt|classname|style|css|svg|script$|query$|compiledsource"
)
_HEADING_KEYS = frozenset({"title", "heading", "headline", "header", "subheading", "subtitle", "question"})
_HTML = re.compile(r"</(?:p|div|span|a|li|h[1-6]|strong|em|b|td)>|<(?:p|br|br ?/)>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")
_CODE_SIGNS = str.maketrans("", "", "{}=;_\\#%")
_UNSPACED_SENTENCE = re.compile("[。，、！？]")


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
    if isinstance(first, str) and len(first) > _SENTENCE_CHARS:
        return Node("<p>", "</p>", children, data)
    return Node("", "", children, data)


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
    details = node | next((node[key] for key in _DETAIL_KEYS if isinstance(node.get(key), dict)), {})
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


@dataclass(frozen=True, slots=True)
class ProsePart:
    text: str
    is_html: bool  # or else Markdown, which plain text also is
    weight: int = 0  # characters of prose


@dataclass(slots=True)
class PartRange:
    """The range of parts that came from one container."""

    container: Any
    start: int
    end: int = 0


@dataclass(slots=True)
class Prose:
    pieces: list[ProsePart] = field(default_factory=list)
    spans: list[PartRange] = field(default_factory=list)


# A value, the key that it was found under, and whether it lies inside markup.
_Step = tuple[Any, str, bool] | ProsePart | PartRange


def gather(payload: Any) -> Prose:
    prose = Prose()
    seen: dict[int, Any] = {}  # holding each container keeps its id from being reused
    seen_texts: set[str] = set()
    pending: list[_Step] = [(payload, "", False)]
    for _ in range(MAX_VALUES):
        if not pending:
            break
        step = pending.pop()
        if isinstance(step, ProsePart):
            prose.pieces.append(step)
        elif isinstance(step, PartRange):
            step.end = len(prose.pieces)
            if step.end > step.start:
                prose.spans.append(step)
        elif isinstance(step[0], str):
            pending += _string(*step, seen_texts)
        elif id(step[0]) not in seen:
            seen[id(step[0])] = step[0]
            pending += (PartRange(step[0], len(prose.pieces)), *reversed(_members(*step)))
    prose.spans.append(PartRange(payload, 0, len(prose.pieces)))
    return prose


def _members(container: Any, key: str, in_markup: bool) -> list[_Step]:
    if not isinstance(container, dict | list):
        return []
    if node := as_node(container, in_markup):
        content: list[_Step] = [(node.content, key, True)] if node.content else []
        return [
            ProsePart(node.opening, True, _weight(node.opening)),
            *content,
            ProsePart(node.closing, True),
            *_fields(node.properties),
        ]
    if isinstance(container, list):
        return [(member, key, in_markup) for member in container if member and isinstance(member, str | dict | list)]
    return _fields(container)


def _fields(record: dict[str, Any]) -> list[_Step]:
    phrases = (isinstance(value, str) and " " in value for value in record.values())
    if len(record) > _DICTIONARY_ENTRIES and sum(phrases) > 0.6 * len(record):
        return []  # a table of UI strings
    fields = (
        (key[:60].lower().replace("_", ""), value)
        for key, value in record.items()
        if value and isinstance(value, str | dict | list)
    )
    return [(value, key, False) for key, value in fields if not _ASIDE.search(key)]


def _string(text: str, key: str, in_markup: bool, seen_texts: set[str]) -> list[_Step]:
    if in_markup:
        repeated = len(text) > 2 * _SENTENCE_CHARS and text in seen_texts
        seen_texts.add(text)
        if repeated:
            return []
        is_html = len(text) > 200 and _HTML.search(text)
        return [ProsePart(text if is_html else escape(text, quote=False), True, _weight(text))]
    if text in seen_texts or (len(text) < _SENTENCE_CHARS and key not in _HEADING_KEYS and "<" not in text):
        return []
    seen_texts.add(text)
    if text.startswith(('{"', "[{")):
        return [(parse_literal(text), key, False)]
    if _HTML.search(text) and not re.search(r"^(?:#{1,3} |```)", text, re.MULTILINE):
        return [ProsePart(f"<div>{text}</div>", True, _weight(text))]
    if key in _HEADING_KEYS and len(text) < 150 and not text.islower():
        return [ProsePart(f"<h2>{escape(text)}</h2>", True)]
    weight = _weight(text)
    return [ProsePart(text, False, weight)] if weight else []


def _weight(text: str) -> int:
    """The length of `text` less its tags, if it reads like sentences and not like code or an address."""
    if len(text) < _SENTENCE_CHARS:
        return 0
    words = _TAG.sub("", text)
    signs = len(words) - len(words.translate(_CODE_SIGNS))
    spaced = 14 * words.count(" ") > len(words) or _UNSPACED_SENTENCE.search(words)
    return len(words) if spaced and 12 * signs < len(words) else 0
