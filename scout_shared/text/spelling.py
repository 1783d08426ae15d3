"""Finds the known words that a mistyped one could be, by optimal string alignment distance."""

from collections import Counter
from collections.abc import Callable
from itertools import groupby, pairwise

from scout_shared.text.words import is_unspaced, word_set

# Gives the words of one length, with a space before, between and after them. Text is scanned far faster than a list.
Vocabulary = Callable[[int], str]

MIN_LETTERS = 4  # a shorter word is one edit away from too many others
MAX_LETTERS = 30
TWO_SLIPS_FROM = 8

# Names that lie close to everyday words: Rust is not a typo for "trust", nor COBOL for "cobalt".
PROTECTED_TERMS = word_set(
    """angular ansible azure bash clojure cobol dart deno django docker elixir erlang flask flutter fortran golang
    haskell helm java julia kafka kotlin kubernetes linux lisp node pascal perl python rails react redis ruby rust
    scala spark svelte swift terraform unix"""
)


def is_correctable(word: str) -> bool:
    """Numbers, codes such as `ec2` and names such as `c++` are never corrected."""
    return MIN_LETTERS <= len(word) <= MAX_LETTERS and word.isalpha() and not is_unspaced(word)


def nearest_words(word: str, reach: int, vocabulary: Vocabulary, wanted: Callable[[str], bool]) -> list[str]:
    """The wanted words that are the fewest edits away, and at most `reach`, in alphabetical order.

    An edit drops, adds or changes a letter, or swaps two neighbours. Ties go to the word that needs fewer wrong keys
    to explain the typo, then to the one with the same first letter.
    """
    from rapidfuzz.distance import OSA

    for edits in range(1, reach + 1):
        costs = {
            near: (_stray_keys(word, near), near[0] != word[0])
            for near in _shortlist(word, edits, vocabulary)
            if OSA.distance(word, near) == edits and wanted(near)
        }
        if costs:
            least = min(costs.values())
            return sorted(near for near, cost in costs.items() if cost == least)
    return []


def _shortlist(word: str, edits: int, vocabulary: Vocabulary) -> set[str]:
    """A quick filter: split `word` into `edits + 1` pieces, a letter apart. A near word contains one of them intact."""
    cuts = [(len(word) + 1) * number // (edits + 1) for number in range(edits + 2)]
    pieces = [word[start : end - 1] for start, end in pairwise(cuts)]
    pieces[0], pieces[-1] = f" {pieces[0]}", f"{pieces[-1]} "
    found = set()
    for length in range(max(1, len(word) - edits), len(word) + edits + 1):
        spelt, stride = vocabulary(length), length + 1
        for piece in pieces:
            at = spelt.find(piece)
            while at >= 0:
                start = at - at % stride
                found.add(spelt[start + 1 : start + stride])
                at = spelt.find(piece, start + stride)
    return found


def _stray_keys(typed: str, meant: str) -> int:
    """The letters of `typed` that `meant` lacks. A doubled letter does not count."""
    return (Counter(letter for letter, _ in groupby(typed)) - Counter(meant)).total()
