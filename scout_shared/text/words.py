"""Tokenises and stems text, the same way for search, highlights, corpora and claims."""

import re
import threading
import unicodedata
from functools import cache, lru_cache

import Stemmer

from scout_shared.threads import checkpoint

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
# Python's \w leaves out combining marks, which would cut Indic words at every vowel.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_SIGNS = r"(?:\+\+(?![^\W\d])|#(?!\w))"  # of C++, C++17 and C#, but not of page#top
_ASCII_WORD = re.compile(rf"[a-z0-9]+{_SIGNS}?")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")


def word_set(text: str) -> frozenset[str]:
    """A set written as words between spaces."""
    return frozenset(text.split())


STOP_WORDS = word_set(
    """a about after all also am an and any are as at be because been before being between both but by can could did
    do does doing during each for from had has have having he her here hers him his how i if in into is it its itself
    me my of on onto or our ours s she should so some such t than that the their theirs them then there these they this
    those through to too until upon very was we were what when where which while who whom whose why will with would you
    your yours"""
)

_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()  # a Stemmer keeps state between calls


@cache
def _any_word() -> re.Pattern[str]:
    """Compiled at first use: it takes 5 ms, and ASCII text never needs it."""
    return re.compile(rf"([{_UNSPACED}]+)|({_LETTER}+{_SIGNS}?)")


def fold(text: str) -> str:
    """Lower case, without accents or width variants."""
    checkpoint()
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).casefold()


def words(text: str) -> list[str]:
    """Folded words in order. `C++` and `C#` stay whole; scripts written without spaces give overlapping pairs."""
    folded = fold(text)
    if folded.isascii():
        return _ASCII_WORD.findall(folded)
    found: list[str] = []
    for unspaced, word in _any_word().findall(folded):
        if word:
            found.append(word)
        else:
            found += (unspaced[at : at + 2] for at in range(max(1, len(unspaced) - 1)))
    return found


def is_unspaced(word: str) -> bool:
    """Whether `word` is in a script written without spaces, and so is only a pair of its characters."""
    return not word.isascii() and bool((match := _any_word().match(word)) and match[1])


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


def stems(text: str) -> tuple[str, ...]:
    """The stem of every word, in order."""
    return tuple(map(stem, words(text)))


def terms(text: str) -> list[str]:
    """The stem of every word that is not a stop word, in order."""
    return [stem(word) for word in words(text) if word not in STOP_WORDS]


def key_words(query: str) -> dict[str, str]:
    """A query's words by their stems, without stop words. A query of only stop words, such as "the who", keeps them."""
    found = words(query)
    return {stem(word): word for word in [word for word in found if word not in STOP_WORDS] or found}
