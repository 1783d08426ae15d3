"""The PDF reader: a document, or a clear reason why the file cannot be read."""

import re
from collections.abc import Mapping
from dataclasses import replace

from scout_shared.deadline import Deadline
from scout_shared.document import MAX_MARKDOWN_CHARS, Document, Link, Notice
from scout_shared.errors import ScoutError
from scout_shared.extraction.candidates import Extraction, Scan
from scout_shared.extraction.finish import MAX_LINKS, MAX_TITLE_CHARS, finish, links_in
from scout_shared.extraction.ocr.pages import NONE_RECOGNISED, RecognisedPage
from scout_shared.extraction.pdf import pdfium
from scout_shared.extraction.pdf.compose import compose
from scout_shared.extraction.pdf.lines import Line, OpenedPdf, PageText, body_size
from scout_shared.extraction.pdf.order import in_reading_order
from scout_shared.extraction.pdf.recognised import with_recognised
from scout_shared.extraction.pdf.tables.find import with_tables
from scout_shared.extraction.pdf.typography import normalise_characters
from scout_shared.text.markup import number_ranges, one_line

MAX_PAGES = 10_000

# The rest of the time is for composing the pages read so far.
_READING_SHARE = 0.8
_DATE = re.compile(r"(?:D:)?((?:19|20)\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")
# What programs fill in when the writer gave no title or name.
_FILE_NAME = re.compile(
    r"^(?:untitled|microsoft (?:word|powerpoint)|slide 1$|document\d*$)|^\S+\.[a-z]{3,4}$"
    r"|\.(?:pdf|docx?|pptx?|xlsx?|od[tps]|rtf|txt|tex|dvi|eps|indd|qx[dp]|cdr|pmd|html?)$",
    re.IGNORECASE,
)
_PLACEHOLDERS = frozenset({"", "anonymous", "(anonymous)", "unknown", "(unspecified)"})
# Control codes and private-use characters are what a font without a character map gives.
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_RECOVERED = Notice("malformed", "The PDF is damaged; this is what could be recovered.")


def read_pdf(data: bytes, deadline: Deadline, recognised: Mapping[int, RecognisedPage] | None = None) -> Extraction:
    reading = deadline.within(deadline.remaining * _READING_SHARE)
    no_text = _unreadable("has no text: it is a scan, a drawing, or set in fonts without a character map")
    try:
        with pdfium.opened(data) as source:
            if recognised is None:
                return read_pages(source, reading, {}, no_text)
            return read_pages(
                source, reading, recognised, _unreadable(f"is a scan or a drawing, and {NONE_RECOGNISED}")
            )
    except pdfium.RejectedError as rejection:
        if rejection.locked:
            raise _unreadable("is locked with a password. Look for an open copy") from None
    from scout_shared.extraction.pdf.fallback import recover  # pypdf is slow to import

    damaged = _unreadable("is damaged or incomplete. Download it again, or look for another copy")
    if not (recovered := recover(data[data.find(b"%PDF-") :])):
        raise damaged
    return replace(read_pages(recovered, reading, {}, damaged, _RECOVERED), scan=None)


def _unreadable(reason: str) -> ScoutError:
    return ScoutError("unsupported_content", f"The PDF {reason}.")


def read_pages(
    source: OpenedPdf,
    deadline: Deadline,
    recognised: Mapping[int, RecognisedPage],
    no_text: ScoutError,
    *notices: Notice,
) -> Extraction:
    """`no_text` is the refusal if no page has any."""
    pages: list[PageText] = []
    characters = 0
    for page in source.pages:
        pages.append(_cleaned(page))
        characters += sum(len(line.text) + 1 for line in pages[-1].lines)
        if deadline.expired or characters > 0.95 * MAX_MARKDOWN_CHARS or len(pages) == MAX_PAGES:
            break
    scanned = [number for number, page in enumerate(pages, 1) if page.unreadable]
    scan = Scan(tuple(scanned)) if scanned else None
    if known := [number for number in scanned if number in recognised]:
        em = body_size(line for page in pages if not page.unreadable for line in page.lines)
        for number in known:
            pages[number - 1] = _cleaned(with_recognised(pages[number - 1], recognised[number], em))
    if all(page.unreadable or not page.lines for page in pages):
        if len(pages) < source.page_count and deadline.expired:
            raise ScoutError("timeout", f"Time ran out after {len(pages):,} pages, none with text. Try again.")
        return Extraction(refusal=no_text, scan=scan)
    if read := {number: recognised[number] for number in known if not pages[number - 1].unreadable}:
        notices = (*notices, _ocr_notice(read))
    return Extraction((_document(source, pages, notices),), scan=scan)


