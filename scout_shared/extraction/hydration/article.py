"""Picks the page's own article out of all the prose in a payload."""

import html
import re
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Any
from urllib.parse import unquote

from scout_shared.extraction.html.fragment import to_markdown
from scout_shared.extraction.hydration.prose import Piece, Span, gather
from scout_shared.text.markup import without_targets

MIN_ARTICLE_CHARS = 200

# The article is the smallest container with this share of the prose.
_BULK = 0.8
_ADDRESS_KEYS = ("slug", "url", "path", "uri", "handle", "uid", "canonicalUrl", "permalink")
_TITLE_KEYS = ("title", "headline", "name")


@dataclass(frozen=True, slots=True)
class Article:
    markdown: str
    title: str = ""
    is_named: bool = False  # its record has the page's address or title


def find_article(payload: Any, url: str, title: str) -> Article | None:
    prose = gather(payload)
    totals = [0, *accumulate(piece.weight for piece in prose.pieces)]

    def weight(span: Span) -> int:
        return totals[span.end] - totals[span.start]

    slug, title = _last_segment(url), _letters(title)
    heavy = [span for span in prose.spans if weight(span) >= MIN_ARTICLE_CHARS]
    if not heavy:
        return None
    # A record with the page's name and little text is its card in some list.
    least = min(1_500, totals[-1] // 4)
    named = [span for span in heavy if weight(span) >= least and _is_named(span.container, slug, title)]
    outer = max(named or heavy, key=weight)
    # Spans come innermost first.
    inner = next(
        s for s in heavy if outer.start <= s.start and s.end <= outer.end and weight(s) >= _BULK * weight(outer)
    )
    pieces = prose.pieces[inner.start : inner.end]
    longest = max(pieces, key=lambda piece: piece.weight)
    if longest.weight >= _BULK * weight(outer) and longest.weight > 1_000:
        pieces = [longest]
    elif (
        not named and longest.weight < MIN_ARTICLE_CHARS and not any(piece.is_html and piece.weight for piece in pieces)
    ):
        return None  # labels and notices, with no passage among them
    return Article(_markdown(pieces, url), _title(outer.container) if named else "", bool(named))


def all_prose(payload: Any, url: str) -> str:
    """For a payload that holds nothing but content."""
    return _markdown(gather(payload).pieces, url)


def _is_named(record: Any, slug: str, title: str) -> bool:
    if not isinstance(record, dict):
        return False
    # Sanity wraps a slug in an object.
    addresses = (value.get("current") if isinstance(value, dict) else value for value in map(record.get, _ADDRESS_KEYS))
    if slug and any(isinstance(address, str) and _last_segment(address) == slug for address in addresses):
        return True
    name = _letters(_title(record))
    return len(name) > 0.5 * len(title) and title.startswith(name)


def _title(record: dict[str, Any]) -> str:
    return next((name[:300] for key in _TITLE_KEYS if isinstance(name := record.get(key), str)), "")


def _last_segment(address: str) -> str:
    path = address.partition("#")[0].partition("?")[0].rstrip("/")
    return unquote(path.rpartition("/")[2]).lower().removesuffix(".html")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _markdown(pieces: list[Piece], url: str) -> str:
    parts: list[str] = []
    for is_html, run in groupby(pieces, lambda piece: piece.is_html):
        texts = [piece.text for piece in run]
        parts += [to_markdown("".join(texts), url)] if is_html else map(_plain, texts)
    return _without_repeats(parts)


def _plain(text: str) -> str:
    """Text with one line a paragraph needs blank lines to be Markdown."""
    if "```" in text:
        return text
    text = re.sub(r"&#?\w{1,30};", lambda entity: html.unescape(entity[0]), text)
    lines = [line.strip() for line in text.split("\n")]
    if re.search(r"^(?:#{1,6}|[-*|]|\d+\.) ", text, re.MULTILINE):
        return text
    return "\n\n".join(filter(None, lines))


def _without_repeats(parts: list[str]) -> str:
    """Payloads often hold a text twice: as HTML and as plain text, or whole and as an excerpt."""
    said: set[str] = set()
    kept = []
    for paragraph in "\n\n".join(filter(None, map(str.strip, parts))).split("\n\n"):
        key = _letters(without_targets(paragraph))
        if len(key) < 60 or key not in said or "\n" in paragraph:
            kept.append(paragraph)
        said.add(key)
    # A heading with nothing under it named something that was not prose.
    return "\n\n".join(
        text for text, after in zip(kept, [*kept[1:], "## "], strict=True) if not _both_headings(text, after)
    )


def _both_headings(first: str, second: str) -> bool:
    return first.startswith("## ") and second.startswith("## ") and "\n" not in first
