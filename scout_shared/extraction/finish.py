"""The last step for every source: clean text, a size cap, an outline, links and warnings."""

import re
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import urljoin

from scout_shared.document import MAX_MARKDOWN_CHARS, Document, Link, Notice
from scout_shared.extraction.instructions import instruction_notice
from scout_shared.text.markup import headings, one_line, visible

MAX_TITLE_CHARS = 300
MAX_LINKS = 5_000

_TERMINAL_CODE = r"\x1b\[[\d;?]{0,40}[A-Za-z]"
_TARGET = r"(?:[^\s()<>]|\([^\s()<>]{0,200}+\)){1,2000}+"
_LINK = (
    r"(?P<image>!)?\[(?P<text>(?:[^\[\]\n]|\[[^\[\]\n]{0,300}+\]){0,300}+)\]"
    rf"\((?:<(?P<spaced>[^<>\n]{{1,2000}}+)>|(?P<target>{_TARGET}))"
    r"|^\[(?P<label>[^\[\]\n^]{1,300}+)\]: +<?(?P<defined>[^\s<>]{1,2000}+)"
    r"|(?P<bare>https?://(?:[^\s()<>\[\]\"`|\\]|\([^\s()<>]{0,200}+\)){1,2000}+)"
)


def from_markdown(
    markdown: str,
    url: str,
    method: str,
    title: str = "",
    *,
    author: str | None = None,
    published: str | None = None,
    language: str | None = None,
    warnings: Iterable[Notice] = (),
) -> Document:
    """A document from Markdown written elsewhere. Without a `title`, an opening heading serves."""
    text = clean(markdown).lstrip("\n").rstrip()
    outline = tuple(headings(text))
    if not title and outline and (outline[0].level == 1 or outline[0].offset == 0):
        title = outline[0].text
    return finish(
        Document(
            text,
            method,
            one_line(title, MAX_TITLE_CHARS),
            author=one_line(author or "", MAX_TITLE_CHARS) or None,
            published=published,
            language=language,
            outline=outline,
            links=links_in(text, url),
            warnings=tuple(warnings),
        )
    )


def from_text(text: str, url: str, title: str = "", warnings: Iterable[Notice] = ()) -> Document:
    """A document that keeps `text` as it is, where `#` starts no heading."""
    text = clean(text)
    title = one_line(title, MAX_TITLE_CHARS)
    return finish(Document(text, "text", title, links=links_in(text, url), warnings=tuple(warnings)))


def clean(text: str) -> str:
    if "\x1b[" in text:
        text = re.sub(_TERMINAL_CODE, "", text)
    return visible(text.replace("\r\n", "\n").replace("\r", "\n"))


def finish(document: Document) -> Document:
    """Caps a document whose text is already clean, and adds the warnings that hold for any source."""
    if len(document.markdown) > MAX_MARKDOWN_CHARS:
        document = _capped(document)
    text = document.markdown
    notices = [instruction_notice(f"{text}\n{document.title}")]
    if (broken := text.count("\ufffd")) > len(text) // 1000:
        notices.append(Notice("garbled_text", f"{broken:,} characters could not be decoded and appear as U+FFFD."))
    known = {notice.code for notice in document.warnings}
    added = tuple(notice for notice in notices if notice and notice.code not in known)
    return replace(document, warnings=document.warnings + added) if added else document


def links_in(markdown: str, url: str) -> tuple[Link, ...]:
    """Inline links, link definitions and bare addresses, absolute and each once."""
    found: dict[str, Link] = {}
    for match in re.finditer(_LINK, markdown[:MAX_MARKDOWN_CHARS], re.MULTILINE):
        target = match["spaced"] or match["target"] or match["defined"] or match["bare"].rstrip(".,;:!?'*_")
        try:
            address = urljoin(url, target.replace(" ", "%20"))
        except ValueError:
            continue
        if not match["image"] and address.startswith(("http://", "https://")) and address not in found:
            found[address] = Link(one_line(match["text"] or match["label"] or "", MAX_TITLE_CHARS), address)
            if len(found) == MAX_LINKS:
                break
    return tuple(found.values())


def _capped(document: Document) -> Document:
    line_end = document.markdown.rfind("\n", MAX_MARKDOWN_CHARS * 99 // 100, MAX_MARKDOWN_CHARS)
    end = line_end if line_end > 0 else MAX_MARKDOWN_CHARS
    notice = Notice("truncated", f"Only the first {end:,} of {len(document.markdown):,} characters were kept.")
    return replace(
        document,
        markdown=document.markdown[:end],
        outline=tuple(heading for heading in document.outline if heading.offset < end),
        page_offsets=tuple(offset for offset in document.page_offsets if offset < end),
        warnings=(*document.warnings, notice),
    )
