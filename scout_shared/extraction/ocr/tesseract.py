"""Runs Tesseract on a picture, and gives its words with their places, upright and level."""

import math
import os
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from statistics import median
from typing import Any

import tesserocr
from PIL import Image, ImageOps, ImageStat
from tesserocr import PT, RIL

from scout_shared.deadline import Deadline
from scout_shared.errors import ScoutError
from scout_shared.extraction.ocr.languages import LanguageData, missing_language
from scout_shared.extraction.ocr.levelling import levelled
from scout_shared.extraction.ocr.pages import Box, RecognisedLine, RecognisedPage
from scout_shared.extraction.ocr.rulings import without_rulings
from scout_shared.text.words import is_unspaced

# Confidences, 0 to 100.
_SURE = 80
_NOISE = 35  # a line under this is part of a drawing or a photograph
_MAYBE_TURNED = 60

_DARK = 80  # of 255: a page darker than this has pale letters
_SAMPLE_PIXELS = 800  # the side of the square on which other orientations are tried
_SAME_SIZE = 0.22  # row heights vary by this share within one size of type
_EMS_PER_ROW = 1.05

# Sauvola's local threshold: the default, one for the whole page, drops whatever lies in shadow.
_VARIABLES = {"thresholding_method": "2", "debug_file": os.devnull}
_LOCK = threading.Lock()  # an engine holds one picture at a time


@dataclass(slots=True)
class _SeenWord:
    text: str
    confidence: float
    box: Box


@dataclass(slots=True)
class _SeenLine:
    start: tuple[int, int]  # of its baseline
    end: tuple[int, int]
    height: float
    faces_up: bool
    words: list[_SeenWord] = field(default_factory=list)

    @property
    def is_upright(self) -> bool:
        """Tesseract takes a line on its side for vertical writing, which only Chinese and Japanese have."""
        is_across = abs(self.end[0] - self.start[0]) >= abs(self.end[1] - self.start[1])
        return self.faces_up and (is_across or any(is_unspaced(word.text) for word in self.words))


@dataclass(slots=True)
class _SeenPage:
    lines: list[_SeenLine] = field(default_factory=list)
    rulings: list[Box] = field(default_factory=list)

    @property
    def words(self) -> list[_SeenWord]:
        return [word for line in self.lines for word in line.words]

    @property
    def sure_characters(self) -> int:
        """In upright words too long to have come from chance marks."""
        words = (word for line in self.lines if line.is_upright for word in line.words if word.confidence >= _SURE)
        return sum(len(word.text) for word in words if len("".join(filter(str.isalnum, word.text)).encode()) > 2)

    @property
    def tilt(self) -> float:
        """In radians, clockwise."""
        long = [line for line in self.lines if line.is_upright and line.end[0] - line.start[0] > 5 * line.height]
        return median([math.atan2(line.end[1] - line.start[1], line.end[0] - line.start[0]) for line in long] or [0])


def recognise(picture: Image.Image, data: LanguageData, deadline: Deadline) -> RecognisedPage:
    """`picture` is grey. Raises `timeout` at the deadline."""
    picture = _black_on_white(picture)
    with _LOCK:
        engine = load_engine(data)
        seen = _read_upright(engine, picture, deadline)
        # Both are read, since what looks like a slant or a desk may be part of the page's design.
        if level := levelled(picture):
            seen = max(_read_upright(engine, level, deadline), seen, key=lambda page: page.sure_characters)
    if not seen.sure_characters:
        return RecognisedPage()
    text = " ".join(word.text for word in seen.words)
    return replace(_in_ems(seen), missing_language=missing_language(text, data.languages))


@lru_cache(maxsize=1)
def load_engine(data: LanguageData) -> Any:
    tesserocr.set_leptonica_log_level(tesserocr.LeptLogLevel.NONE)
    try:
        engine = tesserocr.PyTessBaseAPI(str(data.folder), "+".join(data.languages), variables=_VARIABLES)
    except RuntimeError:
        engine = None
    # Given several languages, Tesseract goes on without one that does not load.
    if engine is None or set(data.languages) - set(engine.GetLoadedLanguages()):
        message = "OCR's language data is damaged: delete it from the folder that `scout ocr install` names, and rerun."
        raise ScoutError("unavailable", message, retryable=False)
    return engine


