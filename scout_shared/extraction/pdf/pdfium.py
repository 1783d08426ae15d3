"""Opens a PDF with PDFium, Chromium's engine, and splits each page into lines, leaving out hidden text."""

import ctypes
import math
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import groupby, islice

import pypdfium2
from pypdfium2 import raw

from scout_shared.document import Link
from scout_shared.extraction.pdf.lines import Bookmark, Line, OpenedPdf, PageText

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

MAX_PAGE_CHARS = 200_000

_SMALLEST_POINTS = 1.5
_WIDE_GAP = 0.9  # in ems; the narrowest common gutter is one
_WHITE = 250
_RENDER_PIXELS = 1_200
_FIXED_PITCH, _FORCE_BOLD = 1, 1 << 18
_BOLD_FONT = re.compile(rb"bold|black|heavy|demi|-medi(?:ital)?$|cmbx|cmb\d|sfbx", re.IGNORECASE)
_MONOSPACED_FONT = re.compile(rb"mono(?!type)|courier|consol|menlo|cmtt|sftt|monl|typewriter", re.IGNORECASE)
# PDFium marks a hyphen at the end of a line with a code of its own, and then does not break the line.
_HYPHEN_MARKS = "\x02\ufffe"
_RUN = re.compile(rf"[^\r\n{_HYPHEN_MARKS}]+[{_HYPHEN_MARKS}]?")
_WORD = re.compile(r"\S+")

Rect = tuple[float, float, float, float]


class RejectedError(Exception):
    """PDFium would not open the file."""

    def __init__(self, *, locked: bool) -> None:
        self.locked = locked


@contextmanager
def opened(data: bytes) -> Iterator[OpenedPdf]:
    with _LOCK:
        try:
            document = pypdfium2.PdfDocument(data)
        except pypdfium2.PdfiumError as error:
            raise RejectedError(locked=error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)) from None
        with closing(document):
            yield OpenedPdf(
                len(document),
                (_page(document, index) for index in range(len(document))),
                title=_string(document.get_metadata_value, "Title"),
                author=_string(document.get_metadata_value, "Author"),
                created=_string(document.get_metadata_value, "CreationDate"),
                bookmarks=list(_bookmarks(document)),
            )


def _string(getter: Callable[..., object], *arguments: object) -> str:
    """A string from the file, or "" if it is not valid UTF-16."""
    try:
        return str(getter(*arguments))
    except UnicodeDecodeError:
        return ""


def _bookmarks(document: pypdfium2.PdfDocument) -> Iterator[Bookmark]:
    for mark in islice(document.get_toc(max_depth=6), MAX_BOOKMARKS):
        destination = mark.get_dest()
        index = destination.get_index() if destination else None
        if index is not None:
            yield Bookmark(mark.level + 1, _string(mark.get_title), index)


def _page(document: pypdfium2.PdfDocument, index: int) -> PageText:
    try:
        with closing(document[index]) as page, closing(page.get_textpage()) as text_page:
            found = Glyphs(page, text_page).page()
            characters = text_page.count_chars()
            return replace(
                found,
                links=_unwrapped(_links(document, page, text_page)),
                label=_string(document.get_page_label, index),
                unreadable=_has_only_a_stamp(page, found, characters) and _is_a_picture(page, is_bare=not characters),
                cut_short=characters > MAX_PAGE_CHARS,
            )
    except pypdfium2.PdfiumError:
        return PageText(unreadable=True)


def _has_only_a_stamp(page: pypdfium2.PdfPage, found: PageText, characters: int) -> bool:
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


