"""The RSS and Atom parser for feed files, search providers and site APIs. It opens no URL or file."""

import html
import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from scout_shared.text.markup import visible

_ROOT = re.compile(r"<(?:rss|feed|rdf:RDF)[\s>]")
_ROOT_WITHIN_CHARS = 2048
_CDATA_OR_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot);)(#?\w{1,30};)?", re.DOTALL)


class FeedError(ValueError):
    """The text is not well-formed XML, even after repair."""


def is_feed(text: str) -> bool:
    return _ROOT.search(text, 0, _ROOT_WITHIN_CHARS) is not None


def parse_feed(text: str) -> Element:
    """The root element. The text is repaired first."""
    # Starting at the root drops any DTD, and unknown entities are escaped, so nothing can expand.
    root = _ROOT.search(text)
    xml = repaired_xml(text[root.start() if root else 0 :])
    try:
        return ElementTree.fromstring(xml)
    except ElementTree.ParseError as error:
        raise FeedError(str(error)) from None


def repaired_xml(text: str) -> str:
    """Mends what sites often get wrong: control characters, bare `&` and HTML's named entities."""
    return _CDATA_OR_AMPERSAND.sub(_well_formed, visible(text))


def feed_entries(root: Element) -> list[Element]:
    """The items of an RSS feed, or the entries of an Atom feed."""
    return root.findall(".//{*}item") or root.findall("{*}entry")


def _well_formed(match: re.Match[str]) -> str:
    return match[0] if match[0][0] == "<" else html.escape(html.unescape(match[0]))
