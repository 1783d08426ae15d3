"""Cuts a sentence into words and quantities, each with the key by which it is compared."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from scout_shared.text.figures.calendar import CALENDAR, dates
from scout_shared.text.figures.quantities import YEAR, Quantity, amounts
from scout_shared.text.forms import BASE_FORMS
from scout_shared.text.grammar import CLAUSE_OPENERS, FUNCTION_WORDS, UNSPACED_NEGATION
from scout_shared.text.words import fold, stem, words
from scout_shared.threads import checkpoint

_MARKS = ",;()—–|.!?，；、。"
_PIECE = re.compile(rf"\d++(?:\.\d++){{2,}}|[^\s{_MARKS}:：\-/\"“”\[\]{{}}_=]++|[{_MARKS}]")
_VERSION = re.compile(r"\d{1,3}\.[1-3]0?")  # only these are mistaken for each other; 4.50 is more likely 4.5
_UNSPACED_NEGATION = re.compile(f"({UNSPACED_NEGATION})")
_FRACTIONS = {"half": 50, "a third": 33, "one third": 33, "two thirds": 67, "a quarter": 25, "three quarters": 75}
# Shorthand that would hide a negation, a name or a number.
_SHORTHAND: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"(?:\bca|\bwo)?n't\b": " not",
    r"'(?:re|ve|ll|d|m|s)\b": "",
    r"\b(?:[A-Z]\.){1,5}[A-Z]\b": lambda letters: letters[0].replace(".", ""),
    r"(?<=\d)[\xa0\u2009](?=\d{3}\b)": "\u202f",
    r"\bv(?=\d+\.\d)": "version ",
    r"(?<=\d)( ?[KMG])b\b": r"\1bit",
    r"(?<=\d) ?mW\b": " milliwatts",
    r"\b(19|20)(\d\d)[-–/](1[3-9]|[2-9]\d)\b(?![-/])": r"\1\2–\1\3",  # 2018-19
    rf"(?<!first )(?<!second )\b(?ai:{'|'.join(_FRACTIONS).replace(' ', '[ -]')})(?= of\b)": lambda share: (
        f"{_FRACTIONS[share[0].lower().replace('-', ' ')]}%"
    ),
}
_MAY_HAVE_SHORTHAND = re.compile(r"'|[A-Z]\.[A-Z]|\d(?:[-–/\xa0\u2009]| ?[KMG]b| ?mW)|v\d|(?:alf|irds?|rters?) of")


class Token(NamedTuple):
    text: str  # as written
    word: str  # folded
    key: str  # a word's stem or a number's value; empty for a function word
    quantity: Quantity | None = None
    clause: int = 0


def keys_of(found: Iterable[Token]) -> frozenset[str]:
    return frozenset(token.key for token in found if token.key)


def tokens(sentence: str) -> list[Token]:
    checkpoint()
    found, clause = [], 0
    for token in _with_marks(sentence.replace("’", "'")):
        clause += not token.word or token.word in CLAUSE_OPENERS
        if token.word:
            found.append(Token(*token[:4], clause))
    return found


def _with_marks(sentence: str) -> Iterator[Token]:
    for pattern, spelled_out in _SHORTHAND.items() if _MAY_HAVE_SHORTHAND.search(sentence) else ():
        sentence = re.sub(pattern, spelled_out, sentence)
    # Folded a character at a time, so that offsets hold for both strings.
    lower = sentence.lower() if sentence.isascii() else "".join(map(_folded_character, sentence))
    found = list(dates(lower))
    for start, end, _ in found:
        lower = lower[:start] + "\0" * (end - start) + lower[end:]
    position = 0
    for start, end, quantity in sorted([*found, *amounts(lower)], key=lambda item: item[0]):
        yield from (token for piece in _PIECE.findall(sentence[position:start]) for token in _words(piece))
        position, text = end, sentence[start:end]
        part = quantity.measure if quantity.unit in CALENDAR and quantity.unit != YEAR else ""
        if _VERSION.fullmatch(text) and _labels_a_version(sentence[max(0, start - 30) : start]):
            yield Token(text, text, f"#{text}", replace(quantity, version=text))
        else:
            yield Token(text, fold(text), f"#{part}{quantity.value:.12g}", quantity)
    yield from (token for piece in _PIECE.findall(sentence[position:]) for token in _words(piece))


def _labels_a_version(before: str) -> bool:
    word = before.rstrip().rpartition(" ")[2]
    is_name = word.isalpha() and not word.islower() and word.lower() not in FUNCTION_WORDS
    return is_name or word in ("version", "release", "section", "chapter", "clause", "figure", "table")


@lru_cache(maxsize=10_000)
def _folded_character(character: str) -> str:
    folded = fold(character)
    return folded if len(folded) == 1 and character != "\u202f" else character  # that space groups digits


@lru_cache(maxsize=10_000)
def _words(piece: str) -> list[Token]:
    if piece in _MARKS:
        return [Token(piece, "", "")]
    if "." in piece:  # 3.11.2
        return [Token(piece, piece, piece)]
    found = []
    for number, part in enumerate(_UNSPACED_NEGATION.split(piece.strip("'‘*`«»„"))):
        parts = ["not"] if number % 2 else words(part)
        for word in parts:
            text = part if len(parts) == 1 else word
            is_content = word not in FUNCTION_WORDS or (text.isupper() and len(text) > 1)  # US, WHO
            found.append(Token(text, word, stem(BASE_FORMS.get(word, word)) if is_content else ""))
    return found
