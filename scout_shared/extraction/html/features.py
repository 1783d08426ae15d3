"""What the trees know about each unit, as named columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul

from scout_shared.extraction.html.shape import Shape, ratios, running, shifted, totals_by, window

PROSE_CHARS = 80  # of text outside links, from which a unit reads as prose
SUMMARY_CHARS = 30  # of the page's description that are looked for in its text
ABSENT = -1e6

Columns = dict[str, Sequence[float]]

_TAGS = {"p": 1, "pre": 2, "table": 3, "ol": 4, "ul": 5, "dl": 5, "li": 6, "td": 7, "div": 8, "figcaption": 9}
_LANDMARKS = {"main": 1, "article": 2}
_PAGE_KINDS = {"article": 1, "website": 2, "product": 3}


@dataclass(frozen=True, slots=True)
class Hints:
    """What a page's head says about it."""

    title: str
    description: str
    kind: str  # its Open Graph type


def layout_columns(shape: Shape, hints: Hints) -> Columns:
    units, count = shape.units, len(shape.units)
    linked = [unit.link_chars for unit in units]
    free = [len(unit.text) - unit.link_chars for unit in units]
    prose = [chars if chars >= PROSE_CHARS else 0 for chars in free]
    prose_before, density = running(prose), ratios(linked, shape.chars)
    all_prose = prose_before[-1] or 1
    copies = Counter([unit.text for unit in units])
    return {
        "chars": shape.chars,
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
        "page_prose_share": [all_prose / shape.chars_before[-1]] * count,
        **_like_units(shape, prose, all_prose),
        **_containers(shape, prose_before, running(linked)),
        **_landmarks(shape),
        **_around("title", shape, title_unit(shape, hints.title), prose_before),
        **_around("summary", shape, _summary_unit(shape, hints.description), prose_before),
        **_around("body", shape, _body_unit(shape, prose), prose_before),
    }


def _like_units(shape: Shape, prose: list[int], all_prose: float) -> Columns:
    """About the units with the same chain of tags and classes."""
    placed = list(zip(shape.paths, shape.levels[0], strict=True))
    on_path, in_box = Counter(shape.paths), Counter(placed)
    return {
        "path_units": [on_path[path] for path in shape.paths],
        "path_mean_chars": ratios(shape.path_chars, [on_path[path] for path in shape.paths]),
        "path_prose_share": [total / all_prose for total in totals_by(shape.paths, prose)],
        "path_share_in_box": [in_box[place] / on_path[place[0]] for place in placed],
    }


def _containers(shape: Shape, prose_before: list[float], linked_before: list[float]) -> Columns:
    all_prose = prose_before[-1] or 1
    chars, prose, linked = shape.box_chars, shape.box_totals(prose_before), shape.box_totals(linked_before)
    near, middle, far = shape.levels
    return {
        "near_prose_share": [prose[box] / all_prose for box in near],
        "middle_prose_share": [prose[box] / all_prose for box in middle],
        "far_prose_share": [prose[box] / all_prose for box in far],
        "near_links": [linked[box] / chars[box] for box in near],
        "middle_links": [linked[box] / chars[box] for box in middle],
        "near_mean_chars": [chars[box] / shape.box_units[box] for box in near],
        "far_mean_chars": [chars[box] / shape.box_units[box] for box in far],
        "far_units": [shape.box_units[box] for box in far],
    }


def _landmarks(shape: Shape) -> Columns:
    inside, box_depths = [0], [0]
    for box, parent in zip(shape.boxes[1:], shape.box_parents[1:], strict=True):
        inside.append(inside[parent] | _LANDMARKS.get(box.tag, 0))
        box_depths.append(box_depths[parent] + 1)
    columns: Columns = {"depth": _over_mean(shape, [box_depths[home] for home in shape.homes])}
    for tag, bit in _LANDMARKS.items():
        outside = -1 if any(mark & bit for mark in set(inside)) else 0
        columns[f"in_{tag}"] = [inside[home] & bit or outside for home in shape.homes]
    return columns


