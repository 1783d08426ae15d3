"""Opens with pypdf what PDFium rejects. It is slower and gives no positions, but it forgives more damage."""

import io

from pypdf import PageObject, PdfReader

from scout_shared.extraction.pdf.lines import Line, Page, Source

_SIZE = 10.0
_OBJECTS_SEARCHED = 5_000


def salvaged(data: bytes) -> Source | None:
    # A file cut short has lost the ending from which pypdf starts. With a false one, it looks for the objects.
    ending = b"\nendstream\nendobj\ntrailer\n<</Size %d>>\nstartxref\n0\n%%%%EOF\n" % _OBJECTS_SEARCHED
    for attempt in (data, data + ending):
        try:
            pages = list(PdfReader(io.BytesIO(attempt)).pages)
        except Exception:  # on a damaged file pypdf raises nearly anything
            continue
        if pages:
            return Source(len(pages), map(_page, pages))
    return None


def _page(page: PageObject) -> Page:
    try:
        texts = [" ".join(text.split()) for text in page.extract_text().splitlines()]
    except Exception:
        return Page(unreadable=True)
    # As if typed on a typewriter, which is enough to find the ends of paragraphs.
    lines = [Line(text, 0, len(text) * _SIZE / 2, -1.2 * _SIZE * row, _SIZE) for row, text in enumerate(texts) if text]
    return Page(lines, unreadable=not lines)
