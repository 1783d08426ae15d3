"""Bytes to candidate documents, or to the reason why there are none."""

import re

from scout_shared.deadline import CALL_SECONDS, Deadline
from scout_shared.document import Document
from scout_shared.errors import ScoutError
from scout_shared.extraction import sniff
from scout_shared.extraction.decode import decode
from scout_shared.extraction.examination import Examination
from scout_shared.extraction.fusion import best
from scout_shared.extraction.nesting import looks_tangled
from scout_shared.extraction.walls.judge import dead_end, only_says_loading
from scout_shared.extraction.walls.screen import Screen, normal
from scout_shared.extraction.webpage import examine_page

__all__ = ["Examination", "examine", "examine_if_ordinary", "extract"]

MAX_BYTES = 100_000_000
MAX_TEXT_BYTES = 30_000_000
ORDINARY_BYTES = 2_000_000
NOTICE_CHARS = 100

# XHTML may close these in their start tag, where an HTML parser would take the rest of the page for their text.
_SELF_CLOSED = r"<(script|style|title|textarea|iframe)\b([^<>]*)/>"


def extract(data: bytes, url: str, content_type: str | None = None) -> Document:
    """Reads HTML, a PDF or text in this process. Raises `ScoutError` when the bytes hold no content.

    `url` resolves relative links and may be empty; `content_type` is the HTTP header, if there was one.
    """
    if not isinstance(data, bytes | bytearray | memoryview):
        raise ScoutError("invalid_request", f"data must be bytes, not {type(data).__name__}. Encode text as UTF-8.")
    found = examine(bytes(data), url, content_type, CALL_SECONDS)
    if found.refusal:
        raise found.refusal
    return best(found.candidates)


def examine(data: bytes, url: str, content_type: str | None, seconds: float) -> Examination:
    """A PDF that outlasts `seconds` gives the pages read so far."""
    try:
        if sniff.is_pdf(data):
            from scout_shared.extraction.pdf.reader import read_pdf

            _check_size(data, MAX_BYTES)
            return Examination((read_pdf(data, Deadline.after(seconds)),))
        text, kind = _text(data, url, content_type)
        return _examine_text(text, kind, url)
    except ScoutError as refusal:
        return Examination(refusal=refusal)


def examine_if_ordinary(data: bytes, url: str, content_type: str | None) -> Examination | None:
    """None for input that could run away with time or memory, and so belongs in a process that can be killed."""
    if len(data) > ORDINARY_BYTES or sniff.is_pdf(data):
        return None
    try:
        text, kind = _text(data, url, content_type)
        return None if kind in ("html", "feed") and looks_tangled(text) else _examine_text(text, kind, url)
    except ScoutError as refusal:
        return Examination(refusal=refusal)


def _check_size(data: bytes, most: int) -> None:
    if len(data) > most:
        raise ScoutError("too_large", f"The file is over {most // 1_000_000} MB, the most for its kind. Split it.")


def _text(data: bytes, url: str, content_type: str | None) -> tuple[str, sniff.TextKind]:
    sniff.refuse_binary(data)
    _check_size(data, MAX_TEXT_BYTES)
    text = decode(data, content_type)
    kind = sniff.text_kind(text, url, content_type)
    if len(text) < NOTICE_CHARS and "html" in (content_type or "") and only_says_loading(normal(text)):
        return text, "html"  # a page, although it has no tags
    if kind == "html" and "xhtml" in (content_type or ""):
        text = re.sub(_SELF_CLOSED, r"<\1\2></\1>", text)
    return text, kind


def _examine_text(text: str, kind: sniff.TextKind, url: str) -> Examination:
    if kind == "html":
        return examine_page(text, url)
    from scout_shared.extraction.formats.registry import read_format

    document = read_format(text, kind, url)
    if not document.markdown.strip():
        raise ScoutError("unsupported_content", "The file is empty: it holds no text. Check the address.")
    refusal = dead_end(Screen("", document.title, document)) if kind in ("markdown", "text") else None
    return Examination(refusal=refusal) if refusal else Examination((document,))
