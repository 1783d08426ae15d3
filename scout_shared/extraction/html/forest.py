"""Evaluates boosted trees on all of a page's rows at once, with one big integer as the vector register.

Each row has a 16-bit lane. Adding a constant to a column sets the top bit of exactly the lanes that are over a
threshold, so a split costs a few integer operations for the whole page, and the model needs no numpy.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from struct import Struct

LANE_MAX = 0x7FFF
BATCH_ROWS = 4_096  # bounds the memory that a huge page needs
STEPS_PER_LOGIT = 512  # so sums within 64 of zero fit a lane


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
