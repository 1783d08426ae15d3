from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scout_shared.text import index
from scout_shared.text.passages import best_part, highlights
from tests.support.markdown import awkward_markdown, document, filler


def texts(markdown, query, characters=200):
    return [passage.text for passage in highlights([document(markdown)], query, characters).passages]


def amid_filler(*blocks):
    return "\n\n".join(f"{filler(30, 100 * number)}\n\n{block}" for number, block in enumerate([*blocks, ""]))


@given(awkward_markdown, st.sampled_from(["kiln", "is the clay hot", "glaze 陶器", "?"]), st.integers(200, 1500))
def test_passages_are_verbatim_in_order_and_inside_the_budget(markdown, query, characters):
    passages = highlights([document(markdown)], query, characters).passages
    assert sum(len(passage.text) for passage in passages) <= characters
    assert all(passage.text.strip() and markdown.startswith(passage.text, passage.offset) for passage in passages)
    assert all(first.offset + len(first.text) <= second.offset for first, second in pairwise(passages))


def test_the_best_match_is_kept_however_deep_it_lies():
    markdown = f"Celadon is green. The kiln is old.\n\n{filler(3000)} Celadon needs a kiln starved of air."
    assert "Celadon needs a kiln starved of air." in "".join(texts(markdown, "celadon kiln air"))


def test_the_budget_is_filled_with_what_surrounds_the_match():
    (passage,) = texts(f"{filler(40)} The glaze ran. {filler(40, 40)}", "glaze", 600)
    assert "The glaze ran." in passage
    assert len(passage) > 550


def test_a_heading_tells_like_sentences_apart():
    markdown = f"## Earthenware\n\n{filler(12)} Fire it at 1000 degrees.\n\n{filler(12, 20)}\n\n"
    markdown += f"## Porcelain\n\n{filler(12, 40)} Fire it at 1300 degrees."
    assert "1300" in "".join(texts(markdown, "porcelain fire degrees", 45))


def test_a_question_of_time_prefers_a_date():
    markdown = amid_filler("The kiln was built by hand.", "The kiln was built in 1874.")
    assert texts(markdown, "when was the kiln built", 30) == ["The kiln was built in 1874."]


def test_a_row_comes_with_its_header():
    header = "| Cone | Degrees |\n|---|---|"
    rows = [f"| cone{number} | {1000 + number} |" for number in range(60)]
    found = texts(amid_filler("\n".join([header, *rows])), "cone41")
    assert found[0] == header
    assert rows[41] in found[1].splitlines()
    assert set(found[1].splitlines()) <= set(rows)


@pytest.mark.parametrize("characters", [200, 400, 1000])
def test_code_is_cut_only_at_line_ends(characters):
    lines = ["```python", *(f"    step_{number} = heat('Slowly. Then wait.')" for number in range(80)), "```"]
    found = "\n".join(texts("\n".join(lines), "step 57", characters)).splitlines()
    assert lines[58] in found
    assert set(found) <= set(lines)


def test_a_short_code_block_comes_whole():
    block = "```sh\nkiln --ramp 80\n\nkiln --hold 20\n```"
    assert block in "".join(texts(amid_filler(block), "ramp"))


def test_a_sentence_longer_than_the_budget_gives_its_matching_part():
    (passage,) = texts("clay " * 80 + "tenmoku " + "clay " * 30, "tenmoku")
    assert "tenmoku" in passage


def test_link_addresses_are_not_words():
    assert texts("Read [the notes](https://a.example/tenmoku).", "tenmoku") == []


def test_a_repeated_sentence_is_given_once():
    sentence = "Tenmoku owes its colour to iron."
    assert "".join(texts(amid_filler(sentence, sentence), "tenmoku", 600)).count(sentence) == 1


