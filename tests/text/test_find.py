import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_shared.text.find import Occurrences, with_context
from tests.support.markdown import awkward_markdown, filler


def found(markdown, phrase):
    return [markdown[start:end] for start, end in Occurrences(markdown, phrase).spans()]


@pytest.mark.parametrize(
    ("source", "phrase"),
    [
        ("Wood  ASH\nglaze", "wood ash glaze"),
        ("wood\u00a0ash", "wood   ash"),
        ("the potter’s “best” jar", 'the potter\'s "best" jar'),
        ("the potter's jar", "the potter’s jar"),
        ("1200–1300", "1200-1300"),
        ("a **very** _hot_ `kiln` here", "a very hot kiln here"),
        ("see [the notes](https://a.example/n_(1)) first", "see the notes first"),
        (r"max\_heat \* 2", "max_heat * 2"),
        ("a **very** hot", "a **very** hot"),
        ("[notes](https://a.example/n) here", "[notes](https://a.example/n) here"),
        ("one\n> two", "one two"),
        ("cone | 1280", "cone 1280"),
        ("Straße Crème ﬁre İzmir", "strasse creme fire izmir"),
        ("陶芸\n教室", "陶芸教室"),
        ("stone ware jar", "stoneware jar"),
        ("(a+b)?", "(a+b)?"),
    ],
)
def test_a_phrase_is_found_as_a_reader_sees_it(source, phrase):
    assert found(f"ß **Before** … {source} after.", phrase) == [source]


def test_marks_in_the_phrase_are_meant():
    assert found("initial `__init__` init", "__init__") == ["__init__"]


def test_a_word_is_not_found_across_a_space():
    assert found("a car tax", "cart") == []


def test_a_links_address_is_searched_only_when_the_text_has_no_match():
    markdown = "[Stoneware](https://a.example/stoneware/guide)"
    assert found(markdown, "stoneware") == ["Stoneware"]
    assert found(markdown, "a.example/stoneware") == ["a.example/stoneware"]


def test_code_that_looks_like_a_link_is_text():
    assert found("```\nkilns[0](heat)\n```\nheat", "heat") == ["heat", "heat"]


def test_context_is_the_sentence_or_whole_words_of_it():
    markdown = f"{filler(9)} The glaze ran. {filler(9)} {'clay ' * 90}slip {'clay ' * 90}"
    glaze, slip = (next(Occurrences(markdown, word).spans()) for word in ("glaze", "slip"))
    assert markdown[slice(*with_context(markdown, glaze, 0, 500))] == "The glaze ran."
    assert markdown[slice(*with_context(markdown, slip, 0, 30))] == "clay clay slip clay clay"


@given(awkward_markdown, st.sampled_from(["kiln", "clay dries", "ss", "fi", "陶器"]), st.integers(20, 400))
def test_every_match_holds_the_phrase_and_its_context_holds_the_match(markdown, phrase, most):
    earliest = 0
    for start, end in Occurrences(markdown, phrase).spans():
        assert Occurrences(markdown[start:end], phrase).total
        first, last = with_context(markdown, (start, end), earliest, most)
        assert first <= start < last <= first + most
        earliest = end
