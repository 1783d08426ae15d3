"""What kind of file this is. The first bytes decide; the label and the file name only settle what they leave open."""

import re
from typing import Literal

from scout_shared.errors import ScoutError
from scout_shared.extraction.decode import unicode_form

TextKind = Literal["html", "markdown", "json", "table", "feed", "text"]

HEAD_BYTES = 4096

_SIGNATURES = {
    "an image": (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\x00", b"MM\x00*", b"\x00\x00\x01\x00"),
    "a ZIP archive or an Office or EPUB file": (b"PK\x03\x04",),
    "an old Office file": (b"\xd0\xcf\x11\xe0",),
    "a compressed archive": (b"\x1f\x8b", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd"),
    "audio or video": (b"OggS\x00", b"fLaC\x00", b"\x1aE\xdf\xa3", b"ID3\x02", b"ID3\x03", b"ID3\x04"),
    "an RTF or PostScript file": (b"{\\rtf", b"%!PS"),
}
_CONTROL_BYTES = bytes([*range(8), *range(14, 26), *range(28, 32)])
_PDF_HEADER = re.compile(rb"%PDF-\d\.\d[^\r\n]{0,40}[\r\n]")
_FIRST_TAG = re.compile(r"(?:\s|<\?[^>]*+>|<!--(?:[^-]|-(?!->))*+-->|<!doctype\s+(?!html)[^>]*+>)*+<([!\w:]+)", re.I)
_PAGE_TAGS = ("!doctype", "html", "head", "body")
_HTML_TAG = r"(?i)<(?:html|body|meta|title|script|div|p|br|a|h[1-6]|table|article|main|span|pre|ul)[\s/>]"
_MARKDOWN_START = r"\s*(?:#{1,2} \S|---\n[\w-]+:)"
_LABELS: dict[str, TextKind] = {
    "text/markdown": "markdown",
    "text/x-markdown": "markdown",
    "text/csv": "table",
    "application/csv": "table",
    "text/tab-separated-values": "table",
}
_SUFFIXES: dict[str, TextKind] = {
    "md": "markdown",
    "markdown": "markdown",
    "mdx": "markdown",
    "csv": "table",
    "tsv": "table",
}


def is_pdf(data: bytes) -> bool:
    """Readers accept some junk before the header, but a page that quotes the header is still a page."""
    if data[:HEAD_BYTES].lstrip(b"\xef\xbb\xbf \t\r\n\x00").startswith(b"%PDF-"):
        return True
    return bool(_PDF_HEADER.search(data, 0, HEAD_BYTES)) and data[-HEAD_BYTES:].rstrip().endswith(b"%%EOF")


def refuse_binary(data: bytes) -> None:
    head = data[:HEAD_BYTES]
    for name, signatures in _SIGNATURES.items():
        if head.startswith(signatures):
            raise unsupported(name)
    controls = len(head) - len(head.translate(None, _CONTROL_BYTES))
    if controls > max(2, len(head) // 50) and not _is_text_all_the_same(head):
        raise unsupported("an image" if head[8:12] in (b"WEBP", b"avif", b"heic") else "binary data")


def _is_text_all_the_same(head: bytes) -> bool:
    """UTF-16 is half zeros, and a page may carry control bytes in its data. One stray `<` makes no page."""
    return unicode_form(head) is not None or (
        head.lstrip().startswith(b"<") and re.search(_HTML_TAG, head[:200].decode("latin-1")) is not None
    )


def unsupported(what: str) -> ScoutError:
    return ScoutError(
        "unsupported_content",
        f"This is {what}. Scout reads HTML, PDF, Markdown, plain text, JSON, CSV and feeds; "
        "look for a copy in one of those forms.",
    )


def text_kind(text: str, url: str, content_type: str | None) -> TextKind:
    head = text[: 2 * HEAD_BYTES]
    label = (content_type or "").partition(";")[0].strip().lower()
    name = url.partition("#")[0].partition("?")[0].split("/", 3)[3:]
    _, dot, suffix = "".join(name).rpartition("/")[2].lower().rpartition(".")
    suffix = suffix if dot else ""
    first = _FIRST_TAG.match(head)
    tag = first[1].lower() if first else ""
    if tag in _PAGE_TAGS:
        return "html"
    if tag in ("rss", "feed", "rdf:rdf"):
        return "feed"
    if tag == "svg" and "html" not in label:
        raise unsupported("an image")
    if head.lstrip()[:1] in ("{", "[") and text.rstrip()[-1:] in ("}", "]") and _LABELS.get(label) != "markdown":
        return "json"
    if label in _LABELS:
        return _LABELS[label]
    if "html" in label and (tag or re.search(_HTML_TAG, text)):
        return "html"
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    # A source file may begin with a comment that looks like a heading.
    if suffix in ("", "txt") and re.match(_MARKDOWN_START, head):
        return "markdown"
    unlabelled = label in ("", "application/octet-stream")
    is_markup = suffix in ("html", "htm") or (unlabelled and tag and not head.lstrip().startswith("<?xml"))
    return "html" if is_markup and re.search(_HTML_TAG, head) else "text"
