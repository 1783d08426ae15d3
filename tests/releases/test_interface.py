"""A program written against a release keeps working. The recorded files are never edited."""

from pathlib import Path

import pytest

from tests.releases.interface import LOWER_LIMITS, UPPER_LIMITS, facts

RECORDED = sorted(Path(__file__).parent.glob("*/interface.txt"))


def limits_in(interface):
    split = (fact.rsplit(" ", 2) for fact in interface)
    return {(each[0], each[1]): float(each[2]) for each in split if each[1] in (*UPPER_LIMITS, *LOWER_LIMITS)}


def broken(released, current):
    """The released facts that do not hold. A limit may be loosened or lifted."""
    old, new = limits_in(released), limits_in(current)
    gone = {fact for fact in released - current if tuple(fact.rsplit(" ", 2)[:2]) not in old}
    for (subject, limit), value in old.items():
        now = new.get((subject, limit), value)
        if now < value if limit in UPPER_LIMITS else now > value:
            gone.add(f"{subject} {limit} {value:g}")
    return sorted(gone)


@pytest.mark.parametrize("recorded", RECORDED, ids=lambda path: path.parent.name)
def test_nothing_that_was_released_has_gone(recorded):
    assert broken(set(recorded.read_text().splitlines()), facts()) == []


def test_a_dropped_fact_or_a_tighter_limit_counts_as_broken():
    released = {"output Url", "field A.b maximum 10", "field A.b minimum 2"}
    assert broken(released, {"output Url", "output New", "field A.b maximum 20"}) == []
    assert broken(released, {"field A.b maximum 9", "field A.b minimum 3"}) == sorted(released)
