from itertools import pairwise

import pytest
from hypothesis import given

from scout_shared.text.cutting import MAX_PASSAGE_CHARS, split_passages
from scout_shared.text.structure import Structure
from tests.support.markdown import awkward_markdown, document, filler


def context_of(phrase, markdown):
    return Structure(markdown).context_at(markdown.index(phrase))


def passages(markdown):
    return [markdown[start:end] for start, end in split_passages(Structure(markdown))]


@pytest.mark.parametrize(
    ("written", "term"),
    [
        ("`soak_minutes` (`integer`)", "soak_minutes (integer)"),
        ("**Soak time**", "Soak time"),
        ("`-s` *`minutes`*\n`--soak=`*`minutes`*", "-s minutes, --soak=minutes"),
        ("**-s**\n\n**--soak**", "-s, --soak"),
        ("kiln.soak(*minutes=20*)", "kiln.soak(minutes=20)"),
        ("*class* kiln.Soak(*minutes*)", "class kiln.Soak(minutes)"),
    ],
)
def test_a_definition_stands_under_its_term_and_headings(written, term):
    markdown = f"# Kiln\n\n## Options\n\n`ramp`\n\nFast.\n\n{written}\n\nLong.\n\nThe default.\n\n## Fuel\n\nGas."
    assert context_of("The default", markdown) == ("Kiln", "Options", term)
    assert context_of("Gas", markdown) == ("Kiln", "Fuel")


@pytest.mark.parametrize(
    "line",
    ["`soak` is optional.", "**Parameters:**", "**Note**", "*Photo by Ada*", "`soak` holds the heat for a while"],
)
def test_a_sentence_a_lead_in_or_a_callout_is_no_term(line):
    assert context_of("Wait", f"`ramp`\n\nHow fast.\n\n{line}\n\nWait.") == ("ramp",)


def test_an_example_stays_with_the_definition_above_it():
    markdown = "`cone` ( `int` )\n\nIts heat.\n\n`cone(6)` → `1222`\n\n`ramp` ( `int` )\n\nIts speed."
    assert context_of("1222", markdown) == ("cone ( int )",)
    assert context_of("Its speed", markdown) == ("ramp ( int )",)


def test_a_list_item_defines_the_name_that_opens_it():
    markdown = "- `ramp`: How fast. It is 80.\n- `soak`: How long. It is 20.\n- And so on."
    assert [context_of(text, markdown) for text in ("is 80", "is 20", "so on")] == [("ramp",), ("soak",), ()]


def test_a_row_has_its_caption_and_header_and_later_text_has_neither():
    markdown = "**Cones**\n\n| Cone | Heat |\n|---|---|\n| 6 | 1222 |\n\nFire slowly."
    assert context_of("| 6", markdown) == ("Cones", "| Cone | Heat |")
    assert context_of("Fire", markdown) == ()


def test_neither_a_callout_nor_a_comment_in_code_is_a_section():
    markdown = "## Firing\n\n### Note\n\nIt is hot.\n\n```sh\n# open the vent\n```\n\nWait.\n\n## Warning\n\nBurns."
    assert context_of("Wait", markdown) == ("Firing",)
    assert document(markdown).section_at(markdown.index("Wait")) == "Firing"
    assert context_of("Burns", markdown) == ("Warning",)


@pytest.mark.parametrize(
    "contents",
    [
        "- Loading\n- Firing\n- Cooling",
        "**1.1. Loading**\n\n**1.2. Firing**\n\n**1.3. Cooling**",
        "Clay . . . . . 3\nSlip ....... 9\nGlaze ...... 12",
        "\n".join(f"- [2.{number}. Glaze](https://a.example/{number})" for number in range(3)),
    ],
)
def test_no_passage_is_a_table_of_contents_or_a_bare_heading(contents):
    body = ["## Loading\n\nStack it.", "## Firing\n\n### Gas\n\nLight it."]
    assert passages("\n\n".join(["# Kiln", contents, *body, "## Cooling"])) == body


def test_a_lead_in_and_its_code_are_one_passage_even_across_a_callout():
    steps = f"{filler(10)} To vent it:\n\n**Warning** It is hot.\n\n```\n" + "kiln --vent\n" * 10 + "```"
    assert passages(f"{steps}\n\n{filler(10, 10)}")[0] == steps


@given(awkward_markdown)
def test_passages_are_bounded_in_order_and_hold_all_but_labels_and_contents(markdown):
    structure = Structure(markdown)
    spans = split_passages(structure)
    assert all(0 < end - start <= MAX_PASSAGE_CHARS for start, end in spans)
    assert all(first[1] <= second[0] for first, second in pairwise(spans))
    covered = {at for start, end in spans for at in range(start, end)}
    for block in structure.blocks:
        if block.kind in ("prose", "code", "table"):
            assert all(at in covered or markdown[at].isspace() for at in range(block.start, block.end))
    assert "".join("".join(markdown[each.start : each.end] for each in structure.blocks).split()) == "".join(
        markdown.split()
    )