class Glyphs:
    def __init__(self, page: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage) -> None:
        self._page = page
        self._handle = text_page.raw
        self._bounds: Rect = page.get_bbox()
        self._rect = raw.FS_RECTF()
        count = min(text_page.count_chars(), MAX_PAGE_CHARS)
        self._text: str = text_page.get_text_range(0, count) if count > 0 else ""
        if len(self._text) != count:  # positions must line up with PDFium's own
            codes = (raw.FPDFText_GetUnicode(self._handle, index) for index in range(count))
            self._text = "".join(chr(code) if 0 < code <= 0x10FFFF else "\ufffd" for code in codes)

    def page(self) -> PageText:
        by_turn: dict[int, list[Line]] = {}
        sizes: Counter[int] = Counter()
        hidden = 0
        for run in _RUN.finditer(self._text):
            words = [word.span() for word in _WORD.finditer(self._text, *run.span())]
            for turn, line, seen in self._pieces(words) if words else ():
                if seen:
                    by_turn.setdefault(turn, []).append(line)
                    sizes[turn] += len(line.text)
                else:
                    hidden += len(line.text)
        upright = by_turn.pop(sizes.most_common(1)[0][0]) if sizes else []
        return PageText(upright, [line for lines in by_turn.values() for line in lines], hidden_chars=hidden)

    def _pieces(self, words: list[tuple[int, int]]) -> Iterator[tuple[int, Line, bool]]:
        """A run of words, split at each gap that is wide enough to be a gutter or to separate two cells."""
        turn, size = self._turn_and_size(words[len(words) // 2][0])
        first = 0
        for index in range(1, len(words)):
            before, after = _turned(self._box(words[index - 1][1] - 1), turn), _turned(self._box(words[index][0]), turn)
            if after[0] - before[2] > _WIDE_GAP * size:
                yield turn, *self._line(words[first:index], turn)
                first = index
        yield turn, *self._line(words[first:], turn)

    def _line(self, words: list[tuple[int, int]], turn: int) -> tuple[Line, bool]:
        start, end = words[0][0], words[-1][1]
        # Three samples, so that a drop cap, a footnote mark or one stressed word does not decide the line's font.
        samples = sorted({start, words[len(words) // 2][0], words[-1][0]})
        size, typical = sorted((self._turn_and_size(at)[1], at) for at in samples)[len(samples) // 2]
        fonts = [self._font(at) for at in samples]
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._handle, typical, x, y)
        first, last = self._box(start), self._box(end - 1)
        box = (min(first[0], last[0]), min(first[1], last[1]), max(first[2], last[2]), max(first[3], last[3]))
        left, _, right, _ = _turned(box, turn)
        line = Line(
            " ".join(self._text[start:end].split()),
            left,
            right,
            _turned((x.value, y.value, x.value, y.value), turn)[1],
            size,
            bold=all(bold for bold, _ in fonts),
            monospaced=all(monospaced for _, monospaced in fonts),
        )
        if line.text[-1] in _HYPHEN_MARKS:
            line = replace(line, text=line.text[:-1] + "-")
        return line, self._is_seen(box, size, typical)

    def _box(self, index: int) -> Rect:
        rect = self._rect
        raw.FPDFText_GetLooseCharBox(self._handle, index, rect)
        return rect.left, rect.bottom, rect.right, rect.top

    def _turn_and_size(self, index: int) -> tuple[int, float]:
        """Quarter turns of the writing direction, and the size on paper, which the font's own size does not give."""
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        size = abs(raw.FPDFText_GetFontSize(self._handle, index)) * math.hypot(matrix.c, matrix.d)
        angle = math.atan2(matrix.b, matrix.a)
        if not math.isfinite(size + angle):
            return 0, 0.0
        return round(angle / (math.pi / 2)) % 4, size

    def _font(self, index: int) -> tuple[bool, bool]:
        name, flags = ctypes.create_string_buffer(128), ctypes.c_int()
        raw.FPDFText_GetFontInfo(self._handle, index, name, len(name), flags)
        bold = flags.value & _FORCE_BOLD or _BOLD_FONT.search(name.value)
        return bool(bold), bool(flags.value & _FIXED_PITCH or _MONOSPACED_FONT.search(name.value))

    def _is_seen(self, box: Rect, size: float, index: int) -> bool:
        left, bottom, right, top = self._bounds
        if box[2] < left or box[0] > right or box[3] < bottom or box[1] > top:
            return False
        # A bitmap font has no true size, so its glyphs must be tiny too.
        if size < _SMALLEST_POINTS and min(box[2] - box[0], box[3] - box[1]) < 1.5 * _SMALLEST_POINTS:
            return False
        mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(self._handle, index))
        if mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE:  # which is also how OCR lays its text over a scan
            return self._has_image or not self._is_blank(box)
        colour = [ctypes.c_uint() for _ in range(4)]
        known = raw.FPDFText_GetFillColor(self._handle, index, *colour)
        return not (known and min(part.value for part in colour[:3]) >= _WHITE and self._is_blank(box))

    def _is_blank(self, box: Rect) -> bool:
        """White text is hidden only where the paper behind it is white too."""
        bitmap = self._bitmap
        convert = bitmap.get_posconv(self._page).to_bitmap
        (x0, x1), (y0, y1) = map(sorted, zip(convert(box[0], box[1]), convert(box[2], box[3]), strict=True))
        middle = max(0, min(bitmap.height - 1, (y0 + y1) // 2)) * bitmap.stride
        return bool(min(bitmap.buffer[middle + max(0, x0) : middle + min(bitmap.width, x1 + 1)], default=0) >= _WHITE)

    @cached_property
    def _has_image(self) -> bool:
        return any(item.type == raw.FPDF_PAGEOBJ_IMAGE for item in self._page.get_objects(max_depth=3))

    @cached_property
    def _bitmap(self) -> pypdfium2.PdfBitmap:
        return self._page.render(scale=_RENDER_PIXELS / max(self._page.get_size()), grayscale=True)


def _turned(box: Rect, turn: int) -> Rect:
    left, bottom, right, top = box
    for _ in range(turn):
        left, bottom, right, top = bottom, -right, top, -left
    return left, bottom, right, top
