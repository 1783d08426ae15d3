"""Tables that go on over a page."""

from itertools import pairwise

from scout_shared.extraction.pdf.lines import PdfTable


def with_header(table: PdfTable) -> list[list[str]]:
    """Markdown demands a header, so a table that starts with data gets an empty one."""
    return [[""] * len(table.columns), *table.rows] if table.has_header is False else table.rows


def continuation(earlier: PdfTable, table: PdfTable, *, adjoins: bool) -> PdfTable | None:
    """`table` under the header of `earlier`, if it is more of the same. `adjoins` says that no text lies between."""
    header = with_header(earlier)[0]
    if table.rows[0] == header and len(table.rows) > 1:
        return table
    if table.has_header or (table.has_header is None and not adjoins):
        return None
    # Matched by position, since a column may be empty on one page.
    places = [
        [at for at, (start, end) in enumerate(earlier.columns) if start < right and left < end]
        for left, right in table.columns
    ]
    if any(len(found) != 1 for found in places) or any(first >= second for first, second in pairwise(places)):
        return None
    if len(header) - len(places) > (len(header) // 2 if adjoins else len(header) // 4):
        return None
    sources = {found[0]: at for at, found in enumerate(places)}
    rows = [[row[sources[at]] if at in sources else "" for at in range(len(header))] for row in table.rows]
    return PdfTable([header, *rows], earlier.columns, has_header=True)
