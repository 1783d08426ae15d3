"""A page's title, author, date, language and JSON-LD, from what it declares or else from what it shows."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from html import unescape
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from scout_shared.extraction.finish import MAX_TITLE_CHARS
from scout_shared.extraction.html.blocks import Layout, TextBlock
from scout_shared.text.dates import iso_date
from scout_shared.text.markup import one_line, without_targets

MAX_AUTHOR_CHARS = 200
MAX_BYLINE_CHARS = 120
MAX_ENTITIES = 200  # only the first JSON-LD entities are searched
MAX_HEADINGS = 50  # only the first headings are compared with the title

_TITLE_NAMES = ("og:title", "twitter:title", "citation_title", "dc.title")
_AUTHOR_NAMES = ("citation_author", "author", "article:author", "dc.creator", "parsely-author", "sailthru.author")
_DATE_NAMES = (
    *("article:published_time", "citation_publication_date", "citation_date", "datepublished", "og:published_time"),
    *("dc.date.issued", "dcterms.issued", "dcterms.created", "dc.date", "parsely-pub-date", "sailthru.date"),
    *("pubdate", "publishdate", "publish-date", "publish_date", "publication_date", "date"),
)
_NOT_THE_PAGE = ("Comment", "Review", "Answer", "WebSite", "ImageObject", "Organization")
_SEPARATOR = re.compile(r" (?:[|–—·•»«›/-]|::) ")
_LANGUAGE = re.compile(r"([A-Za-z]{2,3})((?:[-_][A-Za-z0-9]{2,8}){0,3})(?![A-Za-z])")
_BY = re.compile(r"(?i)(?:written |posted )?(?:by|von|par|por|author|autor):? ")
_BYLINES = '[rel="author"], [itemprop="author"] [itemprop="name"], .author-name, .byline .author, .author .fn'
_YEAR = re.compile(r"(?:19|20)\d\d")

MAX_JSON_LD_BLOCKS = 50
MAX_JSON_LD_CHARS = 1_000_000
# Deeper data would overflow the stack of whatever serialises it later.
MAX_JSON_LD_DEPTH = 40

_TRAILING_COMMA = re.compile(r'(?s)("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[}\]])')
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")

SAMPLE_CHARS = 2_000
MIN_SCRIPT_SHARE = 0.15
MIN_WORDS = 4

_SCRIPTS = {
    "ja": "\u3041-\u30ff",  # before Chinese, whose characters it also uses
    "ko": "\uac00-\ud7af",
    "zh": "\u4e00-\u9fff",
    "th": "\u0e00-\u0e7f",
    "el": "\u0370-\u03ff",
    "he": "\u05d0-\u05ea",
}
_COMMON_WORDS = {
    "en": "the and of to is that with for are this",
    "de": "der die und das ist nicht mit ein von auf",
    "fr": "le les des et est une pour dans du qui",
    "es": "el los las y es una por con del que",
    "pt": "os não uma com do da em é para que",
    "it": "il di che è per della non sono gli con",
    "nl": "het een van en niet dat voor zijn op ook",
    "sv": "och att är som för på inte av till med",
    "pl": "się nie na jest że do jak przez oraz w",
    "tr": "bir ve bu için ile olarak daha çok gibi olan",
    "ru": "и что это как не для по он из с",
    "uk": "і що це як не для та він від з",
    "ar": "في من على إلى أن التي عن هذا مع الذي",
    "fa": "در به از که این را با است برای آن",
    "hi": "के में है की और से को का पर यह",
}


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
        host = letters_of("".join(self._url.split("/", 3)[2:3]))
        cuts = list(_SEPARATOR.finditer(title))
        if cuts:
            head, tail = title[: cuts[0].start()], title[cuts[-1].end() :]
            if tail == site or letters_of(tail) in host:
                return title[: cuts[-1].start()]
            if head == site or letters_of(head) in host:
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

    def published(self, near_title: Sequence[TextBlock]) -> str | None:
        """`near_title` are the blocks in which a dateline would be."""
        return next(filter(None, (iso_date(text[:MAX_BYLINE_CHARS]) for text in self._datelines(near_title))), None)

    def _datelines(self, near_title: Sequence[TextBlock]) -> Iterator[str]:
        yield from (value for value in self._structured("datePublished") if isinstance(value, str))
        yield from (self._meta[name][0] for name in _DATE_NAMES if name in self._meta)
        shown = [block.text for block in near_title if len(block.text) <= MAX_BYLINE_CHARS and not block.box.heading]
        for time in self._tree.tags("time")[:MAX_HEADINGS]:
            get, text = time.attributes.get, one_line(time.text())
            marked = "publish" in f"{get('itemprop')} {get('class')}".lower()
            if marked or (text and any(text in line for line in shown)):
                yield get("datetime") or text
        yield from (line for line in shown if _YEAR.search(line) and not line.endswith("."))
        yield from re.findall(r"/(\d{4}[/-]\d\d[/-]\d\d)[/-]", self._url)

    def language(self) -> str | None:
        """A BCP 47 tag, as the page declares it."""
        root = self._tree.root.attributes if self._tree.root else {}
        given = (
            root.get("lang") or root.get("xml:lang") or self.declared("content-language", "og:locale", "dc.language")
        )
        tag = _LANGUAGE.match(given.strip())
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
    names = [text[by.end() :] if (by := _BY.match(text)) else text for text in texts]
    people = [
        name for name in names if 1 < len(name) <= MAX_BYLINE_CHARS and "://" not in name and not name.isdecimal()
    ]
    separator = "; " if any("," in name for name in people) else ", "
    return one_line(separator.join(dict.fromkeys(people)), MAX_AUTHOR_CHARS) or None


def _tidy(text: str) -> str:
    """Unescapes the text again, since many sites escape twice."""
    return one_line(unescape(text[: 10 * MAX_TITLE_CHARS]), MAX_TITLE_CHARS)


def _heading_text(block: TextBlock) -> str:
    return one_line(block.text, MAX_TITLE_CHARS).removesuffix(" #").rstrip(" ¶")


def letters_of(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _agrees(heading: str, title: str, *, loosely: bool) -> bool:
    ours, theirs = (set(re.findall(r"\w+", text.lower())) for text in (heading, title))
    shared = len(ours & theirs)
    if loosely:
        return shared > 0 and shared >= 0.6 * min(len(ours), len(theirs)) and shared >= 0.25 * len(theirs)
    return shared > 0 and shared == len(ours) and shared >= 0.6 * len(theirs)


def collect_json_ld(tree: LexborHTMLParser) -> tuple[Any, ...]:
    """Each block that parses, within the limits. A block that is a list gives its items."""
    blocks: list[Any] = []
    room = MAX_JSON_LD_CHARS
    for script in tree.css('script[type*="ld+json" i]')[:MAX_JSON_LD_BLOCKS]:
        source = script.text()
        if len(source) <= room and (value := _parse_json_ld(source)):
            room -= len(source)
            blocks += (item for item in _listed(value) if isinstance(item, dict))
    return tuple(blocks)


def entities(json_ld: Sequence[Any]) -> Iterator[dict[str, Any]]:
    """The JSON-LD entities, taken out of their graphs and wrappers."""
    pending = list(reversed(json_ld))
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += reversed(value)
        elif isinstance(value, dict):
            yield value
            pending += (value.get("blogPost"), value.get("mainEntity"), value.get("@graph"))


def longest_body(json_ld: tuple[Any, ...]) -> int:
    bodies = (entity.get("articleBody") for entity in entities(json_ld))
    return max((len(body) for body in bodies if isinstance(body, str)), default=0)


def _parse_json_ld(source: str) -> Any:
    """Tolerates what templates commonly get wrong: comment wrappers, raw line breaks and trailing commas."""
    start = min((at for bracket in "{[" if (at := source.replace("<![CDATA[", " " * 9).find(bracket)) >= 0), default=0)
    value = _json_value(source[start:]) or _json_value(_TRAILING_COMMA.sub(r"\1", source[start:]))
    if source.count("{") + source.count("[") > MAX_JSON_LD_DEPTH and _too_deep(value):
        return None
    if _SURROGATE.search(source):  # half of a pair cannot be encoded in a reply
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value


def _json_value(source: str) -> Any:
    try:
        return json.JSONDecoder(strict=False, parse_constant=str, parse_float=_finite).raw_decode(source)[0]
    except (ValueError, RecursionError):
        return None


def _finite(number: str) -> float | str:
    return float(number) if abs(float(number)) != float("inf") else number


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_JSON_LD_DEPTH):
        members = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        if not (level := [member for group in members for member in group]):
            return False
    return True


def guess_language(markdown: str) -> str | None:
    """For a page that declares none: by its script or its commonest words. None unless one language stands out."""
    sample = without_targets(markdown[:SAMPLE_CHARS]).lower()
    if not sample.isascii():
        for language, letters in _SCRIPTS.items():
            if len(re.findall(f"[{letters}]", sample)) > MIN_SCRIPT_SHARE * len(sample):
                return language
    words = Counter(sample.split())
    votes = Counter(
        {language: sum(words[word] for word in common.split()) for language, common in _COMMON_WORDS.items()}
    )
    (language, most), (_, second) = votes.most_common(2)
    return language if most >= max(MIN_WORDS, 1.3 * second) else None
