"""A page's units and the boxes around them, indexed so that any box's totals cost one subtraction."""

from collections.abc import Sequence
from itertools import accumulate
from operator import sub, truediv

from scout_shared.extraction.html.layout import Layout
from scout_shared.extraction.html.units import units


class Shape:
    """Lists named for boxes follow `boxes`, and the others follow `units`."""

    def __init__(self, layout: Layout) -> None:
        self.units = units(layout)
        self.chars = [len(unit.text) for unit in self.units]
        self.chars_before = running(self.chars)
        starts = [0] * len(layout.blocks)
        for unit in self.units:
            starts[unit.start] = 1
        units_before = [0, *accumulate(starts)]
        # Only the boxes that hold a whole unit matter, which leaves out the insides of menus.
        wanted = {unit.box.index for unit in self.units} | {0}
        for box in reversed(layout.boxes):
            if box.index in wanted:
                wanted.add(box.parent.index)
        self.boxes = [box for box in layout.boxes if box.index in wanted]
        position = {box.index: at for at, box in enumerate(self.boxes)}
        self.box_parents = [position[box.parent.index] for box in self.boxes]
        self.box_spans = [(units_before[box.start], units_before[box.end]) for box in self.boxes]
        self.box_units = [end - start for start, end in self.box_spans]
        self.box_chars = self.box_totals(self.chars_before)
        self.homes = [position[unit.box.index] for unit in self.units]
        self.levels = self._levels()
        self.paths = self._paths()
        self.path_chars = totals_by(self.paths, self.chars)

    def box_totals(self, before: Sequence[float]) -> list[float]:
        """Each box's sum of some value of its units, given the `running` sum of that value."""
        return [before[end] - before[start] for start, end in self.box_spans]

    def shared_boxes(self, anchor: int) -> list[int]:
        """For each unit, the smallest box that also holds the unit `anchor`."""
        shared = [0]
        for at in range(1, len(self.boxes)):
            start, end = self.box_spans[at]
            shared.append(at if start <= anchor < end else shared[self.box_parents[at]])
        return [shared[home] for home in self.homes]

    def _levels(self) -> list[list[int]]:
        """For each unit, the nearest box that holds more than it, the next larger one, and the second after that."""
        spans, larger = self.box_spans, [0]
        for at in range(1, len(spans)):
            parent = self.box_parents[at]
            larger.append(parent if spans[parent] != spans[at] else larger[parent])
        first = [home if spans[home][1] - spans[home][0] > 1 else larger[home] for home in self.homes]
        second = [larger[box] for box in first]
        return [first, second, [larger[larger[box]] for box in second]]

    def _paths(self) -> list[int]:
        """A number for each unit's chain of tags and classes, which the like parts of repeated cards share."""
        numbers: dict[tuple[int, str, str], int] = {}
        box_paths = [0]
        for box, parent in zip(self.boxes[1:], self.box_parents[1:], strict=True):
            name = (box.attributes.get("class") or "").partition(" ")[0].rstrip("0123456789")
            box_paths.append(numbers.setdefault((box_paths[parent], box.tag, name), len(numbers) + 1))
        return [box_paths[home] for home in self.homes]


def running(values: Sequence[float]) -> list[float]:
    """The sum of the values before each position, and then of them all."""
    return [0, *accumulate(values)]


def window(before: Sequence[float], back: int, ahead: int) -> list[float]:
    """Each unit's sum over itself, `back` units before and `ahead` after, given the `running` sum."""
    starts = [before[0]] * back + list(before)
    ends = list(before[1 + ahead :]) + [before[-1]] * ahead
    return list(map(sub, ends[: len(before) - 1], starts))


def shifted(values: Sequence[float], by: int) -> list[float]:
    """The value `by` units further on for each unit, or -1 past either end."""
    padding = [-1.0] * abs(by)
    return [*values, *padding][by:] if by > 0 else [*padding, *values][: len(values)]


def totals_by(keys: Sequence[float], values: Sequence[float]) -> list[float]:
    """For each unit, the sum over the units with its key."""
    totals = dict.fromkeys(keys, 0.0)
    for key, value in zip(keys, values, strict=True):
        totals[key] += value
    return [totals[key] for key in keys]


def ratios(parts: Sequence[float], wholes: Sequence[float]) -> list[float]:
    return list(map(truediv, parts, wholes))
