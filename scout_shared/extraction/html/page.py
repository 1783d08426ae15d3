"""A whole HTML page as a `Document`."""

from collections.abc import Sequence
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from scout_shared.document import Document
from scout_shared.extraction.html import model
from scout_shared.extraction.html.hidden import hidden_text_notice
from scout_shared.extraction.html.language import guess_language
from scout_shared.extraction.html.layout import Block
from scout_shared.extraction.html.links import Addresses, page_links
from scout_shared.extraction.html.markdown import write
from scout_shared.extraction.html.selection import kept_blocks, kept_units
from scout_shared.extraction.html.survey import Survey, survey
from scout_shared.text.markup import headings

DATELINE_BEFORE, DATELINE_AFTER = 3, 8  # blocks around the title


def to_document(tree: LexborHTMLParser, url: str, json_ld: Sequence[Any] = ()) -> Document:
    """The page's main content, with an empty `markdown` if it has none. May restyle and move nodes of `tree`.

    Raises `too_large` past `walk.MAX_ELEMENTS`.
    """
    page = survey(tree, url, json_ld)
    blocks, top = _main_content(page)
    addresses = Addresses(tree, url)
    markdown = write(page.layout, blocks, addresses)
    notice = hidden_text_notice(page.layout, blocks)
    return Document(
        markdown,
        "html",
        title=page.hints.title,
        author=page.metadata.author(),
        published=page.metadata.published(page.layout.blocks[max(0, top - DATELINE_BEFORE) : top + DATELINE_AFTER]),
        language=page.metadata.language() or guess_language(markdown),
        outline=headings(markdown),
        links=page_links(tree, addresses),
        warnings=(notice,) if notice else (),
    )


def _main_content(page: Survey) -> tuple[list[Block], int]:
    """Its blocks, and the position of the first among all the page's."""
    shape = page.shape
    if not shape.units:
        return [], 0
    chances = model.shipped_model().chances(shape, page.hints)
    kept = kept_units(shape, chances, page.hints)
    top = next((unit.start for unit, keep in zip(shape.units, kept, strict=True) if keep), 0)
    return kept_blocks(page.layout, shape, kept), top
