"""URLs and host names: as people type them, and as they compare."""

import re
from functools import cache, lru_cache
from pathlib import Path
from urllib.parse import urlsplit

MAX_URL_CHARS = 8192

_DEFAULT_PORTS = {"http": 80, "https": 443}
# In "example.org:8080" the part before the colon is a host and no scheme.
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_DOMAIN = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*")


def normalise(text: str) -> str:
    """The URL that a person means by `text`, or ValueError. Whether it may be fetched is for the guard to say."""
    url = text.strip()
    if url[:1] + url[-1:] in ("<>", '""', "''"):
        url = url[1:-1]
    if not url.isprintable():
        raise ValueError("it holds a control character")
    if not _SCHEME.match(url):
        url = "https://" + url.removeprefix("//")
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise ValueError("its host or port is malformed") from None
    if parts.scheme in _DEFAULT_PORTS and (not parts.hostname or " " in parts.hostname):
        raise ValueError("it names no host")
    return parts.scheme + url[len(parts.scheme) :]


def host_of(url: str) -> str:
    """In lower-case ASCII, without a final dot; empty if there is none."""
    try:
        host = (urlsplit(url).hostname or "").rstrip(".")
        if host.isascii():
            return host
        import idna

        return idna.encode(host, uts46=True).decode().rstrip(".")
    except ValueError:
        return ""


def origin_of(url: str) -> str:
    """Scheme, host and port, spelt one way. Raises ValueError for a malformed port."""
    parts, host = urlsplit(url), host_of(url)
    port = "" if parts.port in (None, _DEFAULT_PORTS.get(parts.scheme)) else f":{parts.port}"
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{port}"


def parse_domain(text: str) -> str:
    """The domain meant by `nhs.uk`, `*.nhs.uk` or `https://www.nhs.uk/`, or ValueError."""
    bare = text.strip().removeprefix("site:").removeprefix("*").removeprefix(".")
    domain = host_of(bare if "://" in bare else f"//{bare}").removeprefix("www.")
    if not _DOMAIN.fullmatch(domain):
        raise ValueError(f"{text[:80]!r} is not a domain")
    return domain


def is_within(host: str, *domains: str) -> bool:
    """Whether `host` is one of `domains` or a subdomain of one. Whole labels count: notnhs.uk is not within nhs.uk."""
    return any(host == domain or host.endswith(f".{domain}") for domain in domains)


@lru_cache(maxsize=4096)
def site_of(host: str) -> str:
    """The part of a host name that somebody registered: bbc.co.uk for news.bbc.co.uk."""
    labels = host.split(".")
    if len(labels) <= 2 or labels[-1].isdigit():
        return host
    from publicsuffixlist import PublicSuffixList

    # Parsing the whole list takes 70 ms of a cold start, so the library gets only the rules that can match.
    suffixes = (".".join(labels[start:]) for start in range(len(labels)))
    rules = {mark + suffix for suffix in suffixes for mark in ("", "*.", "!")} & _suffix_rules()
    return PublicSuffixList(rules).privatesuffix(host) or host


@cache
def _suffix_rules() -> frozenset[str]:
    from publicsuffixlist import PSLFILE

    return frozenset(Path(PSLFILE).read_text("utf-8").splitlines())
