"""The parser for sitemaps and their indexes (sitemaps.org): XML, or one URL a line. It opens no URL or file."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple, cast
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from scout_shared.extraction.formats.feed_xml import repaired_xml
from scout_shared.text.dates import iso_date
from scout_shared.threads import checkpoint

# The protocol's own limits for one file.
MAX_SITEMAP_BYTES = 50 * 2**20
MAX_SITEMAP_URLS = 50_000

_ROOT = re.compile(
    r"(?:\s|\ufeff|<\?[^>]*+>|<!--(?:[^-]|-(?!->))*+-->|<!DOCTYPE[^>]*+>)*+(?=<(?:\w+:)?(?:urlset|sitemapindex)[\s/>])"
)
_URL_LINE = re.compile(r"^[ \t]*(https?://\S+)[ \t\r]*$", re.MULTILINE)
_CHUNK_CHARS = 100_000


class SitemapEntry(NamedTuple):
    url: str
    last_modified: str | None = None


@dataclass(slots=True)
class Sitemap:
    pages: list[SitemapEntry] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)  # of an index
    fault: str | None = None  # why it was not read to its end


def is_sitemap(text: str) -> bool:
    """Whether `text` starts as an XML sitemap or index does."""
    return _ROOT.match(text) is not None


def parse_sitemap(text: str) -> Sitemap | None:
    """None if `text` is no sitemap. The entries before a fault are kept."""
    if root := _ROOT.match(text):
        return _parse_xml(repaired_xml(text[root.end() :]))
    if not _URL_LINE.match(text.lstrip()):
        return None
    return Sitemap([SitemapEntry(url) for url in _URL_LINE.findall(text)[:MAX_SITEMAP_URLS]])


def _parse_xml(xml: str) -> Sitemap:
    sitemap = Sitemap()
    parser: XMLPullParser[Element] = XMLPullParser()
    try:
        for start in range(0, len(xml), _CHUNK_CHARS):
            checkpoint()
            parser.feed(xml[start : start + _CHUNK_CHARS])
            for event in parser.read_events():
                _add(sitemap, cast("Element", event[-1]))
            if len(sitemap.pages) + len(sitemap.sitemaps) > MAX_SITEMAP_URLS:
                sitemap.fault = f"it has over {MAX_SITEMAP_URLS:,} entries"
                return sitemap
        parser.close()
    except ParseError as error:
        sitemap.fault = f"its XML is damaged ({error})"
    return sitemap


def _add(sitemap: Sitemap, element: Element) -> None:
    kind = element.tag.rpartition("}")[2]
    if kind in ("url", "sitemap") and (url := element.findtext("{*}loc", "").strip()):
        if kind == "sitemap":
            sitemap.sitemaps.append(url)
        else:
            sitemap.pages.append(SitemapEntry(url, iso_date(element.findtext("{*}lastmod", "")[:100])))
        element.clear()
