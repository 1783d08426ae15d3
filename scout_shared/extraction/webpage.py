"""Examines an HTML page: what it shows, whether that is content at all, and what its scripts carry."""

from dataclasses import replace

from scout_shared.document import Document
from scout_shared.errors import ScoutError
from scout_shared.extraction.candidates import Extraction, adds_to_page, best
from scout_shared.extraction.finish import finish
from scout_shared.extraction.html.page import to_document
from scout_shared.extraction.hydration.json_ld import collect_json_ld, longest_body
from scout_shared.extraction.nesting import parse
from scout_shared.extraction.refresh import refresh_target
from scout_shared.extraction.walls.judge import hard_block, looks_script_built, soft_block
from scout_shared.extraction.walls.screen import Screen

# Characters of Markdown below which a page may be only a redirect, may gain from a browser, or may be only a teaser.
STUB_CHARS = 400
THIN_CHARS = 500
TEASER_CHARS = 2_000
TEASER_HEADINGS = 2  # a title and a standfirst


def read_html(html: str, url: str) -> Extraction:
    tree = parse(html)
    json_ld = collect_json_ld(tree)
    title = tree.head.css_first("title") if tree.head else None
    screen = Screen(html, title.text() if title else "", to_document(tree, url, json_ld))
    shown = finish(replace(screen.document, json_ld=json_ld))
    if refusal := hard_block(screen):
        return Extraction(refusal=refusal)
    if len(shown.markdown) < STUB_CHARS and (target := refresh_target(tree, url)):
        refusal = ScoutError("unsupported_content", f"The page only redirects to {target[:300]}. Read that instead.")
        return Extraction(refusal=refusal, redirect=target)
    refusal = soft_block(screen)
    candidates: tuple[Document, ...] = () if refusal else (shown,)
    if (refusal or _may_be_teaser(shown)) and tree.css_first("script, #data-preloaded"):
        from scout_shared.extraction.hydration.reader import read_hydration

        carried = read_hydration(tree, url, shown, shows_content=not refusal)
        little = refusal or len(shown.markdown) < THIN_CHARS
        if carried and (little or adds_to_page(carried.markdown, shown.markdown, " ".join(screen.text.split()))):
            candidates += (carried,)
    if not candidates:
        return Extraction(refusal=refusal, json_ld=json_ld)
    thin = len(best(candidates).markdown) < THIN_CHARS and looks_script_built(screen)
    return Extraction(candidates, json_ld=json_ld, thin=thin)


def _may_be_teaser(shown: Document) -> bool:
    """A short page with sections of its own is whole, and its payload adds only what the site chose not to show."""
    size = len(shown.markdown)
    is_opening = size < TEASER_CHARS and len(shown.outline) <= TEASER_HEADINGS
    return is_opening or size < max(2 * THIN_CHARS, 0.7 * longest_body(shown.json_ld))
