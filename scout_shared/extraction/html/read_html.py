"""The HTML reader: finds the main content, checks for walls and redirects, and falls back on hydration data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urldefrag, urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scout_shared.document import Document
from scout_shared.errors import ScoutError
from scout_shared.extraction.candidates import Extraction, adds_to_page, best
from scout_shared.extraction.finish import finish
from scout_shared.extraction.html import classifier
from scout_shared.extraction.html.blocks import Layout, TextBlock, UnitIndex
from scout_shared.extraction.html.boilerplate import kept_blocks, kept_units
from scout_shared.extraction.html.classifier import Hints
from scout_shared.extraction.html.links import UrlResolver, page_links
from scout_shared.extraction.html.markdown import write
from scout_shared.extraction.html.metadata import Metadata, collect_json_ld, guess_language, longest_body
from scout_shared.extraction.html.visibility import Visibility, hidden_text_notice
from scout_shared.extraction.html.walk import parse_page, walk
from scout_shared.extraction.walls import VisibleText, hard_block, looks_script_built, soft_block
from scout_shared.text.markup import headings, one_line

# Characters of Markdown below which a page may be only a redirect, may need a browser, or may be only a teaser.
STUB_CHARS = 400
THIN_CHARS = 500
TEASER_CHARS = 2_000
TEASER_HEADINGS = 2  # a title and a subtitle

DATELINE_BEFORE, DATELINE_AFTER = 3, 8  # blocks around the title

# With less text than this outside links, the content may be in `<noscript>`, in a menu, or hidden until scripts run.
LITTLE_TEXT_CHARS = 600

# A meta refresh with a longer delay is a session timeout, not a redirect.
MAX_DELAY_SECONDS = 10

_CONTENT = re.compile(r"(?is)\s*+(\d{0,6}+)[\d.]*+\s*+[;,\s]\s*+(?:url\s*+=\s*+)?(.+)")


@dataclass(frozen=True, slots=True)
class AnalysedPage:
    """All that the classifier is given. Training and extraction both start from it."""

    layout: Layout
    index: UnitIndex
    metadata: Metadata
    hints: Hints


def read_html(html: str, url: str) -> Extraction:
    tree = parse_page(html)
    json_ld = collect_json_ld(tree)
    title = tree.head.css_first("title") if tree.head else None
    page = VisibleText(html, title.text() if title else "", to_document(tree, url, json_ld))
    shown = finish(replace(page.document, json_ld=json_ld))
    if refusal := hard_block(page):
        return Extraction(refusal=refusal)
    if len(shown.markdown) < STUB_CHARS and (target := refresh_target(tree, url)):
        refusal = ScoutError("unsupported_content", f"The page only redirects to {target[:300]}. Read that instead.")
        return Extraction(refusal=refusal, redirect=target)
    refusal = soft_block(page)
    candidates: tuple[Document, ...] = () if refusal else (shown,)
    if (refusal or _may_be_teaser(shown)) and tree.css_first("script, #data-preloaded"):
        # Slow to import, and most pages never need it.
        from scout_shared.extraction.hydration.article import read_hydration

        hydrated = read_hydration(tree, url, shown, shows_content=not refusal)
        little = refusal or len(shown.markdown) < THIN_CHARS
        if hydrated and (little or adds_to_page(hydrated.markdown, shown.markdown, " ".join(page.text.split()))):
            candidates += (hydrated,)
    if not candidates:
        return Extraction(refusal=refusal, json_ld=json_ld)
    thin = len(best(candidates).markdown) < THIN_CHARS and looks_script_built(page)
    return Extraction(candidates, json_ld=json_ld, thin=thin)


def _may_be_teaser(shown: Document) -> bool:
    """Whether to look for a longer copy in the hydration data. A short page with its own sections is complete."""
    size = len(shown.markdown)
    is_opening = size < TEASER_CHARS and len(shown.outline) <= TEASER_HEADINGS
    return is_opening or size < max(2 * THIN_CHARS, 0.7 * longest_body(shown.json_ld))


def to_document(tree: LexborHTMLParser, url: str, json_ld: Sequence[Any] = ()) -> Document:
    """The page's main content, with an empty `markdown` if it has none. May restyle and move nodes of `tree`.

    Raises `too_large` past `walk.MAX_ELEMENTS`.
    """
    page = analyse_page(tree, url, json_ld)
    blocks, top = _main_content(page)
    resolver = UrlResolver(tree, url)
    markdown = write(page.layout, blocks, resolver)
    notice = hidden_text_notice(page.layout, blocks)
    return Document(
        markdown,
        "html",
        title=page.hints.title,
        author=page.metadata.author(),
        published=page.metadata.published(page.layout.blocks[max(0, top - DATELINE_BEFORE) : top + DATELINE_AFTER]),
        language=page.metadata.language() or guess_language(markdown),
        outline=headings(markdown),
        links=page_links(tree, resolver),
        warnings=(notice,) if notice else (),
    )


def _main_content(page: AnalysedPage) -> tuple[list[TextBlock], int]:
    """The main content's blocks, and the position of the first in the page."""
    index = page.index
    if not index.units:
        return [], 0
    chances = classifier.shipped_model().chances(index, page.hints)
    kept = kept_units(index, chances, page.hints)
    top = next((unit.start for unit, keep in zip(index.units, kept, strict=True) if keep), 0)
    return kept_blocks(page.layout, index, kept), top


def analyse_page(tree: LexborHTMLParser, url: str, json_ld: Sequence[Any] = ()) -> AnalysedPage:
    layout = _layout(tree, tree.body) if tree.body else Layout()
    metadata = Metadata(tree, url, json_ld)
    description = one_line(metadata.declared("og:description", "description"))
    hints = Hints(metadata.title(layout), description, metadata.kind())
    return AnalysedPage(layout, UnitIndex(layout), metadata, hints)


def _layout(tree: LexborHTMLParser, body: LexborNode) -> Layout:
    layout = walk(body, Visibility(tree, without_menus=True))
    if layout.free_chars >= LITTLE_TEXT_CHARS:
        return layout
    scriptless = walk(body, Visibility(tree, without_scripts=True))
    return scriptless if scriptless.free_chars > 2 * layout.free_chars else layout


def refresh_target(tree: LexborHTMLParser, url: str) -> str | None:
    """The absolute URL that a meta refresh leads to, if it is another page and is not inside `<noscript>`."""
    scriptless = {meta.mem_id for meta in tree.css("noscript meta")}
    for meta in tree.css('meta[http-equiv="refresh" i]'):
        content = _CONTENT.match(meta.attributes.get("content") or "")
        if meta.mem_id in scriptless or not content or int(content[1] or 0) > MAX_DELAY_SECONDS:
            continue
        base = tree.css_first("base[href]")
        try:
            base_url = urljoin(url, base.attributes["href"] or "") if base else url
            target = urljoin(base_url, content[2].strip().strip("'\""))
        except ValueError:
            continue
        if target.lower().startswith(("http://", "https://")) and urldefrag(target).url != url.partition("#")[0]:
            return target
    return None
