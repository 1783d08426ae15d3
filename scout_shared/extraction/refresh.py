"""Finds where a meta-refresh stub sends its visitor."""

import re
from urllib.parse import urldefrag, urljoin

from selectolax.lexbor import LexborHTMLParser

# A longer wait means that the page is there to be read, and moves on only when a session runs out.
MAX_DELAY_SECONDS = 10

_CONTENT = r"(?is)\s*+(\d{0,6}+)[\d.]*+\s*+[;,\s]\s*+(?:url\s*+=\s*+)?(.+)"


def refresh_target(tree: LexborHTMLParser, url: str) -> str | None:
    """The absolute address, if it is another web page and applies to visitors who run scripts too."""
    scriptless = {meta.mem_id for meta in tree.css("noscript meta")}
    for meta in tree.css('meta[http-equiv="refresh" i]'):
        content = re.match(_CONTENT, meta.attributes.get("content") or "")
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
