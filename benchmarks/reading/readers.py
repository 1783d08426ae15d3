"""Scout and its peers, each asked for Markdown. A reader prepares its input, and returns the work to be timed."""

from collections.abc import Callable

from benchmarks.reading.pages import Page
from scout_shared.errors import ScoutError
from scout_shared.extraction.extract import extract

Work = Callable[[], str]


def scout(page: Page) -> Work:
    """From bytes, with links, metadata and the checks for walls. The peers get text that is already decoded."""
    data = page.data

    def work() -> str:
        try:
            return extract(data, page.url, page.content_type).markdown
        except ScoutError:
            return ""

    return work


def trafilatura(page: Page) -> Work:
    from trafilatura import extract

    html = page.html
    return lambda: extract(html, url=page.url, output_format="markdown") or ""


def rs_trafilatura(page: Page) -> Work:
    from rs_trafilatura import extract

    html = page.html
    return lambda: extract(html, url=page.url, output_markdown=True).content_markdown or ""


PEERS = {"rs-trafilatura": rs_trafilatura, "trafilatura": trafilatura}
