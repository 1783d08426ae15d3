"""Which links belong to a crawl, and the one spelling under which each page is known."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Self
from urllib.parse import quote, unquote, urljoin, urlsplit

from scout_shared import urls
from scout_shared.extraction.formats.registry import IMAGE, format_by_suffix
from scout_shared.schemas.corpus import MAX_ID_CHARS
from scout_shared.schemas.map import PathFilters
from scout_shared.text.words import word_set

MAX_SEGMENT_REPEATS = 3  # more come from a relative link that adds its folder at each step

_NOT_PAGES = word_set(
    """7z apk avi avif bmp bz2 css deb dmg eot exe flac gif gz ico iso jar jpeg jpg m4a mkv mov mp3 mp4 msi ogg otf png
    rar rpm svg tar tgz tif tiff ttf wasm wav webm webp whl woff woff2 xz zip zst"""
)
_SESSION = re.compile(r"(?:(?:j|php|asp)?sess(?:ion)?_?id\w*|cfid|cftoken)=|(?:sid|sess|session)=[\w-]{16}", re.I)
_SESSION_IN_PATH = re.compile(r";jsessionid=[^/;]*", re.I)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_FILE_NAME = re.compile(r".\.[a-z][a-z0-9]{1,4}$", re.I)


@lru_cache(maxsize=2048)  # a site's menu repeats on each of its pages
def page_url(url: str) -> str | None:
    """`url` without what does not choose the page, or None if it is no web address.

    Case, a final slash and `index.html` are kept, since they can tell pages apart. Such copies are found by their text.
    """
    try:
        parts, origin = urlsplit(url), urls.origin_of(url)
        if parts.scheme not in ("http", "https") or not urls.host_of(url):
            return None
        path = _escaped(_SESSION_IN_PATH.sub("", parts.path)) or "/"
        path = urlsplit(urljoin("http://host", f"/.{path}")).path if "/." in path else path
        pairs = [pair for pair in _escaped(parts.query).split("&") if pair and not _SESSION.match(pair)]
    except ValueError:
        return None
    query = "&".join(sorted((pair for pair in pairs if not urls.is_tracker(_name(pair))), key=_name))
    route = f"#{parts.fragment}" if parts.fragment.startswith(("/", "!")) else ""
    return origin + path + (f"?{query}" if query else "") + route


def _name(pair: str) -> str:
    return pair.partition("=")[0]


def _escaped(text: str) -> str:
    """RFC 3986's normal form of percent-encoding."""

    def normal(escape: re.Match[str]) -> str:
        character = chr(int(escape[0][1:], 16))
        return character if character in _UNRESERVED else escape[0].upper()

    return _ESCAPE.sub(normal, quote(text, safe="%/?:@!$&'()*+,;=[]"))


@dataclass(frozen=True, slots=True)
class Scope:
    """A site's pages under one folder. With and without `www.`, and over http and https, it is one site."""

    origin: str
    folder: str = "/"
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    @classmethod
    def around(cls, start: str, final: str, links: Sequence[str], filters: PathFilters) -> Self:
        """For a `start` URL that led to `final` and has `links`.

        `/docs` is a folder, unless its page has links and none leads below it. Then it is a page of the folder `/`.
        """
        origin, typed, path = urls.origin_of(final), _path(start), _path(final)
        inside, as_folder = typed.removesuffix("/") + "/", path.removesuffix("/") + "/"
        if path.startswith(inside):
            folder = inside
        elif not _FILE_NAME.search(path) and (not links or any(map(cls(origin, as_folder).is_below, links))):
            folder = as_folder
        else:
            folder = path[: path.rindex("/") + 1]
        return cls(origin, folder, tuple(filters.include_paths), tuple(filters.exclude_paths))

    def on_site(self, link: str) -> str | None:
        """The page's spelling on this scope's origin, or None if it is on another site."""
        if (url := page_url(link)) is None:
            return None
        _, _, authority, rest = url.split("/", 3)
        is_same = authority.removeprefix("www.") == self.origin.partition("//")[2].removeprefix("www.")
        return f"{self.origin}/{rest}" if is_same else None

    def is_below(self, link: str) -> bool:
        url = self.on_site(link)
        return url is not None and _path(url).startswith(self.folder) and _path(url) != self.folder

    def admit(self, link: str) -> str | None:
        """The page's spelling, or None if it is out of bounds."""
        if (url := self.on_site(link)) is None or len(url) > MAX_ID_CHARS:
            return None
        path = url[len(self.origin) :].partition("?")[0].partition("#")[0]
        is_inside = f"{path}/".startswith(self.folder) and _may_be_page(path)
        return url if is_inside and self.passes_filters(url) else None

    def passes_filters(self, url: str) -> bool:
        return not _matches(url, self.exclude) and (not self.include or _matches(url, self.include))


def _path(url: str) -> str:
    return urlsplit(page_url(url) or "").path or "/"


def _may_be_page(path: str) -> bool:
    _, dot, suffix = path.rpartition(".")
    if dot and suffix.lower() in _NOT_PAGES and format_by_suffix(path) in (None, IMAGE):
        return False
    segments = path.split("/")
    is_short = len(segments) <= MAX_SEGMENT_REPEATS + 1
    return is_short or max(Counter(segments[1:]).values()) <= MAX_SEGMENT_REPEATS


def _matches(url: str, globs: tuple[str, ...]) -> bool:
    """`/docs`, `/docs/` and `/docs/*` each match that folder and all that is in it."""
    if not globs:
        return False
    parts = urlsplit(url)
    path = unquote(parts.path)
    forms = (path, f"{path}/", f"{path}?{unquote(parts.query)}") if parts.query else (path, f"{path}/")
    patterns = (each for glob in globs for each in (glob, glob if glob == "/" else f"{glob.rstrip('/')}/*"))
    return any(fnmatchcase(form, pattern) for pattern in patterns for form in forms)
