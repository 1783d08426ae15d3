"""A small made-up article, and pages to put it in."""

import pytest

from scout_shared.errors import ScoutError
from scout_shared.extraction.extract import extract

URL = "https://orchard.example/notes/grafting"
PARAGRAPHS = [
    "Scions are cut in January from last summer's growth, wrapped in damp cloth and kept in the cold store until May.",
    "A whip graft needs two matching cuts, each about three times as long as the stock is thick, made in one stroke.",
    "Bind the union with tape, seal the tip with wax, and stand the young tree in a shaded bed out of the wind.",
    "By midsummer most grafts have taken, and the tape must be slit before it bites into the swelling bark.",
    "The following winter each maiden is lifted, labelled with its variety and planted out in the nursery rows.",
]
BODY = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)


def page(body, title="Grafting apples", head=""):
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>".encode()


def refusal(data, url=URL, content_type=None):
    with pytest.raises(ScoutError) as raised:
        extract(data, url, content_type)
    return raised.value


def codes(document):
    return [notice.code for notice in document.warnings]