def _around(name: str, shape: Shape, anchor: int | None, prose_before: list[float]) -> Columns:
    """Where each unit stands in relation to one that is likely to be content."""
    count = len(shape.units)
    if anchor is None:
        return dict.fromkeys((f"{name}_distance", f"{name}_gap", f"{name}_box"), [ABSENT] * count)
    origin = prose_before[anchor]
    return {
        f"{name}_distance": range(-anchor, count - anchor),
        f"{name}_gap": [total - origin for total in prose_before[:-1]],
        f"{name}_box": [shape.box_units[box] / count for box in shape.shared_boxes(anchor)],
    }


def title_unit(shape: Shape, title: str) -> int | None:
    """The highest heading that says the title, or else the first `<h1>`."""
    headings = [(unit.text != title, unit.box.heading, at) for at, unit in enumerate(shape.units) if unit.box.heading]
    differs, level, at = min(headings, default=(True, 0, 0))
    return at if level == 1 or not differs else None


def _summary_unit(shape: Shape, description: str) -> int | None:
    if len(opening := description[:SUMMARY_CHARS]) < SUMMARY_CHARS:
        return None
    return next((at for at, unit in enumerate(shape.units) if opening in unit.text), None)


def _body_unit(shape: Shape, prose: list[int]) -> int:
    """The middle one of the siblings that hold most prose together."""
    together = totals_by(shape.levels[0], prose)
    most = max(together)
    siblings = [at for at, total in enumerate(together) if total == most]
    return siblings[len(siblings) // 2]


def token_columns(shape: Shape, box_scores: Sequence[float], text_scores: Sequence[float]) -> Columns:
    """From the linear models' scores for each box's label and each unit's words."""
    sums, worst = [0.0], [0.0]
    for score, parent in zip(box_scores[1:], shape.box_parents[1:], strict=True):
        sums.append(sums[parent] + score)
        worst.append(score if score < worst[parent] else worst[parent])
    names = [sums[home] for home in shape.homes]
    top, words_before = max(names), running(text_scores)
    words = shape.box_totals(words_before)
    return {
        "names": names,
        "names_own": [box_scores[home] for home in shape.homes],
        "names_worst": [worst[home] for home in shape.homes],
        "names_over_mean": _over_mean(shape, names),
        "names_under_top": [top - score for score in names],
        "words": text_scores,
        "words_around": window(words_before, 3, 3),
        "near_words": [words[box] / shape.box_units[box] for box in shape.levels[0]],
        "middle_words": [words[box] / shape.box_units[box] for box in shape.levels[1]],
    }


def context_columns(shape: Shape, chances: Sequence[float]) -> Columns:
    """From the first forest's verdicts on each unit's surroundings."""
    good: list[float] = list(map(mul, chances, shape.chars))  # the expected characters of content
    good_before, chances_before = running(good), running(chances)
    all_good, box_good = good_before[-1] or 1, shape.box_totals(good_before)
    sections = running([unit.box.heading > 0 for unit in shape.units])[1:]
    near, middle, far = shape.levels
    last = 0.0
    return {
        "chance": chances,
        **{f"chance_{by:+}": shifted(chances, by) for by in (-1, 1, 2)},
        "chance_behind": window(chances_before, 6, 0),
        "chance_ahead": window(chances_before, 0, 6),
        "chance_around": ratios(window(good_before, 4, 4), window(shape.chars_before, 4, 4)),
        "path_chance": ratios(totals_by(shape.paths, good), shape.path_chars),
        "section_chance": ratios(totals_by(sections, good), totals_by(sections, shape.chars)),
        "heading_chance": [
            last := own if unit.box.heading else last for unit, own in zip(shape.units, chances, strict=True)
        ],
        "near_chance": [box_good[box] / shape.box_chars[box] for box in near],
        "middle_chance": [box_good[box] / shape.box_chars[box] for box in middle],
        "far_chance": [box_good[box] / shape.box_chars[box] for box in far],
        "near_good_share": [box_good[box] / all_good for box in near],
        "good_position": [before / all_good for before in good_before[:-1]],
        "page_good": [all_good] * len(good),
        "page_certainty": [sum(map(mul, good, chances)) / all_good] * len(good),
    }


def _over_mean(shape: Shape, values: Sequence[float]) -> list[float]:
    mean = sum(map(mul, values, shape.chars)) / shape.chars_before[-1]
    return [value - mean for value in values]