def _document(source: OpenedPdf, pages: list[PageText], notices: tuple[Notice, ...]) -> Document:
    bookmarks = [
        replace(mark, text=text) for mark in source.bookmarks if (text := one_line(mark.text, MAX_TITLE_CHARS))
    ]
    document = compose(pages, bookmarks)
    title, created = one_line(source.title, MAX_TITLE_CHARS), _DATE.match(source.created)
    author = one_line(source.author, MAX_TITLE_CHARS)
    return finish(
        replace(
            document,
            title=title if title.lower() not in _PLACEHOLDERS and not _FILE_NAME.search(title) else document.title,
            author=None if author.lower() in _PLACEHOLDERS else author,
            published="-".join(created.groups()) if created else None,
            links=_links(pages, document.markdown),
            warnings=(*notices, *_notices(pages, source.page_count)),
        )
    )


def _cleaned(page: PageText) -> PageText:
    text = "".join(line.text for line in page.lines)
    if 3 * len(_UNMAPPED.findall(text)) > len(text):
        return replace(page, lines=[], sideways=[], unreadable=True)
    page = with_tables(page)
    return replace(page, lines=in_reading_order(_normalised(page.lines)), sideways=_normalised(page.sideways))


def _normalised(lines: list[Line]) -> list[Line]:
    return [replace(line, text=text, words=()) for line in lines if (text := normalise_characters(line.text).strip())]


def _links(pages: list[PageText], markdown: str) -> tuple[Link, ...]:
    """The clickable links, then the addresses that are only printed."""
    found: dict[str, Link] = {}
    for link in (*(link for page in pages for link in page.links), *links_in(markdown, "")):
        address = one_line(link.url).replace(" ", "%20")
        if address.startswith(("http://", "https://")) and address not in found:
            found[address] = Link(one_line(link.text, MAX_TITLE_CHARS), address)
    return tuple(found.values())[:MAX_LINKS]


def _notices(pages: list[PageText], page_count: int) -> list[Notice]:
    notices = []
    if len(pages) < page_count:
        message = f"Only pages 1-{len(pages)} of {page_count} were read, within the limits on time and size."
        notices.append(Notice("truncated", message))
    if crowded := [number for number, page in enumerate(pages, 1) if page.cut_short]:
        message = f"Pages with too much text to read to their end: {number_ranges(crowded)}."
        notices.append(Notice("truncated", message))
    if unreadable := [number for number, page in enumerate(pages, 1) if page.unreadable]:
        message = f"Scanned or damaged pages whose text is missing: {number_ranges(unreadable)}."
        notices.append(Notice("unreadable_pages", message))
    if hidden := sum(page.hidden_chars for page in pages):
        message = (
            f"Removed {hidden:,} characters that no reader can see: white on white, unpainted, tiny, or off the page."
        )
        notices.append(Notice("hidden_text", message))
    return notices


def _ocr_notice(pages: Mapping[int, RecognisedPage]) -> Notice:
    message = f"Pages whose text was recognised from a picture, and may have errors: {number_ranges(list(pages))}."
    if poor := [number for number, page in pages.items() if page.is_poor]:
        message += (
            f" Recognition is poor on: {number_ranges(poor)}. Do not rely on the words or figures there;"
            " the picture may be unclear, or in a language that OCR is not set to."
        )
    if missing := sorted({page.missing_language for page in pages.values() if page.missing_language}):
        message += f" Add {','.join(missing)} to SCOUT_OCR_LANGUAGES (on AWS, OcrLanguages)."
    return Notice("ocr", message)
