"""Spells out the English shorthand that would otherwise hide a negation, a name or a number."""

import re
from collections.abc import Callable

_AUXILIARIES = {"ca": "can", "wo": "will", "sha": "shall"}
_FRACTIONS = {"half": 50, "a third": 33, "one third": 33, "two thirds": 67, "a quarter": 25, "three quarters": 75}
_FRACTION = "|".join(fraction.replace(" ", "[ -]") for fraction in _FRACTIONS)

_REWRITES: list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    (re.compile(r"(?i)\b([a-z]{2,6})n't\b"), lambda short: f"{_AUXILIARIES.get(short[1].lower(), short[1])} not"),
    (re.compile(r"'(?:re|ve|ll|d|m)\b"), ""),
    (re.compile(r"(?i)\bno[ -]one\b"), "nobody"),
    (re.compile(r"\b(?:[A-Z]\.){1,5}[A-Z]\b"), lambda letters: letters[0].replace(".", "")),
    (re.compile(r"\bv(?=\d+\.\d)"), "version "),
    (re.compile(r"\b(?:did not|to) found\b"), r"\g<0>ed"),  # not the past of "find"
    (
        re.compile(r"\b(?:went|goes|gone|go|is|are|was|were) (?:(up)|down)\b(?! to\b)"),
        lambda way: "rose" if way[1] else "fell",
    ),
    (re.compile(r"(?<=\d) [-–] (?=\d)"), "-"),  # a range, which a spaced dash would cut in two
    (re.compile(r"\b(19|20)(\d\d)[-–/](1[3-9]|[2-9]\d)\b(?![-/])"), r"\1\2–\1\3"),  # 2018-19
    (
        re.compile(rf"(?ai)(?<!first )(?<!second )\b({_FRACTION})(?= of\b)"),
        lambda share: f"{_FRACTIONS[share[1].casefold().replace('-', ' ')]}%",
    ),
]
# Most sentences need none of them, and one search is far quicker than all.
_MAY_NEED_ONE = re.compile(r"'|[A-Z]\.[A-Z]|\d ?[-–/]|v\d|[ -](?:one|found|up|down)\b|(?:alf|irds?|rters?) of")


def spelled_out(sentence: str) -> str:
    sentence = sentence.replace("’", "'")
    if _MAY_NEED_ONE.search(sentence):
        for pattern, replacement in _REWRITES:
            sentence = pattern.sub(replacement, sentence)
    return sentence
