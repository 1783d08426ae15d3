"""When a page counts as finished, on a made-up clock."""

import pytest

from scout_shared.read.browser.tab import Settling


@pytest.mark.parametrize(
    ("chars", "quiet", "seconds"),
    [
        pytest.param(lambda t: 900, lambda t: t, 0.5, id="complete at once"),
        pytest.param(lambda t: 900 + int(t * 10) % 3, lambda t: t, 0.5, id="a ticking clock"),
        pytest.param(lambda t: 9 if t < 2 else 900, lambda t: t, 2.5, id="a spinner on a timer"),
        pytest.param(lambda t: 9 if t < 6 else 900, lambda t: max(0, t - 6), 6.5, id="a slow API"),
        pytest.param(lambda t: 900, lambda t: 0, 3, id="polls for ever"),
        pytest.param(lambda t: int(t * 900), lambda t: t, 10, id="grows for ever"),
        pytest.param(lambda t: 0, lambda t: t, 2.5, id="stays empty"),
    ],
)
def test_the_wait_follows_the_content(chars, quiet, seconds):
    settling, times = Settling(100), (tick / 10 for tick in range(200))
    assert next(t for t in times if settling.is_over(100 + t, chars(t), quiet(t))) == seconds


def test_at_the_deadline_only_a_page_that_is_still_loading_its_content_is_held_back():
    states = [(900, 0), (9, 0.1), (9, 0)]
    assert [Settling(0).is_over(1, chars, quiet, out_of_time=True) for chars, quiet in states] == [True, True, False]
