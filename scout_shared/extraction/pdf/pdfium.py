"""Opens a file with PDFium, the engine inside Chromium."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import groupby, islice

import pypdfium2
from pypdfium2 import raw

from scout_shared.document import Link
from scout_shared.extraction.pdf.glyphs import MAX_PAGE_CHARS, Glyphs
from scout_shared.extraction.pdf.lines import Bookmark, Page, Source

MAX_BOOKMARKS = 5_000
MAX_PAGE_LINKS = 300

# A scanner's stamp or a page number is not the page's text.
_STAMP_CHARS = 80
_MARGIN_STAMP_CHARS = 400
_MARGIN = 0.1  # of the page's height
_MOST_OBJECTS = 200
_URL_BYTES = 4_096

# PDFium is not thread-safe, even across documents.
_LOCK = threading.Lock()


class RejectedError(Exception):
    """PDFium would not open the file."""

    def __init__(self, *, locked: bool) -> None:
        self.locked = locked


@contextmanager
def opened(data: bytes) -> Iterator[Source]:
    with _LOCK:
        try:
            document = pypdfium2.PdfDocument(data)
        except pypdfium2.PdfiumError as error:
            raise RejectedError(locked=error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)) from None
        with closing(document):
            yield Source(
                len(document),
                (_page(document, index) for index in range(len(document))),
                title=_metadata(document, "Title"),
                author=_metadata(document, "Author"),
                created=_metadata(document, "CreationDate"),
                bookmarks=list(_bookmarks(document)),
            )


def _metadata(document: pypdfium2.PdfDocument, key: str) -> str:
    try:
        return str(document.get_metadata_value(key))
    except UnicodeDecodeError:
        return ""


def _bookmarks(document: pypdfium2.PdfDocument) -> Iterator[Bookmark]:
    for mark in islice(document.get_toc(max_depth=6), MAX_BOOKMARKS):
        destination = mark.get_dest()
        index = destination.get_index() if destination else None
        try:
            if index is not None:
                yield Bookmark(mark.level + 1, mark.get_title(), index)
        except UnicodeDecodeError:
            continue


def _page(document: pypdfium2.PdfDocument, index: int) -> Page:
    try:
        with closing(document[index]) as page, closing(page.get_textpage()) as text_page:
            found = Glyphs(page, text_page).page()
            characters = text_page.count_chars()
            return replace(
                found,
                links=_unwrapped(_links(document, page, text_page)),
                label=_label(document, index),
                unreadable=_has_only_a_stamp(page, found, characters) and _is_a_picture(page, is_bare=not characters),
                cut_short=characters > MAX_PAGE_CHARS,
            )
    except pypdfium2.PdfiumError:
        return Page(unreadable=True)


def _label(document: pypdfium2.PdfDocument, index: int) -> str:
    try:
        return str(document.get_page_label(index))
    except UnicodeDecodeError:
        return ""


def _has_only_a_stamp(page: pypdfium2.PdfPage, found: Page, characters: int) -> bool:
    if not _STAMP_CHARS <= characters < _MARGIN_STAMP_CHARS:
        return characters < _STAMP_CHARS
    _, bottom, _, top = page.get_bbox()
    margin = _MARGIN * (top - bottom)
    return all(bottom <= line.baseline <= bottom + margin or line.baseline >= top - margin for line in found.lines)


def _is_a_picture(page: pypdfium2.PdfPage, *, is_bare: bool) -> bool:
    """On a page with no text at all, a scan with wide margins counts too, and so do letters drawn as shapes."""
    width, height = page.get_size()
    objects = list(islice(page.get_objects(max_depth=3), _MOST_OBJECTS))
    boxes = [item.get_bounds() for item in objects if item.type == raw.FPDF_PAGEOBJ_IMAGE]
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area > width * height / (4 if is_bare else 2)) or (is_bare and len(objects) == _MOST_OBJECTS)


def _unwrapped(links: Iterator[Link]) -> list[Link]:
    """A link that runs over several lines is stored as one for each."""
    runs = groupby(links, lambda link: link.url)
    return [Link(" ".join(dict.fromkeys(link.text.strip() for link in run)), url) for url, run in runs]


def _links(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage) -> Iterator[Link]:
    position, link, rect = ctypes.c_int(), raw.FPDF_LINK(), raw.FS_RECTF()
    for _ in range(MAX_PAGE_LINKS):
        if not raw.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
            return
        action, address = raw.FPDFLink_GetAction(link), ctypes.create_string_buffer(_URL_BYTES)
        if action and raw.FPDFAction_GetURIPath(document, action, address, _URL_BYTES):
            raw.FPDFLink_GetAnnotRect(link, rect)
            label = text.get_text_bounded(rect.left, rect.bottom, rect.right, rect.top)
            yield Link(label, address.value.decode(errors="replace"))
