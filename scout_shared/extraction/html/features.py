"""What the trees know about each unit, as named columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from scout_shared.extraction.html.shape import Shape, ratios, running, shifted, totals_by, window

PROSE_CHARS = 80  # of text outside links, from which a unit reads as prose

Columns = dict[str, Sequence[float]]

_KINDS = {"p": 1, "pre": 2, "table": 3, "ol": 4, "ul": 5, "dl": 5, "li": 6, "td": 7, "figcaption": 9}
_LANDMARKS = {"main": 1, "article": 2, "nav": 4, "footer": 8, "aside": 16, "header": 32, "form": 64, "figure": 128}
_SENTENCE_ENDS = frozenset('.!?。！？"”“’)')
_PAGE_KINDS = {"article": 1, "website": 2, "product": 3, "product.group": 4}


@dataclass(frozen=True, slots=True)
class Hints:
    """What a page's head says about it."""

    title: str
    description: str
    kind: str  # its Open Graph type


def layout_columns(shape: Shape, hints: Hints) -> Columns:
    free = [len(unit.text) - unit.link_chars for unit in shape.units]
    prose = [chars if chars >= PROSE_CHARS else 0 for chars in free]
    return {
        **_own(shape, free),
        **_neighbours(shape, prose),
        **_containers(shape, prose),
        **_landmarks(shape),
        **_around("title", shape, title_unit(shape, hints.title), prose),
        **_around("summary", shape, _summary_unit(shape, hints.description), prose),
        **_around("body", shape, _body_unit(shape, prose), prose),
        "page_kind": [_PAGE_KINDS.get(hints.kind, 0)] * len(free),
        "page_prose": [sum(prose)] * len(free),
        "page_prose_share": [sum(prose) / shape.chars_before[-1]] * len(free),
    }


def _own(shape: Shape, free: list[int]) -> Columns:
    units = shape.units
    copies = Counter([unit.text for unit in units])
    return {
        "chars": shape.chars,
        "free_chars": free,
        "kind": [_KINDS.get(unit.box.tag, 8) for unit in units],
        "heading": [unit.box.heading for unit in units],
        "blocks": [unit.end - unit.start for unit in units],
        "block_chars": [len(unit.text) / (unit.end - unit.start) for unit in units],
        "ending": [
            2 if unit.text[-3:] == "..." or unit.text[-1] in "…]" else unit.text[-1] in _SENTENCE_ENDS for unit in units
        ],
        "copies": [copies[unit.text] for unit in units],
        "runs": [len(unit.first.runs) for unit in units],
    }


def _neighbours(shape: Shape, prose: list[int]) -> Columns:
    linked = [unit.link_chars for unit in shape.units]
    density, prose_before = ratios(linked, shape.chars), running(prose)
    all_prose = prose_before[-1] or 1
    path_chars = totals_by(shape.paths, shape.chars)
    path_units = totals_by(shape.paths, [1] * len(prose))
    headings = [unit.box.heading for unit in shape.units]
    return {
        "links": density,
        "links_before": shifted(density, -1),
        "links_after": shifted(density, 1),
        "links_near": window(running(density), 3, 3),
        "chars_before": shifted(shape.chars, -1),
        "chars_after": shifted(shape.chars, 1),
        "heading_before": shifted(headings, -1),
        "prose_behind": window(prose_before, 4, 0),
        "prose_ahead": window(prose_before, 0, 4),
        "prose_near": window(prose_before, 10, 10),
        "position": [at / len(prose) for at in range(len(prose))],
        "prose_position": [before / all_prose for before in prose_before[:-1]],
        "path_units": path_units,
        "path_mean_chars": ratios(path_chars, path_units),
        "path_prose_share": [total / all_prose for total in totals_by(shape.paths, prose)],
        "path_links": ratios(totals_by(shape.paths, linked), path_chars),
        "path_spread": ratios(
            totals_by([hash(pair) for pair in zip(shape.paths, shape.levels[0], strict=True)], [1] * len(prose)),
            path_units,
        ),
    }


def _containers(shape: Shape, prose: list[int]) -> Columns:
    chars, all_prose = shape.box_totals(shape.chars_before), sum(prose) or 1
    sizes = [end - start for start, end in shape.box_spans]
    by_box: Columns = {
        "units": sizes,
        "mean_chars": ratios(chars, sizes),
        "links": ratios(shape.box_totals(running([unit.link_chars for unit in shape.units])), chars),
        "prose_share": [total / all_prose for total in shape.box_totals(running(prose))],
    }
    return _by_level(shape, by_box)


def _by_level(shape: Shape, by_box: Columns) -> Columns:
    return {
        f"{name}_{number}": [values[box] for box in level]
        for name, values in by_box.items()
        for number, level in enumerate(shape.levels, 1)
    }


def _landmarks(shape: Shape) -> Columns:
    inside, depths = [0], [0]
    for box, parent in zip(shape.boxes[1:], shape.box_parents[1:], strict=True):
        inside.append(inside[parent] | _LANDMARKS.get(box.tag, 0))
        depths.append(depths[parent] + 1)
    marks = [inside[home] for home in shape.homes]
    mean_depth = (
        sum([depths[home] * chars for home, chars in zip(shape.homes, shape.chars, strict=True)])
        / shape.chars_before[-1]
    )
    columns: Columns = {"depth": [depths[home] - mean_depth for home in shape.homes]}
    for tag in ("main", "article"):
        bit = _LANDMARKS[tag]
        outside = -any(mark & bit for mark in marks)
        columns[f"in_{tag}"] = [mark & bit or outside for mark in marks]
    return columns | {"in_chrome": [mark & 28 for mark in marks], "in_aside": [mark >> 5 for mark in marks]}


