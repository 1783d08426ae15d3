import pytest

from scout_shared.text.paging import estimate_tokens
from scout_shared.text.scoring import idf, reciprocal_rank_fusion, saturation


def test_bm25_gives_the_worked_values():
    assert [idf(5, 100), idf(50, 100)] == pytest.approx([2.9104, 0.6931], abs=5e-5)
    assert [saturation(2, 80, 100), saturation(4, 80, 100)] == pytest.approx([1.457, 1.753], abs=5e-4)


def test_a_term_in_every_text_still_counts_a_little():
    assert 0 < idf(100, 100) < 0.01


def test_fusion_rewards_agreement_and_counts_a_repeat_once():
    scores = reciprocal_rank_fusion([["a", "a", "b"], ["c", "b"]])
    assert list(scores) == ["b", "a", "c"]
    assert scores["b"] == pytest.approx(2 / 62)


def test_a_tie_goes_to_the_best_single_rank():
    # 1/63 + 1/126 = 1/84 + 1/84
    first, second = list(range(100, 200)), list(range(200, 300))
    first[23] = second[23] = "steady"
    first[2] = second[65] = "peak"
    assert list(reciprocal_rank_fusion([first, second]))[:2] == ["peak", "steady"]


def test_tokens_round_up():
    assert [estimate_tokens(characters) for characters in (0, 1, 4, 5)] == [0, 1, 1, 2]
