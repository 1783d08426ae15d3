import pytest

from scout_shared.document import Heading
from scout_shared.text.markup import headings


def test_both_kinds_of_heading_carry_their_level_and_offset():
    markdown = "Kilns\n=====\n\nText\n\n### Fuel ###\n\nGlazes\n---\n"
    assert headings(markdown) == (Heading(1, "Kilns", 0), Heading(3, "Fuel", 19), Heading(2, "Glazes", 33))


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("[Fuel](https://a.example/fuel_(wood)) and **ash**", "Fuel and ash"),
        ("[![Logo](https://a.example/l.png)](https://a.example/) _Kilns_", "Logo Kilns"),
        ("`__init__` and max_heat and *args", "__init__ and max_heat and *args"),
        (r"1\. C\# \*not bold\*", "1. C# *not bold*"),
        ("Learn C#", "Learn C#"),
    ],
)
def test_heading_text_is_what_a_reader_sees(source, text):
    assert headings(f"## {source}\r\n")[0].text == text


@pytest.mark.parametrize(
    "markdown",
    [
        "```sh\n# a comment\n```",
        "````\n```\n# still code\n```\n````",
        "- ```\n  # in a list\n  ```",
        "~~~\n# never closed",
        "#hashtag\n\n    # indented",
        "Text\n\n---\n",
        "- item\n---",
        "---\ntitle: Kilns\n---\nText",
        "##  \n",
    ],
)
def test_lookalikes_are_no_headings(markdown):
    assert headings(markdown) == ()


def test_offsets_hold_after_code():
    markdown = "```\ncode\n```\n# After"
    assert headings(markdown) == (Heading(1, "After", markdown.index("#")),)
