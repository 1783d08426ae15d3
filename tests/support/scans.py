"""Pictures of made-up pages, as a scanner would save them."""

import io

import pypdfium2

from tests.support.pdf_files import column, pdf

LETTER = [
    "The keeper winds the town clock every Monday before the market opens.",
    "Its bell was cast in 1874 and weighs a little over two tonnes.",
    "Visitors may climb the tower in summer, when the stairs are dry.",
]
TOP = (0, 60, 612, 220)  # in points from the top left: a small picture is quick to recognise


def picture(operations=None, dpi=150, box=TOP):
    page = pypdfium2.PdfDocument(pdf(operations or column(LETTER, size=11)))[0]
    return page.render(scale=dpi / 72).to_pil().convert("L").crop([round(edge * dpi / 72) for edge in box])


def saved_as(kind, first, *more, **options):
    file = io.BytesIO()
    first.save(file, kind, **options | ({"save_all": True, "append_images": more} if more else {}))
    return file.getvalue()


def joined(*files):
    """One PDF of the pages of several."""
    whole, file = pypdfium2.PdfDocument.new(), io.BytesIO()
    for data in files:
        whole.import_pages(pypdfium2.PdfDocument(data))
    whole.save(file)
    return file.getvalue()
