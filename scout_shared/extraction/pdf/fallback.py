"""Opens with pypdf what PDFium rejects. It is slower and gives no positions, but it forgives more damage."""

import io
import logging
import re
from collections.abc import Iterator

from pypdf import PageObject, PdfReader

from scout_shared.extraction.pdf.lines import Line, Page, Source

_SIZE = 10.0
_CATALOG = re.compile(rb"/Type\s{0,9}/Catalog")
_OBJECT = re.compile(rb"(?<!\d)(\d{1,9}) 0 obj")

# With no handler, each of pypdf's remarks on the damage would be printed. The `malformed` warning says it once.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def salvaged(data: bytes) -> Source | None:
    for attempt in _attempts(data):
        try:
            pages = list(PdfReader(io.BytesIO(attempt)).pages)
        except Exception:  # on a damaged file pypdf raises nearly anything
            continue
        if pages:
            return Source(len(pages), map(_page, pages))
    return None


def _attempts(data: bytes) -> Iterator[bytes]:
    """A file cut short has lost the ending that names its catalog. Given a new one, pypdf finds the other objects."""
    yield data
    catalog = _CATALOG.search(data)
    if catalog and (numbers := _OBJECT.findall(data, max(0, catalog.start() - 2_000), catalog.start())):
        yield data + b"\nendstream\nendobj\ntrailer\n<</Root %s 0 R>>\nstartxref\n0\n%%%%EOF\n" % numbers[-1]


def _page(page: PageObject) -> Page:
    try:
        texts = [" ".join(text.split()) for text in page.extract_text().splitlines()]
    except Exception:
        return Page(unreadable=True)
    # As if typed on a typewriter, which is enough to find the ends of paragraphs.
    lines = [Line(text, 0, len(text) * _SIZE / 2, -1.2 * _SIZE * row, _SIZE) for row, text in enumerate(texts) if text]
    return Page(lines, unreadable=not lines)
