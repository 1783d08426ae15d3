"""Markdown to test with: a small manual, and a strategy for awkward mixtures of syntax."""

from hypothesis import strategies as st

from scout_shared.document import Document
from scout_shared.text.markup import headings

_FRAGMENTS = [
    *["kiln ", "glaze", "The clay dries. ", "Dr. ", "Is it hot? ", "3.5", "陶器。", "e\u0301", "ß", "İ", "ﬁ", "x" * 90],
    *[" ", "   ", "\n", "\n\n", "\r\n", "\t", "# ", "- ", "> ", "**", "_", "`", "\\", "[", "](https://a.example/kiln)"],
    *["\n```\n", "\n| kiln | b |\n|---|---|\n", "| glaze | 2 |\n", "\n===\n", "“", "’"],
]
awkward_markdown = st.lists(st.sampled_from(_FRAGMENTS), max_size=150).map("".join)


def filler(sentences, start=0):
    return " ".join(f"Shelf {number} was swept on the usual morning." for number in range(start, start + sentences))


def document(markdown, **fields):
    return Document(markdown, "markdown", outline=headings(markdown), **fields)
