"""Applies `content`, `selector`, `exclude_selector` and `link_urls` to a page, from the HTML that is cached with it."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import TYPE_CHECKING

from cachetools import LRUCache

from scout_shared.deadline import Deadline
from scout_shared.document import Document, Notice
from scout_shared.errors import ScoutError
from scout_shared.extraction.candidates import Part, contains_most_of
from scout_shared.extraction.finish import finish
from scout_shared.extraction.link_urls import without_link_urls
from scout_shared.read.state import FetchedPage, with_attempts
from scout_shared.schemas.page_options import PageOptions
from scout_shared.text.markup import headings
from scout_shared.threads import COMPUTE

if TYPE_CHECKING:
    from scout_shared.extraction.sandbox.pool import Extractor

_MEMORY_CHARS = 4_000_000  # of parts, so that paging through one parses the page once
_OPENING_CHARS = 5_000
# Warnings about the text itself, which another part of the page does not inherit.
_OF_THE_TEXT = frozenset({"agent_instructions", "garbled_text", "hidden_text", "truncated"})

_NO_HTML = "Scout has no HTML for this text, so content and the selectors were not applied."
_FROM_DATA = Notice("not_html", "The article is in the page's scripts, so exclude_selector was not applied to it.")


class Narrower:
    def __init__(self, extractor: Callable[[], "Extractor"]) -> None:
        self._extractor = extractor
        self._parts: LRUCache[Hashable, Document] = LRUCache(_MEMORY_CHARS, _size)

    async def narrowed(self, page: FetchedPage, options: PageOptions, deadline: Deadline) -> FetchedPage:
        """The page with the document that `options` ask for. Not for the cache."""
        document = page.document
        if options.needs_html and page.html:
            part = _part_for(options)
            document = await COMPUTE.run(_in_place_of, document, await self.part(page, part, deadline), part)
        elif options.selector or options.exclude_selector or (options.needs_html and page.is_web_page):
            document = replace(document, warnings=(*document.warnings, Notice("not_html", _NO_HTML)))
        if not options.link_urls:
            document = await COMPUTE.run(without_link_urls, document)
        if document is page.document:
            return page
        return page.model_copy(update={"document": document, "content_hash": document.content_hash})

    async def cleaned_html(self, page: FetchedPage, options: PageOptions, deadline: Deadline) -> str:
        return (await self.part(page, replace(_part_for(options), as_html=True), deadline)).markdown

    async def part(self, page: FetchedPage, part: Part, deadline: Deadline) -> Document:
        assert page.html, "only HTML has parts"
        key = hashlib.sha256(page.html.packed).digest(), page.final_url, part
        if (document := self._parts.get(key)) is None:
            try:
                data = await COMPUTE.run(page.html.unpacked)
                found = await self._extractor().extract(data, page.final_url, page.html.content_type, deadline, part)
                if found.refusal:
                    raise found.refusal
            except ScoutError as error:
                raise with_attempts(error, page.attempts) from None
            document = found.candidates[0]
            if _size(document) <= _MEMORY_CHARS:
                self._parts[key] = document
        return document


def _part_for(options: PageOptions) -> Part:
    return Part(options.content == "main" and not options.selector, options.selector, options.exclude_selector)


def _size(document: Document) -> int:
    return 1_000 + len(document.markdown) + sum(len(link.text) + len(link.url) for link in document.links)


def _in_place_of(main: Document, found: Document, part: Part) -> Document:
    """`found`, with the title and other metadata of the page's `main` document."""
    if not part.selector and _is_from_data(main, found, part):
        unapplied = (_FROM_DATA,) if part.exclude_selector else ()
        if part.is_main:
            return replace(main, warnings=main.warnings + unapplied)
        text = f"{found.markdown}\n\n{main.markdown}".lstrip()
        kept = tuple(each for each in found.warnings if each.code != "selector_empty")
        found = finish(replace(found, markdown=text, outline=headings(text), warnings=kept + unapplied))
    inherited = tuple(notice for notice in main.warnings if notice.code not in _OF_THE_TEXT)
    return replace(
        main, markdown=found.markdown, outline=found.outline, links=found.links, warnings=inherited + found.warnings
    )


def _is_from_data(main: Document, found: Document, part: Part) -> bool:
    """Whether the main content came from hydration data or from JSON that the browser loaded, and not from elements."""
    if main.method == "browser" and not part.exclude_selector:
        return not contains_most_of(found.markdown, main.markdown[:_OPENING_CHARS])
    return main.method == "hydration"
