"""Walks a payload once, keeping its prose in order and noting which container held which stretch of it."""

import re
from dataclasses import dataclass, field
from html import escape
from typing import Any

from scout_shared.extraction.hydration.literal import parse_literal
from scout_shared.extraction.hydration.nodes import as_node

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
class Piece:
    text: str
    is_html: bool  # or else Markdown, which plain text also is
    weight: int = 0  # characters of prose


@dataclass(slots=True)
class Span:
    """A container's pieces."""

    container: Any
    start: int
    end: int = 0


@dataclass(slots=True)
class Prose:
    pieces: list[Piece] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)


# A value, the key that it was found under, and whether it lies inside markup.
_Step = tuple[Any, str, bool] | Piece | Span


def gather(payload: Any) -> Prose:
    prose = Prose()
    seen: dict[int, Any] = {}  # holding each container keeps its id from being reused
    said: set[str] = set()
    pending: list[_Step] = [(payload, "", False)]
    for _ in range(MAX_VALUES):
        if not pending:
            break
        step = pending.pop()
        if isinstance(step, Piece):
            prose.pieces.append(step)
        elif isinstance(step, Span):
            step.end = len(prose.pieces)
            if step.end > step.start:
                prose.spans.append(step)
        elif isinstance(step[0], str):
            pending += _string(*step, said)
        elif id(step[0]) not in seen:
            seen[id(step[0])] = step[0]
            pending += (Span(step[0], len(prose.pieces)), *reversed(_members(*step)))
    prose.spans.append(Span(payload, 0, len(prose.pieces)))
    return prose


def _members(container: Any, key: str, in_markup: bool) -> list[_Step]:
    if not isinstance(container, dict | list):
        return []
    if node := as_node(container, in_markup):
        content: list[_Step] = [(node.content, key, True)] if node.content else []
        return [
            Piece(node.opening, True, _weight(node.opening)),
            *content,
            Piece(node.closing, True),
            *_fields(node.properties),
        ]
    if isinstance(container, list):
        return [(member, key, in_markup) for member in container if member and isinstance(member, str | dict | list)]
    return _fields(container)


def _fields(record: dict[str, Any]) -> list[_Step]:
    if len(record) > _DICTIONARY_ENTRIES and sum(
        isinstance(value, str) and " " in value for value in record.values()
    ) > 0.6 * len(record):
        return []  # the wording of the interface
    fields = (
        (key[:60].lower().replace("_", ""), value)
        for key, value in record.items()
        if value and isinstance(value, str | dict | list)
    )
    return [(value, key, False) for key, value in fields if not _ASIDE.search(key)]


def _string(text: str, key: str, in_markup: bool, said: set[str]) -> list[_Step]:
    if in_markup:
        repeated = len(text) > 2 * _SENTENCE_CHARS and text in said
        said.add(text)
        if repeated:
            return []
        return [
            Piece(text if len(text) > 200 and _HTML.search(text) else escape(text, quote=False), True, _weight(text))
        ]
    if text in said or (len(text) < _SENTENCE_CHARS and key not in _HEADING_KEYS and "<" not in text):
        return []
    said.add(text)
    if text.startswith(('{"', "[{")):
        return [(parse_literal(text), key, False)]
    if _HTML.search(text) and not re.search(r"^(?:#{1,3} |```)", text, re.MULTILINE):
        return [Piece(f"<div>{text}</div>", True, _weight(text))]
    if key in _HEADING_KEYS and len(text) < 150 and not text.islower():
        return [Piece(f"<h2>{escape(text)}</h2>", True)]
    weight = _weight(text)
    return [Piece(text, False, weight)] if weight else []


def _weight(text: str) -> int:
    """The length of `text` less its tags, if it reads like sentences and not like code or an address."""
    if len(text) < _SENTENCE_CHARS:
        return 0
    words = _TAG.sub("", text)
    signs = len(words) - len(words.translate(_CODE_SIGNS))
    spaced = 14 * words.count(" ") > len(words) or _UNSPACED_SENTENCE.search(words)
    return len(words) if spaced and 12 * signs < len(words) else 0
