"""A page's title, author, date and language, from what it declares and, failing that, from what it shows."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from scout_shared.extraction.html.layout import Block, Layout
from scout_shared.extraction.hydration.json_ld import entities
from scout_shared.text.dates import iso_date
from scout_shared.text.markup import one_line

MAX_TITLE_CHARS = 300
MAX_AUTHOR_CHARS = 200
MAX_BYLINE_CHARS = 120
MAX_ENTITIES = 200  # of JSON-LD that are searched
MAX_HEADINGS = 50  # that are compared with the title

_TITLE_NAMES = ("og:title", "twitter:title", "citation_title", "dc.title")
_AUTHOR_NAMES = ("citation_author", "author", "article:author", "dc.creator", "parsely-author", "sailthru.author")
_DATE_NAMES = (
    *("article:published_time", "citation_publication_date", "citation_date", "datepublished", "og:published_time"),
    *("dc.date.issued", "dcterms.issued", "dcterms.created", "dc.date", "parsely-pub-date", "sailthru.date"),
    *("pubdate", "publishdate", "publish-date", "publish_date", "publication_date", "date"),
)
_NOT_THE_PAGE = ("Comment", "Review", "Answer", "WebSite", "ImageObject", "Organization")
_SEPARATOR = re.compile(r" (?:[|–—·•»«›/-]|::) ")
_LANGUAGE = r"([A-Za-z]{2,3})((?:[-_][A-Za-z0-9]{2,8}){0,3})(?![A-Za-z])"
_BY = r"(?i)(?:written |posted )?(?:by|von|par|por|author|autor):? "
_BYLINES = '[rel="author"], [itemprop="author"] [itemprop="name"], .author-name, .byline .author, .author .fn'
_YEAR = r"(?:19|20)\d\d"


class Metadata:
    def __init__(self, tree: LexborHTMLParser, url: str, json_ld: Sequence[Any]) -> None:
        self._tree, self._url = tree, url
        self._entities = list(islice(entities(json_ld), MAX_ENTITIES))
        self._meta: dict[str, list[str]] = {}
        for tag in tree.tags("meta"):
            get = tag.attributes.get
            name = get("property") or get("name") or get("itemprop") or get("http-equiv")
            if name and (content := (get("content") or "").strip()):
                self._meta.setdefault(name.lower(), []).append(content)

    def declared(self, *names: str) -> str:
        """The first of these `<meta>` values that the page gives."""
        return next((self._meta[name][0] for name in names if name in self._meta), "")

    def kind(self) -> str:
        """Its Open Graph type, or "product" for any page that says it is one."""
        declared = self.declared("og:type").lower()
        is_product = any(entity.get("@type") in ("Product", "ProductGroup") for entity in self._entities)
        return "product" if declared.startswith("product") or (is_product and declared != "article") else declared

    def title(self, layout: Layout) -> str:
        """The heading that the declared titles agree with, or else a declared title less the site's name."""
        site = _tidy(self.declared("og:site_name", "application-name"))
        tag = self._tree.css_first("head > title, body > title")
        given = [self.declared(*_TITLE_NAMES), tag.text() if tag else "", *self._structured("headline")[:1]]
        titles = [title for text in given if isinstance(text, str) and (title := _tidy(text))]
        titles.sort(key=lambda title: title == site)
        headings = [block for block in layout.blocks if 0 < block.box.heading <= 3 and block.text]
        headings.sort(key=lambda block: block.box.heading)
        names = [self._without_site(title, site) for title in dict.fromkeys(titles)]
        leads = {_SEPARATOR.split(name)[0] for name in names} - {site}
        for block in headings[:MAX_HEADINGS]:
            if block.text in leads and (block.box.heading == 1 or block.text in names):
                return block.text
        for block in headings[:MAX_HEADINGS]:
            is_top = block.box.heading == 1
            if is_top or any(block.text[:20].lower() in name.lower() for name in names):
                text = _heading_text(block)
                if names and text.endswith(f" {names[0]}") and 2 * len(names[0]) > len(text):
                    return names[0]  # without the date or label that the heading starts with
                if text != site and any(_agrees(text, name, loosely=is_top) for name in names):
                    return text
        return names[0] if names else next(map(_heading_text, headings), "")

    def _without_site(self, title: str, site: str) -> str:
        host = _letters("".join(self._url.split("/", 3)[2:3]))
        cuts = list(_SEPARATOR.finditer(title))
        if cuts:
            head, tail = title[: cuts[0].start()], title[cuts[-1].end() :]
            if tail == site or _letters(tail) in host:
                return title[: cuts[-1].start()]
            if head == site or _letters(head) in host:
                return title[cuts[0].end() :]
            if cuts[-1][0] == " | " and len(tail) < cuts[-1].start():
                return title[: cuts[-1].start()]
        return title

    def author(self) -> str | None:
        named = {entity["@id"]: entity for entity in self._entities if isinstance(entity.get("@id"), str)}
        for value in self._structured("author"):
            people = [
                named.get(str(one.get("@id")), one).get("name") if isinstance(one, dict) else one
                for one in _listed(value)
            ]
            if names := _names(people):
                return names
        for name in _AUTHOR_NAMES:
            if names := _names(self._meta.get(name, ())):
                return names
        byline = self._tree.css_first(_BYLINES)
        return _names([byline.text()]) if byline else None

    def published(self, near_title: Sequence[Block]) -> str | None:
        """`near_title` are the blocks in which a dateline would be."""
        return next(filter(None, (iso_date(text[:MAX_BYLINE_CHARS]) for text in self._datelines(near_title))), None)

    def _datelines(self, near_title: Sequence[Block]) -> Iterator[str]:
        yield from (value for value in self._structured("datePublished") if isinstance(value, str))
        yield from (self._meta[name][0] for name in _DATE_NAMES if name in self._meta)
        shown = [block.text for block in near_title if len(block.text) <= MAX_BYLINE_CHARS and not block.box.heading]
        for time in self._tree.tags("time")[:MAX_HEADINGS]:
            get, text = time.attributes.get, one_line(time.text())
            marked = "publish" in f"{get('itemprop')} {get('class')}".lower()
            if marked or (text and any(text in line for line in shown)):
                yield get("datetime") or text
        yield from (line for line in shown if re.search(_YEAR, line) and not line.endswith("."))
        yield from re.findall(r"/(\d{4}[/-]\d\d[/-]\d\d)[/-]", self._url)

    def language(self) -> str | None:
        """A BCP 47 tag, as the page declares it."""
        root = self._tree.root.attributes if self._tree.root else {}
        given = (
            root.get("lang") or root.get("xml:lang") or self.declared("content-language", "og:locale", "dc.language")
        )
        tag = re.match(_LANGUAGE, given.strip())
        if not tag:
            return None
        return "-".join(
            [tag[1].lower(), *(part.upper() if len(part) == 2 else part for part in re.split("[-_]", tag[2])[1:])]
        )

    def _structured(self, key: str) -> list[Any]:
        return [one[key] for one in self._entities if one.get(key) and one.get("@type") not in _NOT_THE_PAGE]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _names(values: Sequence[Any]) -> str | None:
    texts = [_tidy(value) for value in values if isinstance(value, str)]
    names = [text[by.end() :] if (by := re.match(_BY, text)) else text for text in texts]
    people = [
        name for name in names if 1 < len(name) <= MAX_BYLINE_CHARS and "://" not in name and not name.isdecimal()
    ]
    separator = "; " if any("," in name for name in people) else ", "
    return one_line(separator.join(dict.fromkeys(people)), MAX_AUTHOR_CHARS) or None


def _tidy(text: str) -> str:
    text = text[: 10 * MAX_TITLE_CHARS]
    if "&" in text:  # many sites escape twice
        from html import unescape

        text = unescape(text)
    return one_line(text, MAX_TITLE_CHARS)


def _heading_text(block: Block) -> str:
    return one_line(block.text, MAX_TITLE_CHARS).removesuffix(" #").rstrip(" ¶")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _agrees(heading: str, title: str, *, loosely: bool) -> bool:
    ours, theirs = (set(re.findall(r"\w+", text.lower())) for text in (heading, title))
    shared = len(ours & theirs)
    if loosely:
        return shared > 0 and shared >= 0.6 * min(len(ours), len(theirs)) and shared >= 0.25 * len(theirs)
    return shared > 0 and shared == len(ours) and shared >= 0.6 * len(theirs)