@pytest.mark.parametrize(
    ("sentence", "query"),
    [
        ("釉薬は鉄分で黒くなる。", "釉薬が黒い理由"),
        ("釉薬は鉄分で黒くなる。", "鉄"),
        ("Глазурью покрывают после обжига.", "глазурь"),
        ("Die Brennofentemperatur steigt langsam.", "Temperatur"),
        ("유약은 철분 때문에 검게 변한다.", "유약 색깔"),
        ("It was written in haste.", "who wrote it"),
        ("To be or not to be.", "to be"),
    ],
)
def test_any_language_is_matched(sentence, query):
    assert sentence in "".join(texts(amid_filler(sentence), query))


def test_no_passage_crosses_a_heading_or_a_page():
    page = document("Glaze one.\n\nGlaze two.\n\n## Fuel\n\nGlaze three.", page_offsets=(0, 12))
    found = highlights([page], "glaze", 200).passages
    assert [passage.text for passage in found] == ["Glaze one.", "Glaze two.", "## Fuel\n\nGlaze three."]


def test_a_page_of_very_many_lines_is_ranked_in_fewer_parts(monkeypatch):
    monkeypatch.setattr(index, "MAX_UNITS", 100)
    markdown = "- jar\n" * 1000 + "- tenmoku\n" + "- jug\n" * 1000
    assert len(index.PageIndex(markdown, ()).units) <= 100
    assert "- tenmoku" in "".join(texts(markdown, "tenmoku"))


def test_a_row_answers_to_the_words_of_its_header():
    table = "| Ware | Shrinkage |\n|---|---|\n" + "| tile | 3% |\n" * 20 + "| porcelain | 14% |"
    markdown = amid_filler("Porcelain is white, and porcelain rings.", table)
    assert "| porcelain | 14% |" in texts(markdown, "porcelain shrinkage", 70)[-1]


def test_a_heading_that_matches_brings_its_text():
    assert texts(amid_filler("## Tenmoku\n\nIt is black."), "tenmoku", 30) == ["## Tenmoku\n\nIt is black."]


def test_a_line_that_ends_in_a_colon_brings_what_it_introduces():
    recipe = "The recipe for tenmoku is short:\n\n- feldspar\n- whiting\n- iron"
    assert texts(amid_filler(recipe), "tenmoku recipe", len(recipe)) == [recipe]


def test_blank_lines_of_code_are_no_passage():
    code = "```\n" + "kiln = 1 " * 70 + "\n" + " " * 400 + "\n" + "jar = 2 " * 70 + "\n```"
    assert all(text.strip() for text in texts(code, "kiln", 620))
    assert all(code[unit.start : unit.end].strip() for unit in index.PageIndex(code, ()).units)


def test_a_short_list_comes_whole_with_its_lead_in():
    rules = "Follow the kiln rules below:\n\n- Wear gloves.\n- Open the vent first.\n- Never leave it alone overnight."
    noise = "The kiln has rules that took the potters many years of patient trial to learn."
    assert rules in texts(amid_filler(noise, rules), "kiln rules")


BELLS = "| Bell | Weight |\n|---|---|\n" + "".join(f"| {number} | {100 + 37 * number} kg |\n" for number in range(40))


@pytest.mark.parametrize("number", [12, 25, 39])
def test_the_row_that_was_asked_for_ranks_above_the_rows_next_to_the_header(number):
    passages = highlights([document(BELLS)], f"weight of bell {number}", 150).passages
    assert f"| {number} |" in max(passages, key=lambda passage: passage.score).text


def test_a_table_is_shortened_to_the_row_that_was_asked_for():
    start, end = best_part(BELLS, {"bell": 1.0, "weight": 1.0, "25": 1.0}, 100)
    assert BELLS[start:end].startswith("| 25 | 1025 kg |")


def test_the_heading_of_a_table_of_contents_is_no_passage():
    contents = "## Contents\n\n- [Clay](#a)\n- [Glaze](#b)\n- [Kiln](#c)"
    body = "## Clay\n\nWedge it well.\n\n## Glaze\n\nStir the contents of the bucket.\n\n## Kiln\n\nFire it."
    found = texts(f"{contents}\n\n{body}", "contents")
    assert "Stir the contents" in "".join(found)
    assert "## Contents" not in "".join(found)
