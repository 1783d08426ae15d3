"""Identifiers and quoted phrases, which must match exactly. An encoder takes 25P01 for 25P02."""

import re
from functools import lru_cache

MAX_EXACT_TERMS = 8

_QUOTED = re.compile(r'["“`]([^"“”`]{2,}+)["”`]')
_TOKEN = re.compile(r"(?<![\w-])-{0,2}\w++(?:[.-]\w++)*+")
_IDENTIFIER = re.compile(r"\A--?[^\W\d]|_|[a-z][A-Z]|[^\W\d]\d|\d[A-Z]|[^\W\d]{2}\.[^\W\d]{2}")
_ROW_NUMBER = re.compile(r"^\| *+(?:[^\W\d]++\.? )?(\d[\d.]*+) *+\|", re.MULTILINE)


def exact_share(question: str, text: str) -> float:
    """The share of the question's identifiers and quoted phrases that `text` holds, or 0 if it has none."""
    patterns = _patterns(question)
    return sum(bool(pattern.search(text)) for pattern in patterns) / max(1, len(patterns))


def names_row(question: str, markdown: str) -> bool:
    """Whether a number in the question is the first cell of a table's row, as in "| 12 |" or "| Bell 12 |"."""
    return not set(_ROW_NUMBER.findall(markdown)).isdisjoint(_TOKEN.findall(question))


def exact_terms(question: str) -> list[str]:
    exact = [*_QUOTED.findall(question), *filter(_IDENTIFIER.search, _TOKEN.findall(question))]
    return [each for each in list(dict.fromkeys(exact))[:MAX_EXACT_TERMS] if each.strip()]


@lru_cache(maxsize=64)
def _patterns(question: str) -> list[re.Pattern[str]]:
    return list(map(_whole, exact_terms(question)))


def _whole(term: str) -> re.Pattern[str]:
    """Case matters only in a command's option, where -t is not -T."""
    pattern = r"\s+".join(map(re.escape, term.split()))
    if term.startswith("-"):
        return re.compile(rf"(?<![\w-]){pattern}(?![\w-])")
    return re.compile(rf"(?<!\w){pattern}(?!\w)", re.IGNORECASE)
