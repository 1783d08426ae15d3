"""All that is known of a page before the model judges it. Training and reading both start here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scout_shared.extraction.html.features import Hints
from scout_shared.extraction.html.layout import Layout
from scout_shared.extraction.html.metadata import Metadata
from scout_shared.extraction.html.shape import Shape
from scout_shared.extraction.html.visibility import Visibility
from scout_shared.extraction.html.walk import walk
from scout_shared.text.markup import one_line

SCANT_CHARS = 600  # with less outside links, the content may be in `<noscript>`, in a menu or held back for scripts


@dataclass(frozen=True, slots=True)
class Survey:
    layout: Layout
    shape: Shape
    metadata: Metadata
    hints: Hints


def survey(tree: LexborHTMLParser, url: str, json_ld: Sequence[Any] = ()) -> Survey:
    layout = _layout(tree, tree.body) if tree.body else Layout()
    metadata = Metadata(tree, url, json_ld)
    description = one_line(metadata.declared("og:description", "description"))
    hints = Hints(metadata.title(layout), description, metadata.kind())
    return Survey(layout, Shape(layout), metadata, hints)


def _layout(tree: LexborHTMLParser, body: LexborNode) -> Layout:
    layout = walk(body, Visibility(tree, without_menus=True))
    if layout.free_chars >= SCANT_CHARS:
        return layout
    scriptless = walk(body, Visibility(tree, without_scripts=True))
    return scriptless if scriptless.free_chars > 2 * layout.free_chars else layout
