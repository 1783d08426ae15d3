"""The learned classifier of main content: its features, two linear models over tokens, and two boosted forests.

`benchmarks/reading` trains it and writes `model.json`.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from math import exp
from operator import mul
from pathlib import Path
from struct import Struct
from typing import Any

from scout_shared.extraction.html.blocks import Box, ContentUnit, UnitIndex, ratios, running, shifted, totals_by, window

PROSE_CHARS = 80  # a unit with this much text outside links counts as prose
SUMMARY_CHARS = 30  # this much of the page's description is looked for in its text
ABSENT = -1e6

Columns = dict[str, Sequence[float]]

_TAGS = {"p": 1, "pre": 2, "table": 3, "ol": 4, "ul": 5, "dl": 5, "li": 6, "td": 7, "div": 8, "figcaption": 9}
_LANDMARKS = {"main": 1, "article": 2}
_PAGE_KINDS = {"article": 1, "website": 2, "product": 3, "thread": 4}

PAGE_WIDE = 0.9  # a box with this share of the text says nothing about its parts
MAX_NAME_CHARS = 200
OPENING_CHARS = 45

_NAME_PART = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])")
_WORD = re.compile(r"[a-z_ß-ӿ]+|[0-9©|»›→…@$€£%?:]")  # in the scripts that the model has words for

LANE_MAX = 0x7FFF
BATCH_ROWS = 4_096  # bounds the memory that a huge page needs
STEPS_PER_LOGIT = 512  # so sums within 64 of zero fit a lane

FORMAT = 1
MODEL_FILE = Path(__file__).with_name("model.json")
STEPS_PER_WEIGHT = 100


@dataclass(frozen=True, slots=True)
class Hints:
    """The metadata that the features use."""

    title: str
    description: str
    kind: str  # its Open Graph type


def layout_columns(index: UnitIndex, hints: Hints) -> Columns:
    units, count = index.units, len(index.units)
    linked = [unit.link_chars for unit in units]
    free = [len(unit.text) - unit.link_chars for unit in units]
    prose = [chars if chars >= PROSE_CHARS else 0 for chars in free]
    prose_before, density = running(prose), ratios(linked, index.chars)
    all_prose = prose_before[-1] or 1
    copies = Counter([unit.text for unit in units])
    return {
        "chars": index.chars,
        "free_chars": free,
        "block_chars": [len(unit.text) / (unit.end - unit.start) for unit in units],
        "tag": [10 + unit.box.heading if unit.box.heading else _TAGS.get(unit.box.tag, 10) for unit in units],
        "copies": [copies[unit.text] for unit in units],
        "links": density,
        "links_near": window(running(density), 3, 3),
        "prose_ahead": window(prose_before, 0, 4),
        "prose_position": [before / all_prose for before in prose_before[:-1]],
        "page_kind": [_PAGE_KINDS.get(hints.kind, 0)] * count,
        "page_prose": [all_prose] * count,
        "page_prose_share": [all_prose / index.chars_before[-1]] * count,
        **_like_units(index, prose, all_prose),
        **_containers(index, prose_before, running(linked)),
        **_landmarks(index),
        **_around("title", index, title_unit(index, hints.title), prose_before),
        **_around("summary", index, _summary_unit(index, hints.description), prose_before),
        **_around("body", index, _body_unit(index, prose), prose_before),
    }


def _like_units(index: UnitIndex, prose: list[int], all_prose: float) -> Columns:
    """Features of the units that share a path of tags and classes."""
    placed = list(zip(index.paths, index.levels[0], strict=True))
    on_path, in_box = Counter(index.paths), Counter(placed)
    return {
        "path_units": [on_path[path] for path in index.paths],
        "path_mean_chars": ratios(index.path_chars, [on_path[path] for path in index.paths]),
        "path_prose_share": [total / all_prose for total in totals_by(index.paths, prose)],
        "path_share_in_box": [in_box[place] / on_path[place[0]] for place in placed],
    }


def _containers(index: UnitIndex, prose_before: list[float], linked_before: list[float]) -> Columns:
    all_prose = prose_before[-1] or 1
    chars, prose, linked = index.box_chars, index.box_totals(prose_before), index.box_totals(linked_before)
    near, middle, far = index.levels
    return {
        "near_prose_share": [prose[box] / all_prose for box in near],
        "middle_prose_share": [prose[box] / all_prose for box in middle],
        "far_prose_share": [prose[box] / all_prose for box in far],
        "near_links": [linked[box] / chars[box] for box in near],
        "middle_links": [linked[box] / chars[box] for box in middle],
        "near_mean_chars": [chars[box] / index.box_units[box] for box in near],
        "far_mean_chars": [chars[box] / index.box_units[box] for box in far],
        "far_units": [index.box_units[box] for box in far],
    }


def _landmarks(index: UnitIndex) -> Columns:
    inside, box_depths = [0], [0]
    for box, parent in zip(index.boxes[1:], index.box_parents[1:], strict=True):
        inside.append(inside[parent] | _LANDMARKS.get(box.tag, 0))
        box_depths.append(box_depths[parent] + 1)
    columns: Columns = {"depth": _over_mean(index, [box_depths[box] for box in index.unit_boxes])}
    for tag, bit in _LANDMARKS.items():
        outside = -1 if any(mark & bit for mark in set(inside)) else 0
        columns[f"in_{tag}"] = [inside[box] & bit or outside for box in index.unit_boxes]
    return columns


def _around(name: str, index: UnitIndex, anchor: int | None, prose_before: list[float]) -> Columns:
    """Each unit's position relative to `anchor`, a unit that is likely to be content."""
    count = len(index.units)
    if anchor is None:
        return dict.fromkeys((f"{name}_distance", f"{name}_gap", f"{name}_box"), [ABSENT] * count)
    origin = prose_before[anchor]
    return {
        f"{name}_distance": range(-anchor, count - anchor),
        f"{name}_gap": [total - origin for total in prose_before[:-1]],
        f"{name}_box": [index.box_units[box] / count for box in index.shared_boxes(anchor)],
    }


