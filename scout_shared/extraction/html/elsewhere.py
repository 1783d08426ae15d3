"""Content that a page only points to: the target of a redirect, the pages in its frames, and its next page."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import parse_qsl, urlsplit

from selectolax.lexbor import LexborHTMLParser

from scout_shared.document import Link, Notice
from scout_shared.extraction.html.links import UrlResolver
from scout_shared.extraction.html.pictures import document_run, frame_run
from scout_shared.extraction.html.visibility import Visibility

MAX_DELAY_SECONDS = 10  # a longer delay is a session timeout, not a redirect
MAX_SCRIPT_CHARS = 2_000
MAX_ANNOUNCEMENT_CHARS = 200
MAX_FRAMES = 20
MAX_NEXT_CHARS, MAX_NEXT_LINKS = 20, 5

_REFRESH = re.compile(r"(?is)\s*+(\d{0,6}+)[\d.]*+\s*+[;,\s]\s*+(?:url\s*+=\s*+)?(.+)")
_SCRIPT_COMMENT = re.compile(r"(?m)/\*(?s:.*?)\*/|^\s*+(?://|<!--|-->).*")
_NAVIGATES = r"(?:(?:window|document|top|self)\.)*location(?:(?:\.href)?\s*+=(?!=)|\.(?:replace|assign)\s*+\()"
_FUNCTION = r"(?:function\s*+\(\)|\(\)\s*+=>)\s*+\{?"
# The whole script, so that a redirect under a condition or in a click's handler is never followed.
_ONLY_NAVIGATES = re.compile(
    rf"\s*+(?:(?:window\.)?(?:setTimeout\(|onload\s*+=)\s*+{_FUNCTION})?\s*+{_NAVIGATES}"
    r"""\s*+(?P<quote>["'`])(?P<target>[^"'`{\n]++)(?P=quote)"""
    r"(?:\s*+\+\s*+(?:window\.)?location\.(?:hash|search))*+"
    r"[\s;)}]*+(?:,\s*+(?P<delay>\d{1,9})[\s;)]*+)?"
)

_ANNOUNCEMENT = re.compile(r"redirec|redirig|weitergeleitet|weiterleitung")

_PAGE_PARAMETERS = frozenset({"page", "pg", "paged", "pagenum", "seite", "start", "offset"})
_NEXT = re.compile(r"(?i)(?:next|weiter|nächste|(?:page )?suivante?|siguiente)\b|[›»→>]$")
_NUMBERED_PATH = re.compile(r"(?:[/_,-](?:page|seite|p)[/_-]?|[/_,-])(\d{1,3})$")
_SUFFIX = re.compile(r"(?:\.[a-z]{3,5}|/)$")


def redirect_target(tree: LexborHTMLParser, resolver: UrlResolver) -> str | None:
    """Where a meta refresh outside `<noscript>` leads, or a script that does nothing else, if to another page."""
    targets = (resolver.absolute(target) for target in _redirects(tree))
    return next((url for url in targets if url and _is_another_page(url, resolver)), None)


def _redirects(tree: LexborHTMLParser) -> Iterator[str]:
    scriptless = {meta.mem_id for meta in tree.css("noscript meta")}
    for meta in tree.css('meta[http-equiv="refresh" i]'):
        content = _REFRESH.match(meta.attributes.get("content") or "")
        if content and meta.mem_id not in scriptless and int(content[1] or 0) <= MAX_DELAY_SECONDS:
            yield content[2].strip().strip("'\"")
    for script in _scripts(tree):
        found = _ONLY_NAVIGATES.fullmatch(_SCRIPT_COMMENT.sub("", script))
        if found and int(found["delay"] or 0) <= 1000 * MAX_DELAY_SECONDS:
            yield found["target"].replace("\\/", "/")


def waits_for_redirect(tree: LexborHTMLParser, text: str) -> bool:
    """Whether `text` only announces a redirect that a script is to work out."""
    announces = len(text) <= MAX_ANNOUNCEMENT_CHARS and _ANNOUNCEMENT.search(text.lower())
    return bool(announces) and any(re.search(_NAVIGATES, script.text()) for script in tree.tags("script"))


def _scripts(tree: LexborHTMLParser) -> list[str]:
    scripts = [script.text() for script in tree.tags("script")]
    on_load = tree.body.attributes.get("onload") if tree.body else None
    return [script for script in (*scripts, on_load or "") if len(script) <= MAX_SCRIPT_CHARS]


def _is_another_page(url: str, resolver: UrlResolver) -> bool:
    return url.startswith("http") and url.partition("#")[0] != resolver.page


def frames(tree: LexborHTMLParser, resolver: UrlResolver) -> list[Link]:
    """The pages that are shown in frames, each once."""
    if not (nodes := tree.css("frame, iframe, object, embed")[:MAX_FRAMES]):
        return []
    visibility, found = Visibility(tree), {}
    for node in nodes:
        run = (frame_run if node.tag in ("frame", "iframe") else document_run)(node.attributes)
        url = resolver.absolute(run[2]) if run else None
        if run and url and _is_another_page(url, resolver) and visibility.shows(node):
            found[url] = Link(run[0] or node.attributes.get("name") or "", url)
    return list(found.values())


def next_page_notice(declared: Sequence[str], links: Sequence[Link], resolver: UrlResolver) -> Notice | None:
    """`declared` are the `rel="next"` addresses. One that leads to another article, as on many blogs, is ignored."""
    numbered = [link for link in links if len(link.text) <= 3 and link.text.isdecimal()]
    onward = [link.url for link in links if len(link.text) <= MAX_NEXT_CHARS and _NEXT.match(link.text)]
    if not (declared or numbered or onward):
        return None
    try:
        series, number = _place_in_series(resolver.page)
        labelled = [link.url for link in numbered if int(link.text) == max(number, 1) + 1]
        marked = [*map(resolver.absolute, declared)]
        for url in filter(None, [*marked, *labelled, *onward[:MAX_NEXT_LINKS]]):
            other, later = _place_in_series(url)
            # A declared link may keep its place in a parameter of any name, such as a cursor.
            adds_parameter = url in marked and other[:2] == series[:2] and other[2] > series[2] and later == number
            if adds_parameter or (other == series and later > number):
                return Notice("next_page", f"This is one page of several. The next is {url}")
    except ValueError:  # not a URL
        pass
    return None


def _place_in_series(url: str) -> tuple[tuple[str, str, frozenset[tuple[str, str]]], int]:
    """What the URL shares with the other pages of its series, and its page number, or 0."""
    parts = urlsplit(url)
    path, query, number = _SUFFIX.sub("", parts.path), dict(parse_qsl(parts.query)), 0
    if name := next((name for name in query if name.lower() in _PAGE_PARAMETERS and _is_small(query[name])), None):
        number = int(query.pop(name))
    elif found := _NUMBERED_PATH.search(path):
        path, number = path[: found.start()], int(found[1])
    kept = frozenset(item for item in query.items() if not item[0].startswith("utm_"))
    return (parts.netloc.removeprefix("www."), path, kept), number


def _is_small(value: str) -> bool:
    return len(value) <= 3 and value.isdecimal()
