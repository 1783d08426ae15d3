import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_shared.extraction.html.classifier import BATCH_ROWS, STEPS_PER_LOGIT, ContentClassifier, Forest, pack, unpack


@given(st.lists(st.floats(-1e9, 1e9).map(lambda value: value + 0.0), min_size=1))
def test_lanes_keep_the_order_of_their_values(values):
    lanes = list(unpack(pack([sorted(values)], len(values))[0], len(values)))
    assert lanes == sorted(lanes)


@pytest.mark.parametrize("copies", [1, BATCH_ROWS])
def test_each_row_gets_the_sum_of_its_leaves(copies):
    zero, five = unpack(pack([[0, 5]], 2)[0], 2)
    step = STEPS_PER_LOGIT
    # The first tree gives 0 up to zero, then 2, or -1 if the second column is over five. The other adds 4 over five.
    trees = [[(0, 2 * step, 0, 1), (1, -3 * step, 0, 0)], [(1, 4 * step, 0, 0)]]
    forest = Forest(-step, [(0, zero), (1, five)], trees)
    columns = pack([[-2, 0, 1, 1, 0.5] * copies, [9, 5, 5, 6, -7] * copies], 5 * copies)
    assert forest.logits(columns, 5 * copies) == [3, -1, 1, 2, 1] * copies


def test_a_model_of_another_format_is_refused():
    with pytest.raises(ValueError, match="format 0"):
        ContentClassifier.from_json({"format": 0})
