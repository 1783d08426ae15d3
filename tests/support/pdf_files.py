"""Small PDFs made from text placed at given points."""

import io
from itertools import pairwise

from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

FONTS = {"regular": "Helvetica", "bold": "Helvetica-Bold", "mono": "Courier"}
FULL_PAGE_IMAGE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"


def text(words, x=72, y=700, size=10, font="regular", grey=0):
    return f"BT {grey} g /{font} {size} Tf {x} {y} Td <{words.encode('cp1252').hex()}> Tj ET"


def column(lines, x=72, y=700, **style):
    return [text(line, x, y - 12 * row, **style) for row, line in enumerate(lines)]


def writer(*pages):
    """Each page is a list of drawing operations."""
    result = PdfWriter()
    for operations in pages:
        page = result.add_blank_page(612, 792)
        fonts = {
            name: _names(Type="/Font", Subtype="/Type1", BaseFont=f"/{base}", Encoding="/WinAnsiEncoding")
            for name, base in FONTS.items()
        }
        page[NameObject("/Resources")] = _names(Font=_names(**fonts))
        content = ContentStream(None, result)
        content.set_data("\n".join(operations).encode())
        page.replace_contents(content)
    return result


def saved(pdf_writer):
    file = io.BytesIO()
    pdf_writer.write(file)
    return file.getvalue()


def pdf(*pages):
    return saved(writer(*pages))


def _names(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{key}"): NameObject(value) if isinstance(value, str) else value
            for key, value in entries.items()
        }
    )


def rule(x0, y0, x1, y1):
    return f"{x0} {y0} m {x1} {y1} l S"


def cells(rows, lefts, top=700, step=16, header="bold"):
    """Rows of text at `lefts`. A newline in a cell starts another line, and makes the row taller."""
    drawn = []
    for number, row in enumerate(rows):
        for left, cell in zip(lefts, row, strict=True):
            drawn += column(cell.splitlines(), left, top, font="regular" if number else header)
        top -= step + 12 * max(cell.count("\n") for cell in row)
    return drawn


def boxes(rows, lefts, top=700, step=16):
    """A box around each cell of `cells`."""
    drawn = []
    for row in rows:
        height = step + 12 * max(cell.count("\n") for cell in row)
        for left, right in pairwise([*lefts, lefts[-1] + 90]):
            drawn.append(f"{left - 4} {top + 11 - height} {right - left} {height} re S")
        top -= height
    return drawn
