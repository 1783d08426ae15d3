"""One key for every spelling of a page's address. It can join distinct pages, so it is never a cache key."""

import re
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit, urlunsplit

from scout_shared import urls

_TRACKERS = frozenset(
    """_ga _gl _hsenc _hsmi cmpid dclid fbclid gad_source gbraid gclid gclsrc guccounter igshid mc_cid mc_eid mkt_tok
    msclkid ocid ref_src ref_url smid srsltid twclid wbraid yclid""".split()  # noqa: SIM905
)
_EDITION = re.compile(
    r"^(?:www\d?|m|mobile|amp)\.(?=.+\.)|(?<=\.)m\.(?=wikipedia\.org$)|^(?:old|new|np)\.(?=reddit\.com$)"
)
_AMP_CACHE = re.compile(r"https?://(?:[\w-]+\.cdn\.ampproject\.org/[cv]|(?:www\.)?google\.com/amp)/(?:s/)?(.+)")
_AMP_PATH = re.compile(r"^/amp(?=/.)|(?<=.)/amp/?$|\.amp(?=(?:\.html?)?$)")
_INDEX_FILE = re.compile(r"/index\.(?:html?|php)$")
# Sites whose addresses end in a slug or a version that names no other page.
_IDENTITY = re.compile(
    r"(?:stackoverflow|superuser|serverfault|askubuntu|\w+\.stackexchange)\.com/questions/\d+(?=/|$)"
    r"|reddit\.com/r/\w+/comments/\w+(?=/[^/]*$|$)"
    r"|arxiv\.org/abs/\d+\.\d+"
)


def canonical(url: str) -> str:
    """Without scheme, www, tracking parameters, AMP marks, fragment or final slash."""
    if cached := _AMP_CACHE.fullmatch(url):
        url = f"https://{cached[1]}"
    try:
        parts = urlsplit(url)
        port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    except ValueError:
        return url
    path = unquote(parts.path)
    path = _INDEX_FILE.sub("", _AMP_PATH.sub("", path) if "amp" in path else path).rstrip("/")
    place = _EDITION.sub("", urls.host_of(url)) + port + path
    if identity := _IDENTITY.match(place):
        return identity[0]
    pairs = parse_qsl(parts.query, keep_blank_values=True)
    query = urlencode(sorted(pair for pair in pairs if not _is_tracker(pair[0]) and not _is_amp_switch(*pair)))
    route = f"#{parts.fragment}" if parts.fragment.startswith(("/", "!")) else ""  # a page of a single-page app
    return place + (f"?{query}" if query else "") + route


def without_trackers(url: str) -> str:
    """The same address, otherwise exactly as it was spelt."""
    parts = urlsplit(url)
    kept = "&".join(pair for pair in parts.query.split("&") if not _is_tracker(pair.partition("=")[0]))
    return url if kept == parts.query else urlunsplit(parts._replace(query=kept))


def is_amp(url: str) -> bool:
    parts = urlsplit(url)
    is_switched = any(_is_amp_switch(*pair) for pair in parse_qsl(parts.query, keep_blank_values=True))
    return bool(is_switched or parts.netloc.startswith("amp.") or _AMP_CACHE.match(url) or _AMP_PATH.search(parts.path))


def _is_tracker(name: str) -> bool:
    return name.lower() in _TRACKERS or name.lower().startswith(("utm_", "pk_", "mtm_"))


def _is_amp_switch(name: str, value: str) -> bool:
    return name.lower() == "amp" or (name.lower() in ("output", "outputtype") and value == "amp")
