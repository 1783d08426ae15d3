"""Parses a query: its site: operators, its subreddit and its keywords."""

import re
from collections.abc import Sequence
from itertools import product, starmap
from typing import NamedTuple

from scout_shared import urls
from scout_shared.errors import ScoutError
from scout_shared.schemas.search import SearchFilters
from scout_shared.text.words import STOP_WORDS, word_set

_SITE = re.compile(r"""(?<![^\s(])(-?)site:["']?([^\s()"']+)["']?(?:\s+(?:OR|\|)(?=\s+site:))?""", re.IGNORECASE)
_EMPTY_GROUP = re.compile(r"(?<!\S)\(\s*\)")
_SUBREDDIT = re.compile(r"(?:(?<![\w/])/?|(?<=reddit\.com/))r/([A-Za-z0-9_]{2,21})(?!\w)")
_OPERATOR = re.compile(r"(?<!\S)(?:-[^\W\d]\S*|(?:filetype|ext|before|after|when):\S+|in(?:title|url|body|text):)")
_TOKEN = re.compile(r"""[^\s,;:!?¿¡"“”„«»()\[\]{}<>|*~^=\\/`，。、！？：；]+""")
_CONTRACTION = re.compile(r"['’](?:s|re|ve|ll|d|m)$")
_FILLER = word_set(
    """anyone best can't current currently doesn't don't explain find fix get good help isn't know latest like make many
    much need newest news not now opinion opinions paper papers please really recent recently recommend reddit tell
    think thoughts today use using versus vs want way ways won't worth
    como cual cuál cómo das de del der des die du ein eine el es est ist la las le les los qu'est-ce que quel quelle qui
    quién qué sind und une wann warum wer wie где как когда кто почему такое что это"""
)
# In these, a word that is usually filler or a cue belongs to the subject.
SET_PHRASES = re.compile(
    r"\b(?:current (?:account|asset|liabilit|ratio|density|directory|working dir|transformer)\w*"
    r"|(?:electric|electrical|alternating|direct|ocean|rip) currents?|best buy|hacker news|fake news|usa today"
    r"|today i learned|(?:today|tonight) show|today in history|at the latest|least recently|most recent common)\b",
    re.IGNORECASE,
)


class SiteFilters(NamedTuple):
    text: str  # without site operators
    include: tuple[str, ...]
    exclude: tuple[str, ...]

    def narrow(self, allowed: Sequence[str]) -> tuple[str, ...]:
        """What both the site: operators and `allowed` include. Raises `invalid_request` if that is nothing."""
        if not (allowed and self.include):
            return tuple(dict.fromkeys(allowed or self.include))
        if both := tuple(dict.fromkeys(filter(None, starmap(urls.overlap, product(self.include, allowed))))):
            return both
        message = f"site:{self.include[0]} lies outside the domains to include ({', '.join(allowed[:5])})."
        raise ScoutError("invalid_request", f"{message} Drop one or the other.")


def split_sites(query: str) -> SiteFilters:
    """Takes `site:` and `-site:` out of a query. One that names no domain stays as words."""
    sites: dict[str, list[str]] = {"": [], "-": []}

    def take(operator: re.Match[str]) -> str:
        try:
            sites[operator[1]].append(urls.parse_prefix(operator[2].rstrip(",;")))
        except ValueError:
            return operator[0]
        return ""

    rest, taken = _SITE.subn(take, query)
    text = " ".join((_EMPTY_GROUP.sub("", rest) if taken else rest).split())
    return SiteFilters(text or " ".join(sites[""]) or query, tuple(sites[""]), tuple(sites["-"]))


def sites_as_fields(query: str, filters: SearchFilters) -> dict[str, object]:
    """A request's fields with the query's site operators moved into its filters, for a search of a corpus."""
    sites = split_sites(query)
    return {
        "query": sites.text,
        "include_domains": list(sites.narrow(filters.include_domains)),
        "exclude_domains": [*filters.exclude_domains, *sites.exclude],
    }


def subreddit_of(query: str) -> str | None:
    return named[1] if (named := _SUBREDDIT.search(query)) else None


def subject_of(query: str) -> str:
    """The words that a matching page would hold: no operators, excluded words or subreddit."""
    return _OPERATOR.sub(" ", _SUBREDDIT.sub(" ", query)).strip()


def api_keywords(query: str, most: int) -> list[str]:
    """Up to `most` of the most specific words, for a keyword API: unstemmed, in order, and free of query syntax."""
    tokens = (_CONTRACTION.sub("", token.rstrip(".")).strip("'‘’-") for token in _TOKEN.findall(subject_of(query)))
    unique = {token.lower().replace("’", "'"): token for token in tokens if any(map(str.isalnum, token))}
    meaningful = {word: token for word, token in unique.items() if word not in STOP_WORDS}
    named = [word.lower() for word in query.split()[1:] if word.istitle() and not query.istitle()]
    filler = _FILLER.difference(named, *map(str.split, SET_PHRASES.findall(query.lower())))
    content = [token for word, token in meaningful.items() if word not in filler]
    candidates = content or [*(meaningful or unique)]
    chosen = sorted(candidates, key=_specificity, reverse=True)[:most]
    return [token for token in candidates if token in chosen]


def _specificity(token: str) -> tuple[bool, int]:
    """Names and identifiers first, then long words."""
    return not (token.isalpha() and token.islower()), len(token)
