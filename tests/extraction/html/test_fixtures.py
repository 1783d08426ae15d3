"""Each `.html` file here gives exactly the `.md` file beside it."""

from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from scout_shared.extraction.html.fragment import to_markdown
from scout_shared.extraction.html.read_html import to_document

URL = "https://bees.example/notes/today"


def fixtures(folder):
    return pytest.mark.parametrize(
        "path", sorted(Path(__file__).parent.glob(f"{folder}/*.html")), ids=lambda path: path.stem
    )


@fixtures("fragments")
def test_fragment(path):
    assert to_markdown(path.read_text("utf-8"), URL) + "\n" == path.with_suffix(".md").read_text("utf-8")


@fixtures("pages")
def test_page(path):
    document = to_document(LexborHTMLParser(path.read_text("utf-8")), URL)
    assert document.markdown + "\n" == path.with_suffix(".md").read_text("utf-8")
    assert document.warnings == ()
