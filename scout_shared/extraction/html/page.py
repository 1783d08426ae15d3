"""A whole HTML page as a `Document`."""

from collections.abc import Sequence
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from scout_shared.document import Document
from scout_shared.extraction.html.links import Addresses, page_links
from scout_shared.extraction.html.markdown import write
from scout_shared.extraction.html.visibility import Visibility
from scout_shared.extraction.html.walk import walk
from scout_shared.text.clean import one_line
from scout_shared.text.outline import headings


def to_document(tree: LexborHTMLParser, url: str, json_ld: Sequence[Any] = ()) -> Document:
    """The page's main content, with an empty `markdown` if it has none. `tree` is left as it was."""
    if tree.body is None:
        return Document("", "html")
    layout = walk(tree.body, Visibility(tree))
    if layout.chars < 600:
        layout = walk(tree.body, Visibility(tree, without_scripts=True))
    addresses = Addresses(tree, url)
    kept = [b for b in layout.blocks if b.link_chars * 2 <= len(b.text) and b.box.tag not in ("nav", "footer")]
    markdown = write(layout, kept, addresses)
    title = tree.css_first("title")
    return Document(
        markdown,
        "html",
        title=one_line(title.text()) if title else "",
        outline=tuple(headings(markdown)),
        links=page_links(tree, addresses),
    )
