"""Cuts one PDFium page into lines, and leaves out those that nobody can see."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import pypdfium2
from pypdfium2 import raw

from scout_shared.extraction.pdf.lines import Line, Page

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

Box = tuple[float, float, float, float]


class Glyphs:
    def __init__(self, page: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage) -> None:
        self._page = page
        self._handle = text_page.raw
        self._bounds: Box = page.get_bbox()
        self._rect = raw.FS_RECTF()
        count = min(text_page.count_chars(), MAX_PAGE_CHARS)
        self._text: str = text_page.get_text_range(0, count) if count > 0 else ""
        if len(self._text) != count:  # positions must line up with PDFium's own
            codes = (raw.FPDFText_GetUnicode(self._handle, index) for index in range(count))
            self._text = "".join(chr(code) if 0 < code <= 0x10FFFF else "\ufffd" for code in codes)

    def page(self) -> Page:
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
        return Page(upright, [line for lines in by_turn.values() for line in lines], hidden_chars=hidden)

    def _pieces(self, words: list[tuple[int, int]]) -> Iterator[tuple[int, Line, bool]]:
        """A run of words, split at each gap that is wide enough to be a gutter or to part two cells."""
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
        # Three samples, so that a drop cap, a footnote mark or one stressed word does not speak for the line.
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

    def _box(self, index: int) -> Box:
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

    def _is_seen(self, box: Box, size: float, index: int) -> bool:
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

    def _is_blank(self, box: Box) -> bool:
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


def _turned(box: Box, turn: int) -> Box:
    left, bottom, right, top = box
    for _ in range(turn):
        left, bottom, right, top = bottom, -right, top, -left
    return left, bottom, right, top
