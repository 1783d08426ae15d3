"""Cuts a sentence into words, quantities and clause marks."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from scout_shared.evidence.claims.dates import CALENDAR, dates
from scout_shared.evidence.claims.quantities import YEAR, Quantity, amounts
from scout_shared.evidence.claims.rewrites import spelled_out
from scout_shared.evidence.claims.thesaurus import sense
from scout_shared.text.grammar import FUNCTION_WORDS, UNSPACED_NEGATION
from scout_shared.text.words import fold, words
from scout_shared.threads import checkpoint

_MARKS = ",;:()—–|.!?，；：、。"
_PIECE = re.compile(rf"\d++(?:\.\d++){{2,}}|[^\s{_MARKS}\-/\"“”\[\]{{}}_=]++|[{_MARKS}]| - ")
_VERSION = re.compile(r"\d{1,3}\.[1-3]0?")  # only these are mistaken for each other; 4.50 is more likely 4.5
_VERSION_LABELS = ("version", "release", "section", "chapter", "clause", "figure", "table")
_UNSPACED_NEGATION = re.compile(f"({UNSPACED_NEGATION})")


class Token(NamedTuple):
    text: str  # as written
    word: str  # folded; empty for a clause mark
    key: str  # what is compared; empty for a word that carries no content
    quantity: Quantity | None = None


def tokens(sentence: str) -> list[Token]:
    checkpoint()
    sentence = spelled_out(sentence)
    # Folded a character at a time, so that offsets hold for both strings.
    lower = sentence.lower() if sentence.isascii() else "".join(map(_folded_character, sentence))
    found = list(dates(lower))
    for start, end, _ in found:
        lower = lower[:start] + "\0" * (end - start) + lower[end:]
    result: list[Token] = []
    position = 0
    for start, end, quantity in sorted([*found, *amounts(lower)], key=lambda item: item[0]):
        result += _words(sentence[position:start])
        result.append(_figure(sentence[start:end], quantity, result[-1] if result else None))
        position = end
    return result + _words(sentence[position:])


def _figure(text: str, quantity: Quantity, previous: Token | None) -> Token:
    is_labelled = previous and previous.key and (previous.word in _VERSION_LABELS or previous.text.istitle())
    if is_labelled and _VERSION.fullmatch(text):
        return Token(text, text, f"#{text}", replace(quantity, version=text))
    part = quantity.measure if quantity.unit in CALENDAR and quantity.unit != YEAR else ""
    return Token(text, fold(text), f"#{part}{quantity.value:.12g}", quantity)


@lru_cache(maxsize=10_000)
def _folded_character(character: str) -> str:
    folded = fold(character)
    return folded if len(folded) == 1 else character


def _words(text: str) -> list[Token]:
    if text == " ":
        return []
    found = [token for piece in _PIECE.findall(text) for token in _piece(piece)]
    if " A" in text:  # in "vitamin A" it is a name, not an article
        return [t._replace(key="a") if t.text == "A" and at and found[at - 1].key else t for at, t in enumerate(found)]
    return found


@lru_cache(maxsize=10_000)
def _piece(piece: str) -> tuple[Token, ...]:
    if piece in _MARKS or piece == " - ":
        return (Token(piece, "", ""),)
    if "." in piece:  # 3.11.2
        return (Token(piece, piece, piece),)
    return tuple(_split(piece.strip("'‘*`«»„")))


def _split(piece: str) -> Iterator[Token]:
    for number, part in enumerate(_UNSPACED_NEGATION.split(piece)):
        if number % 2:
            yield Token(part, "not", "")
            continue
        found = words(part)
        for word in found:
            text = part.removesuffix("'s") if word == found[0] and (len(found) == 1 or found[1] == "s") else word
            acronym = text.isupper() and word in ("us", "it", "who", "un")
            yield Token(text, word, word if acronym else "" if word in FUNCTION_WORDS else sense(word))