def title_unit(index: UnitIndex, title: str) -> int | None:
    """The highest heading that matches the title, or else the first `<h1>`."""
    headings = [
        (unit.text != title, unit.box.heading, at)
        for at, unit in enumerate(index.units)
        if unit.box.heading and not unit.first.is_masthead
    ]
    differs, level, at = min(headings, default=(True, 0, 0))
    return at if level == 1 or not differs else None


def _summary_unit(index: UnitIndex, description: str) -> int | None:
    if len(opening := description[:SUMMARY_CHARS]) < SUMMARY_CHARS:
        return None
    return next((at for at, unit in enumerate(index.units) if opening in unit.text), None)


def _body_unit(index: UnitIndex, prose: list[int]) -> int:
    """The middle one of the siblings that hold most prose together."""
    together = totals_by(index.levels[0], prose)
    most = max(together)
    siblings = [at for at, total in enumerate(together) if total == most]
    return siblings[len(siblings) // 2]


def token_columns(index: UnitIndex, box_scores: Sequence[float], text_scores: Sequence[float]) -> Columns:
    """From the linear models' scores for each box's label and each unit's words."""
    sums, worst = [0.0], [0.0]
    for score, parent in zip(box_scores[1:], index.box_parents[1:], strict=True):
        sums.append(sums[parent] + score)
        worst.append(score if score < worst[parent] else worst[parent])
    names = [sums[box] for box in index.unit_boxes]
    top, words_before = max(names), running(text_scores)
    words = index.box_totals(words_before)
    return {
        "names": names,
        "names_own": [box_scores[box] for box in index.unit_boxes],
        "names_worst": [worst[box] for box in index.unit_boxes],
        "names_over_mean": _over_mean(index, names),
        "names_under_top": [top - score for score in names],
        "words": text_scores,
        "words_around": window(words_before, 3, 3),
        "near_words": [words[box] / index.box_units[box] for box in index.levels[0]],
        "middle_words": [words[box] / index.box_units[box] for box in index.levels[1]],
    }


def context_columns(index: UnitIndex, chances: Sequence[float]) -> Columns:
    """Features from the first forest's probabilities for each unit's neighbours."""
    good: list[float] = list(map(mul, chances, index.chars))  # the expected characters of content
    good_before, chances_before = running(good), running(chances)
    all_good, box_good = good_before[-1] or 1, index.box_totals(good_before)
    sections = running([unit.box.heading > 0 for unit in index.units])[1:]
    near, middle, far = index.levels
    last = 0.0
    return {
        "chance": chances,
        **{f"chance_{by:+}": shifted(chances, by) for by in (-1, 1, 2)},
        "chance_behind": window(chances_before, 6, 0),
        "chance_ahead": window(chances_before, 0, 6),
        "chance_around": ratios(window(good_before, 4, 4), window(index.chars_before, 4, 4)),
        "path_chance": ratios(totals_by(index.paths, good), index.path_chars),
        "section_chance": ratios(totals_by(sections, good), totals_by(sections, index.chars)),
        "heading_chance": [
            last := own if unit.box.heading else last for unit, own in zip(index.units, chances, strict=True)
        ],
        "near_chance": [box_good[box] / index.box_chars[box] for box in near],
        "middle_chance": [box_good[box] / index.box_chars[box] for box in middle],
        "far_chance": [box_good[box] / index.box_chars[box] for box in far],
        "near_good_share": [box_good[box] / all_good for box in near],
        "good_position": [before / all_good for before in good_before[:-1]],
        "page_good": [all_good] * len(good),
        "page_certainty": [sum(map(mul, good, chances)) / all_good] * len(good),
    }


def _over_mean(index: UnitIndex, values: Sequence[float]) -> list[float]:
    mean = sum(map(mul, values, index.chars)) / index.chars_before[-1]
    return [value - mean for value in values]


def labels(index: UnitIndex) -> list[str]:
    """Each box's tag, id, role and classes as one string. Most boxes share theirs with others."""
    most = PAGE_WIDE * index.chars_before[-1]
    return [_label(box) if chars < most else "" for box, chars in zip(index.boxes, index.box_chars, strict=True)]


def _label(box: Box) -> str:
    attributes = box.attributes
    if not attributes:
        return box.tag
    get = attributes.get
    marks = " ariahidden" if get("aria-hidden") == "true" else ""
    names = f"{get('id') or ''} {get('role') or ''} {get('itemprop') or ''} {get('data-testid') or ''}{marks}"
    return f"{box.tag} {names} {get('class') or ''}"[:MAX_NAME_CHARS]


def label_tokens(label: str) -> set[str]:
    tag, _, names = label.partition(" ")
    return {f"<{tag}>", *" ".join(_NAME_PART.findall(names)).lower().split(), *names.split()} if tag else set()


def text_tokens(unit: ContentUnit) -> set[str]:
    words = _WORD.findall(unit.text[:OPENING_CHARS].lower())
    tokens = {*words, f"^{words[0] if words else ''}", f"{unit.text[-1]}$", f"#{len(unit.text).bit_length()}"}
    if name := unit.first.inline_class:
        tokens.update([f".{part.lower()}" for part in _NAME_PART.findall(name, 0, OPENING_CHARS)])
    return tokens


# The forests score all of a page's rows at once, with one big integer as the vector register. Each row has a 16-bit
# lane. Adding a constant to a column sets the top bit of exactly the lanes that are over a threshold, so a split costs
# a few integer operations for the whole page, and no numpy is needed.
def pack(columns: Iterable[Sequence[float]], rows: int) -> list[int]:
    """Each value gets a lane that keeps its order: the top 15 bits of its float32, made to compare as an integer."""
    floats, ones = Struct(f"<{rows}f").pack, _ones(rows)
    top_bits, low_bits = ones << 15, ones * LANE_MAX
    packed = []
    for column in columns:
        lanes = int.from_bytes(memoryview(floats(*column)).cast("H")[1::2], "little")
        if negative := lanes & top_bits:
            lanes ^= negative - (negative >> 15)
        packed.append((lanes ^ top_bits) >> 1 & low_bits)
    return packed


def _ones(rows: int) -> int:
    return int.from_bytes(b"\1\0" * rows, "little")


def unpack(lanes: int, rows: int) -> Sequence[int]:
    return Struct(f"<{rows}H").unpack(lanes.to_bytes(2 * rows, "little"))


@dataclass(frozen=True, slots=True)
class Forest:
    """A tree is its splits in pre-order. Rows that fail a split's test go left, and the others add its gain."""

    bias: int
    tests: list[tuple[int, int]]  # a column, and the lane value to exceed
    trees: list[list[tuple[int, int, int, int]]]  # the test, the gain, and the left and right splits (0 for a leaf)

    def logits(self, columns: Sequence[int], rows: int) -> list[float]:
        if rows <= BATCH_ROWS:
            return self._batch(columns, rows)
        half = rows // 2
        mask = (1 << 16 * half) - 1
        low = self.logits([column & mask for column in columns], half)
        return low + self.logits([column >> 16 * half for column in columns], rows - half)

    def _batch(self, columns: Sequence[int], rows: int) -> list[float]:
        ones = _ones(rows)
        everyone = ones << 15
        passes = [columns[column] + ones * (LANE_MAX - over) for column, over in self.tests]
        total = 0
        for tree in self.trees:
            pending = [(0, everyone)]
            for at, here in pending:
                test, gain, left, right = tree[at]
                if passed := here & passes[test]:
                    total += passed * gain
                    if right:
                        pending.append((right, passed))
                    here ^= passed
                if left and here:
                    pending.append((left, here))
        sums = unpack((total >> 15) + ones * (LANE_MAX + self.bias), rows)
        return [(lane - LANE_MAX) / STEPS_PER_LOGIT for lane in sums]


@dataclass(frozen=True, slots=True)
class ContentClassifier:
    names: dict[str, int]  # weights of the tokens in boxes' labels
    words: dict[str, int]  # and of those in units' text
    columns: list[str]  # as the forests number them
    first: Forest
    second: Forest

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "ContentClassifier":
        if stored["format"] != FORMAT:
            raise ValueError(f"The content model has format {stored['format']}, not {FORMAT}. Train it again.")
        forests = Forest(**stored["first"]), Forest(**stored["second"])
        return cls(stored["names"], stored["words"], stored["columns"], *forests)

    def chances(self, index: UnitIndex, hints: Hints) -> list[float]:
        """How likely each unit is to be main content."""
        rows = len(index.units)
        text_scores = [_score(self.words, text_tokens(unit)) for unit in index.units]
        columns = layout_columns(index, hints)
        columns |= token_columns(index, self._box_scores(index), text_scores)
        packed = pack([columns[name] for name in self.columns if name in columns], rows)
        first = self.first.logits(packed, rows)
        context = context_columns(index, sigmoid(first))
        packed += pack([context[name] for name in self.columns[len(packed) :]], rows)
        second = self.second.logits(packed, rows)
        return sigmoid([(one + other) / 2 for one, other in zip(first, second, strict=True)])

    def _box_scores(self, index: UnitIndex) -> list[float]:
        names = labels(index)
        scores = {name: _score(self.names, label_tokens(name)) for name in set(names)}
        return [scores[name] for name in names]


@cache
def shipped_model() -> ContentClassifier:
    return ContentClassifier.from_json(json.loads(MODEL_FILE.read_bytes()))


def sigmoid(logits: Sequence[float]) -> list[float]:
    return [1 / (1 + exp(-logit)) for logit in logits]


def _score(weights: dict[str, int], tokens: set[str]) -> float:
    return sum(map(weights.get, tokens, repeat(0))) / STEPS_PER_WEIGHT
