from hypothesis import given
from hypothesis import strategies as st

from scout_shared.text.markup import code_blocks
from scout_shared.text.paging import window_end
from tests.support.markdown import awkward_markdown, filler


def windows(markdown, most):
    found, start = [], 0
    while start < len(markdown):
        end = window_end(markdown, start, most, code_blocks(markdown))
        assert 0 < end - start <= most
        found.append(markdown[start:end])
        start = end
    return found


@given(awkward_markdown, st.integers(1, 400))
def test_windows_join_into_the_whole_text(markdown, most):
    assert "".join(windows(markdown, most)) == markdown


@given(st.integers(200, 3000))
def test_prose_is_cut_after_the_last_sentence_that_fits(most):
    for window in windows(filler(150), most)[:-1]:
        assert window.rstrip().endswith("morning.")
        assert len(window) > most - 45


def test_a_near_paragraph_break_wins_and_a_far_one_does_not():
    assert windows(f"{filler(20)}\n\n{filler(20)}", 1000)[0] == f"{filler(20)}\n\n"
    assert len(windows(f"{filler(5)}\n\n{filler(40)}", 1000)[0]) > 950


def test_a_heading_stays_with_its_text():
    assert windows(f"{filler(20)}\n\n## Fuel\n\n{filler(20)}", 900)[1].startswith("## Fuel")


def test_code_and_tables_are_cut_at_line_ends():
    code = "```\n" + "print('Hot. Very hot. Wait.')\n" * 40 + "```\n"
    table = "| a | b |\n|---|---|\n" + "| It is hot. Wait. | Then. Open it. |\n" * 40
    for most in range(200, 240):
        assert all(window.endswith("\n") for window in windows(code, most) + windows(table, most))


def test_a_short_code_block_near_the_limit_moves_whole_to_the_next_window():
    code = "```\n" + "heat()\n" * 30 + "```"
    assert windows(f"{filler(21)}\n\n{code}", 1000)[1] == code


def test_text_without_sentences_is_cut_between_words_or_else_letters():
    assert all(window.endswith(" ") for window in windows("clay " * 200, 203))
    assert all(window.startswith("e") for window in windows("e\u0301" * 300, 201))
