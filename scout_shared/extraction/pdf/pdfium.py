"""Opens a file with PDFium, the engine inside Chromium."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice

import pypdfium2
from pypdfium2 import raw

from scout_shared.document import Link
from scout_shared.extraction.pdf.glyphs import MAX_PAGE_CHARS, Glyphs
from scout_shared.extraction.pdf.lines import Bookmark, Page, Source

MAX_BOOKMARKS = 5_000
MAX_PAGE_LINKS = 300

# A scanner's stamp or a page number is not the page's text.
_STAMP_CHARS = 80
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
            scanned = text_page.count_chars() < _STAMP_CHARS and _is_a_picture(page)
            links = list(_links(document, page, text_page))
            return replace(found, links=links, unreadable=scanned, cut_short=text_page.count_chars() > MAX_PAGE_CHARS)
    except pypdfium2.PdfiumError:
        return Page(unreadable=True)


def _is_a_picture(page: pypdfium2.PdfPage) -> bool:
    width, height = page.get_size()
    objects = islice(page.get_objects(max_depth=3), _MOST_OBJECTS)
    boxes = [item.get_bounds() for item in objects if item.type == raw.FPDF_PAGEOBJ_IMAGE]
    return bool(sum((right - left) * (top - bottom) for left, bottom, right, top in boxes) > width * height / 2)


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
