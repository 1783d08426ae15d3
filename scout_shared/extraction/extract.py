"""Bytes to candidate documents, or to the reason why there are none: picks the format and calls its reader."""

import os
import re

from scout_shared.deadline import CALL_SECONDS, Deadline
from scout_shared.document import Document
from scout_shared.errors import ScoutError
from scout_shared.extraction.candidates import Extraction, Part, Scan, best
from scout_shared.extraction.decode import decode
from scout_shared.extraction.formats import registry
from scout_shared.extraction.formats.registry import HTML, MARKDOWN, MEGABYTE, TEXT, Format
from scout_shared.extraction.nesting import may_parse_slowly
from scout_shared.extraction.ocr import scans
from scout_shared.extraction.ocr.languages import usable_data
from scout_shared.extraction.walls import VisibleText, hard_block, normalise, only_says_loading

MAX_IN_PROCESS_BYTES = 2_000_000
NOTICE_CHARS = 100

# XHTML may close these in their start tag, where an HTML parser would take the rest of the page for their text.
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe)\b([^<>]*)/>")


def extract(data: bytes, url: str, content_type: str | None = None) -> Document:
    """Reads HTML, a PDF, a picture or text in this process. Raises `ScoutError` when the bytes hold no content.

    `url` resolves relative links and may be empty; `content_type` is the HTTP header, if there was one.
    """
    if not isinstance(data, bytes | bytearray | memoryview):
        raise ScoutError("invalid_request", f"data must be bytes, not {type(data).__name__}. Encode text as UTF-8.")
    deadline = Deadline.after(CALL_SECONDS)
    found = extract_candidates(bytes(data), url, content_type, CALL_SECONDS)
    if found.scan:
        found = _read_scan(bytes(data), found, found.scan, deadline)
    if found.refusal:
        raise found.refusal
    return best(found.candidates)


def extract_candidates(
    data: bytes, url: str, content_type: str | None, seconds: float, part: Part | None = None
) -> Extraction:
    """A PDF that takes longer than `seconds` gives the pages read so far."""
    try:
        if binary := registry.binary_format(data):
            _check_size(data, binary)
            found: Document | Extraction = binary.load_reader()(data, Deadline.after(seconds))
            return found if isinstance(found, Extraction) else Extraction((found,))
        return _read_text(*_decoded(data, url, content_type), url, part)
    except ScoutError as refusal:
        return Extraction(refusal=refusal)


def extract_if_safe(data: bytes, url: str, content_type: str | None, part: Part | None = None) -> Extraction | None:
    """None for input that could take unbounded time or memory, and so belongs in a process that can be killed."""
    if len(data) > MAX_IN_PROCESS_BYTES or (part and (part.selector or part.exclude_selector)):
        return None  # a selector's cost can grow with a power of the page's size
    if binary := registry.binary_format(data):
        return None if binary.isolation == "always" else extract_candidates(data, url, content_type, CALL_SECONDS)
    try:
        text, kind = _decoded(data, url, content_type)
        is_risky = kind.isolation == "always" or (kind.isolation == "if_nested" and may_parse_slowly(text))
        return None if is_risky else _read_text(text, kind, url, part)
    except ScoutError as refusal:
        return Extraction(refusal=refusal)


def _read_scan(data: bytes, found: Extraction, scan: Scan, deadline: Deadline) -> Extraction:
    from scout_shared.settings import Settings  # slow to import

    settings = Settings.load({"SCOUT_OCR_LANGUAGES": os.environ.get("SCOUT_OCR_LANGUAGES", "")})
    try:
        pages = scans.recognise_here(data, scan, usable_data(settings.ocr_languages), deadline)
    except ScoutError as error:
        return scans.without_ocr(found, error)
    return scans.read_recognised(data, pages, CALL_SECONDS)


def _check_size(data: bytes, kind: Format) -> None:
    if len(data) > kind.max_bytes:
        megabytes = kind.max_bytes // MEGABYTE
        raise ScoutError("too_large", f"The file is over {megabytes} MB, the most for its kind. Split it.")


def _decoded(data: bytes, url: str, content_type: str | None) -> tuple[str, Format]:
    registry.refuse_binary(data)
    _check_size(data, TEXT)  # before the cost of decoding it
    text = decode(data, content_type)
    kind = registry.text_format(text, url, content_type)
    _check_size(data, kind)
    if len(text) < NOTICE_CHARS and "html" in (content_type or "") and only_says_loading(normalise(text)):
        return text, HTML  # a loading page with no tags
    if kind is HTML and "xhtml" in (content_type or ""):
        text = _SELF_CLOSED.sub(r"<\1\2></\1>", text)
    return text, kind


def _read_text(text: str, kind: Format, url: str, part: Part | None) -> Extraction:
    if part:
        from scout_shared.extraction.html.parts import read_part  # loads the HTML parser

        return read_part(text, url, part)
    found: Document | Extraction = kind.load_reader()(text, url)
    if isinstance(found, Extraction):
        return found
    if not found.markdown.strip():
        raise ScoutError("unsupported_content", "The file is empty: it holds no text. Check the address.")
    refusal = hard_block(VisibleText("", found.title, found)) if kind in (MARKDOWN, TEXT) else None
    return Extraction(refusal=refusal) if refusal else Extraction((found,))