def _around(name: str, shape: Shape, anchor: int | None, weights: Sequence[float]) -> Columns:
    """Where each unit stands in relation to one that is likely to be content."""
    count = len(shape.units)
    if anchor is None:
        return dict.fromkeys(
            (f"{name}_distance", f"{name}_gap", f"{name}_box_share", f"{name}_box_units"), [-1e6] * count
        )
    before, shared = running(weights), shape.shared_boxes(anchor)
    totals = shape.box_totals(before)
    return {
        f"{name}_distance": range(-anchor, count - anchor),
        f"{name}_gap": [total - before[anchor] for total in before[:-1]],
        f"{name}_box_share": [totals[box] / (before[-1] or 1) for box in shared],
        f"{name}_box_units": [(shape.box_spans[box][1] - shape.box_spans[box][0]) / count for box in shared],
    }


def title_unit(shape: Shape, title: str) -> int | None:
    """The highest heading that says the title, or else the first `<h1>`."""
    headings = [(unit.text != title, unit.box.heading, at) for at, unit in enumerate(shape.units) if unit.box.heading]
    differs, level, at = min(headings, default=(True, 0, 0))
    return at if level == 1 or not differs else None


def _summary_unit(shape: Shape, description: str) -> int | None:
    opening = description[:40]
    return (
        next((at for at, unit in enumerate(shape.units) if opening in unit.text), None) if len(opening) > 20 else None
    )


def _body_unit(shape: Shape, weights: Sequence[float]) -> int:
    """The middle one of the siblings that weigh most together."""
    together = totals_by(shape.levels[0], weights)
    most = max(together)
    siblings = [at for at, total in enumerate(together) if total == most]
    return siblings[len(siblings) // 2]


def token_columns(shape: Shape, box_scores: Sequence[float], text_scores: Sequence[float]) -> Columns:
    """From the linear models' scores for each box's label and each unit's words."""
    sums, worst, best = [0.0], [0.0], [0.0]
    for score, parent in zip(box_scores[1:], shape.box_parents[1:], strict=True):
        sums.append(sums[parent] + score)
        worst.append(score if score < worst[parent] else worst[parent])
        best.append(score if score > best[parent] else best[parent])
    names = [sums[home] for home in shape.homes]
    mean = sum(_weighted(shape, names)) / shape.chars_before[-1]
    top = max(names)
    text_means = ratios(shape.box_totals(running(text_scores)), [end - start for start, end in shape.box_spans])
    return {
        "names": names,
        "names_own": [box_scores[home] for home in shape.homes],
        "names_worst": [worst[home] for home in shape.homes],
        "names_best": [best[home] for home in shape.homes],
        "names_over_mean": [score - mean for score in names],
        "names_under_top": [top - score for score in names],
        "words": text_scores,
        "words_before": shifted(text_scores, -1),
        "words_near": window(running(text_scores), 3, 3),
        "words_of_heading": _of_heading(shape, text_scores),
        "words_1": [text_means[box] for box in shape.levels[0]],
        "words_2": [text_means[box] for box in shape.levels[1]],
    }


def context_columns(shape: Shape, chances: Sequence[float]) -> Columns:
    """From the first forest's verdicts on each unit's surroundings."""
    good = _weighted(shape, chances)
    good_before, chances_before = running(good), running(chances)
    all_good, box_good = good_before[-1] or 1, shape.box_totals(good_before)
    sections = [int(number) for number in running([unit.box.heading > 0 for unit in shape.units])[1:]]
    by_box: Columns = {
        "chance": ratios(box_good, shape.box_totals(shape.chars_before)),
        "good_share": [total / all_good for total in box_good],
    }
    return {
        "chance": chances,
        **{f"chance_{by:+}": shifted(chances, by) for by in (-2, -1, 1, 2)},
        "chance_behind": window(chances_before, 6, 0),
        "chance_ahead": window(chances_before, 0, 6),
        "chance_near": ratios(window(good_before, 4, 4), window(shape.chars_before, 4, 4)),
        "chance_of_path": ratios(totals_by(shape.paths, good), totals_by(shape.paths, shape.chars)),
        "chance_of_section": ratios(totals_by(sections, good), totals_by(sections, shape.chars)),
        "chance_of_heading": _of_heading(shape, chances),
        "good_position": [before / all_good for before in good_before[:-1]],
        "good_remaining": [1 - before / all_good for before in good_before[1:]],
        "page_good": [all_good] * len(good),
        "page_certainty": [sum([part * chance for part, chance in zip(good, chances, strict=True)]) / all_good]
        * len(good),
        **_by_level(shape, by_box),
        **_around("core", shape, _body_unit(shape, good), good),
    }


def _weighted(shape: Shape, values: Sequence[float]) -> list[float]:
    return [value * chars for value, chars in zip(values, shape.chars, strict=True)]


def _of_heading(shape: Shape, values: Sequence[float]) -> list[float]:
    """The value of the last heading up to each unit."""
    last = 0.0
    return [last := value if unit.box.heading else last for unit, value in zip(shape.units, values, strict=True)]
