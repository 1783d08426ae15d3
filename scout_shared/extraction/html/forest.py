"""Evaluates boosted trees on all of a page's rows at once, with one big integer as the vector register.

Each row has a 16-bit lane. Adding a constant to a column sets the top bit of exactly the lanes that are over a
threshold, so a split costs a few integer operations for the whole page, and the model needs no numpy.
"""

import sys
from array import array
from collections.abc import Sequence
from dataclasses import dataclass

LANE_MAX = 0x7FFF
STEPS_PER_LOGIT = 512  # so sums within 64 of zero fit a lane

_HIGH_HALF = int(sys.byteorder == "little")


def pack(column: Sequence[float]) -> int:
    """One lane a value, in the values' order: the top 15 bits of its float32, rearranged to compare as an integer."""
    lanes = int.from_bytes(array("H", array("f", column).tobytes())[_HIGH_HALF::2], sys.byteorder)
    ones = int.from_bytes(array("H", [1]) * len(column), sys.byteorder)
    negative = lanes >> 15 & ones
    return (lanes ^ (negative * LANE_MAX | ones << 15)) >> 1 & ones * LANE_MAX


def unpack(lanes: int, rows: int) -> Sequence[int]:
    return array("H", lanes.to_bytes(2 * rows, sys.byteorder))


@dataclass(frozen=True, slots=True)
class Forest:
    """A tree is its splits in pre-order. Rows that fail a split's test go left, and the others add its gain."""

    bias: int
    tests: list[tuple[int, int]]  # a column, and the lane value to exceed
    trees: list[list[tuple[int, int, int, int]]]  # the test, the gain, and the left and right splits (0 for a leaf)

    def logits(self, columns: Sequence[int], rows: int) -> list[float]:
        ones = int.from_bytes(array("H", [1]) * rows, sys.byteorder)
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
