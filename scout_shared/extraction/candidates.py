"""The candidate documents extracted from one response, and the choice among them: by content, then by confidence."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from scout_shared.document import Document, Link
from scout_shared.errors import ScoutError
from scout_shared.extraction.formats.registry import FORMATS
from scout_shared.text.markup import without_targets

# By a document's method. Any other method is a site's own API.
_CONFIDENCE = {entry.method: entry.confidence for entry in FORMATS} | {"hydration": 0.95, "browser": 0.90, "jina": 0.80}
_SITE_API = 0.99

# Candidates within this share of the longest hold the same content.
_AS_FULL = 0.8
# With this much content, the visible text is trusted to be the page's real content.
_TRUSTED_CHARS = 400
_SAMPLE_CHARS = 100_000
_SENTENCE_CHARS = 60


@dataclass(frozen=True, slots=True)
class Scan:
    """The pages of a file that only OCR can read, counted from 1."""

    pages: tuple[int, ...]
    data: bytes = field(default=b"", repr=False)  # the file
    seconds: float = 0.0  # what reading it without OCR took


@dataclass(frozen=True, slots=True)
class Extraction:
    candidates: tuple[Document, ...] = ()  # the visible content, the hydration content, or both
    refusal: ScoutError | None = None  # set exactly when there is no candidate
    redirect: str | None = None  # the absolute target of a meta-refresh stub, not yet guarded
    json_ld: tuple[Any, ...] = ()
    api_endpoints: tuple[str, ...] = ()
    thin: bool = False  # there is little content and the page looks script-built, so a browser may find more
    links: tuple[Link, ...] = ()  # of a page that has no content, such as a bare menu
    canonical: str | None = None  # the URL that the page declares as its own
    scan: Scan | None = None  # `Extractor.read_scan` can add to the candidates, or undo the refusal

    @property
    def is_html(self) -> bool:
        return any(document.method in ("html", "hydration") for document in self.candidates)


@dataclass(frozen=True, slots=True)
class Part:
    """Which of an HTML page's visible text to read. By default, all of it."""

    is_main: bool = False  # only the main content of what is left
    selector: str | None = None
    exclude_selector: str | None = None
    fragment: str | None = None  # only from the element that this names
    as_html: bool = False  # the document's text is then the part's own HTML, and not Markdown


def confidence(document: Document) -> float:
    return _CONFIDENCE.get(document.method, _SITE_API)


def best(candidates: Iterable[Document]) -> Document:
    """The winner among one or more candidates. A full tie goes to the earlier one."""
    documents = list(candidates)
    if len(documents) == 1:
        return documents[0]
    sized = [(document, content_size(document.markdown)) for document in documents]
    if shown := [pair for pair in sized if pair[0].method != "hydration"]:
        page, size = max(shown, key=lambda pair: pair[1])
        sized = [pair for pair in sized if pair[0].method != "hydration" or _extends(*pair, page, size)]
    enough = _AS_FULL * max(size for _, size in sized)
    return max((pair for pair in sized if pair[1] >= enough), key=lambda pair: (confidence(pair[0]), pair[1]))[0]


def content_size(markdown: str) -> float:
    """Characters of content. Link targets and repeated lines count for nothing, and short lines for half."""
    lines = {line.strip() for line in without_targets(markdown).split("\n")}
    return sum(len(line) if len(line) >= _SENTENCE_CHARS else len(line) / 2 for line in lines)


def _extends(payload: Document, payload_size: float, page: Document, page_size: float) -> bool:
    """Hydration data may hold anything, so it beats good visible text only as a clearly longer copy of it."""
    if page_size >= _AS_FULL * payload_size:
        return False
    return page_size < _TRUSTED_CHARS or contains_most_of(payload.markdown, page.markdown)


def contains_most_of(longer: str, shorter: str) -> bool:
    """Whether `longer` has at least half of the wording of `shorter`."""
    phrases = _phrases(shorter)
    return 2 * len(phrases & _phrases(longer)) >= len(phrases)


def adds_to_page(payload: str, content: str, page_text: str) -> bool:
    """Whether most of what `payload` has beyond the main `content` is new, and not the rest of the same page."""
    beyond = _phrases(payload) - _phrases(content)
    return 2 * len(beyond - _phrases(page_text)) > len(beyond)


def _phrases(markdown: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", without_targets(markdown[:_SAMPLE_CHARS]).lower())
    return set(zip(words, words[1:], words[2:], strict=False))