def _black_on_white(picture: Image.Image) -> Image.Image:
    middle = ImageOps.crop(picture, min(picture.size) // 4)  # the edges may be the desk on which the page lies
    is_dark = ImageStat.Stat(middle).median[0] < _DARK
    return ImageOps.autocontrast(ImageOps.invert(picture) if is_dark else picture, cutoff=(0.02, 0))


def _read_upright(engine: Any, picture: Image.Image, deadline: Deadline) -> _SeenPage:
    seen = _read(engine, picture, deadline)
    degrees = _turn_needed(engine, picture, seen, deadline)
    return _read(engine, picture.rotate(degrees, expand=True), deadline) if degrees else seen


def _read(engine: Any, picture: Image.Image, deadline: Deadline) -> _SeenPage:
    picture, rulings = without_rulings(picture)
    page = _SeenPage(rulings=rulings)
    engine.SetImageBytes(picture.tobytes(), picture.width, picture.height, 1, picture.width)
    try:
        if deadline.expired or not engine.Recognize(timeout=math.ceil(1000 * deadline.remaining)):
            raise ScoutError("timeout", "Recognising one page took too long.")
        for place in _symbols(engine):
            if not place.IsAtBeginningOf(RIL.WORD) and page.lines and page.lines[-1].words:
                page.lines[-1].words[-1].text += place.GetUTF8Text(RIL.SYMBOL)
                continue
            if place.BlockType() in (PT.HORZ_LINE, PT.VERT_LINE):
                page.rulings.append(place.BoundingBox(RIL.BLOCK))
                continue
            if place.IsAtBeginningOf(RIL.TEXTLINE) or not page.lines:
                start, end = place.Baseline(RIL.TEXTLINE) or ((0, 0), (0, 0))
                faces_up = place.Orientation()[0] == tesserocr.Orientation.PAGE_UP
                page.lines.append(_SeenLine(start, end, place.RowAttributes()["row_height"], faces_up))
            if text := place.GetUTF8Text(RIL.SYMBOL).strip():
                page.lines[-1].words.append(_SeenWord(text, place.Confidence(RIL.WORD), place.BoundingBox(RIL.WORD)))
    finally:
        engine.Clear()
    page.lines = [line for line in page.lines if line.words]
    return page


def _symbols(engine: Any) -> Iterator[Any]:
    """In reading order. A whole word's text comes from left to right, even in Arabic or Hebrew."""
    if places := engine.GetIterator():
        yield from (place for place in tesserocr.iterate_level(places, RIL.SYMBOL) if not place.Empty(RIL.WORD))


def _confidence(words: list[_SeenWord]) -> float:
    return sum(word.confidence * len(word.text) for word in words) / max(1, sum(len(word.text) for word in words))


def _turn_needed(engine: Any, picture: Image.Image, seen: _SeenPage, deadline: Deadline) -> int:
    """Degrees anticlockwise. A page that reads badly is sampled each way up, where its words are."""
    words = seen.words
    upright = [word for line in seen.lines if line.is_upright for word in line.words]
    if not words or (2 * len(upright) > len(words) and _confidence(upright) >= _MAYBE_TURNED):
        return 0
    left, top, _, _ = words[len(words) // 2].box
    left, top = max(0, left - _SAMPLE_PIXELS // 2), max(0, top - _SAMPLE_PIXELS // 2)
    box = left, top, min(picture.width, left + _SAMPLE_PIXELS), min(picture.height, top + _SAMPLE_PIXELS)
    samples = {degrees: picture.crop(box).rotate(degrees, expand=True) for degrees in (0, 90, 180, 270)}
    return max(samples, key=lambda degrees: _read(engine, samples[degrees], deadline).sure_characters)


def _in_ems(seen: _SeenPage) -> RecognisedPage:
    kept = [line for line in seen.lines if _confidence(line.words) >= _NOISE]
    upright = [line for line in kept if line.is_upright]
    if not upright:
        return RecognisedPage()
    heights = Counter[float]()
    for line in upright:
        heights[max(1.0, line.height)] += len(line.words)
    body = median(heights.elements())
    em, cos, sin = _EMS_PER_ROW * body, math.cos(seen.tilt), math.sin(seen.tilt)

    def level(x: float, y: float) -> tuple[float, float]:
        return round((x * cos + y * sin) / em, 2), round((x * sin - y * cos) / em, 2)

    def placed(word: _SeenWord) -> tuple[str, float, float]:
        left, top, right, bottom = word.box
        return word.text, level(left, (top + bottom) / 2)[0], level(right, (top + bottom) / 2)[0]

    lines = []
    for line in upright:
        size = line.height / body
        baseline = (level(*line.start)[1] + level(*line.end)[1]) / 2
        size = 1.0 if abs(size - 1) < _SAME_SIZE else round(max(0.5, size), 1)
        lines.append(RecognisedLine(tuple(map(placed, line.words)), round(baseline, 2), size))
    across, down = [], []
    for left, top, right, bottom in seen.rulings:
        (x, y), half = level((left + right) / 2, (top + bottom) / 2), max(right - left, bottom - top) / em / 2
        if right - left > bottom - top:
            across.append((y, round(x - half, 2), round(x + half, 2)))
        else:
            down.append((x, round(y - half, 2), round(y + half, 2)))
    sideways = tuple(" ".join(word.text for word in line.words) for line in kept if not line.is_upright)
    return RecognisedPage(tuple(lines), sideways, tuple(across), tuple(down), round(_confidence(seen.words), 1))
