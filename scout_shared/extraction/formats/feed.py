"""RSS and Atom feeds as Markdown, with one section for each entry."""

import html
import re
from urllib.parse import quote, urljoin
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from scout_shared.document import Document, Notice
from scout_shared.extraction.finish import from_markdown, from_text
from scout_shared.extraction.formats.feed_xml import FeedError, feed_entries, parse_feed
from scout_shared.extraction.html.fragment import to_markdown
from scout_shared.text.dates import iso_date
from scout_shared.text.markup import one_line

MAX_ENTRIES = 1_000


def read_feed(text: str, url: str) -> Document:
    try:
        root = parse_feed(text)
    except FeedError as error:
        notice = Notice("malformed", f"The feed is not valid XML ({error}), so it is shown as plain text.")
        return from_text(text, url, warnings=[notice])
    channel = next(iter(root.findall("{*}channel")), root)
    entries = feed_entries(root)
    title = _line(channel, "title")
    if not entries and not title:
        return from_text(text, url)
    parts = [f"# {title}" if title else "", _line(channel, "description", "subtitle")]
    parts += (part for entry in entries[:MAX_ENTRIES] for part in _entry(entry, url))
    cut = Notice("truncated", f"Only the first {MAX_ENTRIES:,} of the feed's {len(entries):,} entries were kept.")
    return from_markdown(
        "\n\n".join(filter(None, parts)),
        url,
        "text",
        title,
        language=_line(channel, "language") or None,
        warnings=[cut] if len(entries) > MAX_ENTRIES else [],
    )


def _entry(entry: Element, url: str) -> list[str]:
    title = re.sub(r"([\[\]])", r"\\\1", _line(entry, "title")) or "Untitled"
    link = _link(entry, url)
    names = [_line(author, "name") for author in entry.findall("{*}author")]
    author = ", ".join(filter(None, names)) or _line(entry, "creator", "author")
    date = _line(entry, "pubDate", "published", "date", "updated")
    byline = " · ".join(filter(None, [iso_date(date[:100]) or date, author]))
    body = _first(entry, "encoded", "content", "description", "summary", "group/{*}description")
    return [f"## [{title}]({link})" if link else f"## {title}", byline, _body(body, link or url)]


def _first(parent: Element, *names: str) -> Element | None:
    found = (child for name in names for child in parent.findall("{*}" + name))
    return next((child for child in found if any(map(str.strip, child.itertext()))), None)


def _line(parent: Element, *names: str) -> str:
    child = _first(parent, *names)
    if child is None:
        return ""
    text = "".join(child.itertext())
    return one_line(html.unescape(re.sub(r"<[^<>]*>", "", text) if child.get("type") == "html" else text))


def _link(entry: Element, url: str) -> str:
    links = [link for link in entry.findall("{*}link") if link.get("rel", "alternate") == "alternate"]
    targets = [(link.get("href") or link.text or "").strip() for link in links]
    target = next(filter(None, targets), "")
    try:
        address = urljoin(url, target) if target else _line(entry, "guid")
    except ValueError:
        return ""
    return quote(address, safe="%/:?#@!$&'*+,;=~") if address.startswith(("http://", "https://")) else ""


def _body(element: Element | None, url: str) -> str:
    if element is None:
        return ""
    markup = element.text or ""
    if len(element):
        for node in element.iter():
            node.tag = node.tag.rpartition("}")[2]
        try:
            markup += "".join(ElementTree.tostring(child, "unicode", method="html") for child in element)
        except RecursionError:
            markup = html.escape("".join(element.itertext()))
    elif element.get("type") == "text":
        markup = html.escape(markup)
    # An entry's own headings go below the entry's title.
    demoted = re.sub(r"(?i)<(/?)h([1-6])\b", lambda tag: f"<{tag[1]}h{min(6, int(tag[2]) + 2)}", markup)
    return to_markdown(demoted, url)
