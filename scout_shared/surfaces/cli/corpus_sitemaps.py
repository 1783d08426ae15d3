"""Turns a sitemap that is given to `scout corpus add` into its pages."""

import re
from pathlib import Path

from scout_shared import operations
from scout_shared.errors import ScoutError
from scout_shared.extraction.decode import decode
from scout_shared.extraction.formats.sitemap import Sitemap, parse_sitemap
from scout_shared.ingest.files import read_bytes
from scout_shared.ingest.records import errors_in
from scout_shared.schemas.map import MAX_MAP_URLS
from scout_shared.surfaces.cli.corpus_client import CorpusClient

_SITEMAP_NAME = re.compile(r"(?:sitemap[^/?]{0,100}\.xml|\.xml\.gz)(?:\?|$)", re.IGNORECASE)


def is_named_as_sitemap(place: Path | str) -> bool:
    """Such a URL is not read as a page first, since it may be gzipped or larger than a page may be."""
    return isinstance(place, str) and _SITEMAP_NAME.search(place) is not None


async def pages_in(place: Path | str, client: CorpusClient) -> list[str]:
    """Raises unless all of the sitemap can be read."""
    with errors_in(place):
        pages = await (_listed_at(place, client) if isinstance(place, str) else _listed_in_file(place, client))
        if not pages:
            raise ScoutError("not_found", "The sitemap lists no page that may be read.")
        return pages


async def _listed_at(url: str, client: CorpusClient) -> list[str]:
    reply = await client.call(operations.MAP, {"url": url, "max_urls": MAX_MAP_URLS})
    if any(attempt.name == "links" for attempt in reply.attempts):
        raise ScoutError("unsupported_content", "It is named as a sitemap, but is none. Check the address.")
    if reply.total > MAX_MAP_URLS:
        raise ScoutError("too_large", f"It lists over {MAX_MAP_URLS:,} pages. Use scout crawl --corpus --max-pages.")
    if reply.status == "partial":
        faults = (attempt.detail for attempt in reply.attempts if attempt.outcome not in ("ok", "empty"))
        raise ScoutError("upstream_error", f"Not all of the sitemap could be read: {next(faults, 'it is too large')}")
    return [page.url for page in reply.urls]


async def _listed_in_file(path: Path, client: CorpusClient) -> list[str]:
    sitemap = parse_sitemap(decode(read_bytes(path))) or Sitemap()
    if sitemap.fault:
        raise ScoutError("invalid_request", f"The sitemap cannot be read, because {sitemap.fault}.")
    pages = [page.url for page in sitemap.pages]
    for url in sitemap.sitemaps:
        pages += await _listed_at(url, client)
    return pages
