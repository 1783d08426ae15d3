import pytest

from scout_shared.text.markup import one_line, visible
from scout_shared.text.words import terms, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C++ and C#, not C", ["c++", "and", "c#", "not", "c"]),
        ("Crème BRÛLÉE ｆｕｌｌ Straße", ["creme", "brulee", "full", "strasse"]),
        ("max_heat", ["max", "heat"]),
        ("陶芸家 kiln", ["陶芸", "芸家", "kiln"]),
        ("मिट्टी सूखी", ["मिट्टी", "सूखी"]),
    ],
)
def test_words_in_any_script(text, expected):
    assert words(text) == expected


def test_terms_are_stems_without_stop_words():
    assert terms("The kilns were firing") == ["kiln", "fire"]


def test_invisible_characters_go():
    assert visible("ki\u200bl\u00adn\u202e\U000e0041\x00") == "kiln"


@pytest.mark.parametrize("text", ["می\u200cخواهم", "👩\u200d🎨", "❤\ufe0f"])
def test_joiners_that_spell_stay(text):
    assert visible(text) == text


def test_a_long_line_is_cut_at_a_word():
    assert one_line("wood  ash\nglaze on stoneware", 18) == "wood ash glaze on…"


def test_a_language_keeps_its_signs_before_a_version():
    assert words("C++17, C# and page#2") == ["c++", "17", "c#", "and", "page", "2"]
