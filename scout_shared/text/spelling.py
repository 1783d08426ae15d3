"""Finds the known words that a mistyped one could be, by optimal string alignment distance."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby

from scout_shared.text.words import is_unspaced

MIN_LETTERS = 4  # a shorter word is one slip away from too many others
MAX_LETTERS = 30
TWO_SLIPS_FROM = 8

# Names that lie close to everyday words: Rust is not a slip for "trust", nor COBOL for "cobalt".
PROTECTED_TERMS = frozenset(
    """angular ansible azure bash clojure cobol dart deno django docker elixir erlang flask flutter fortran golang
    haskell helm java julia kafka kotlin kubernetes linux lisp node pascal perl python rails react redis ruby rust
    scala spark svelte swift terraform unix""".split()  # noqa: SIM905
)


def is_correctable(word: str) -> bool:
    """Numbers, codes such as `ec2` and names such as `c++` mean exactly what they say."""
    return MIN_LETTERS <= len(word) <= MAX_LETTERS and word.isalpha() and not is_unspaced(word)


def reach_of(word: str) -> int:
    return 2 if len(word) >= TWO_SLIPS_FROM else 1


def nearest_words(
    word: str, reach: int, words_of_length: Callable[[int], Sequence[str]], wanted: Callable[[str], bool]
) -> list[str]:
    """The wanted words that are the fewest slips away, and no more than `reach`, in order of the alphabet.

    A slip drops, adds or changes a letter, or swaps two neighbours. Between words as near, the one wins that needs
    fewer stray keys to explain it, since each could have been any of 26; then the one that keeps the first letter.
    """
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    costs = {
        near: (distance, _stray_keys(word, near), near[0] != word[0])
        for length in range(len(word) - reach, len(word) + reach + 1)
        for near, distance, _ in process.extract(
            word, words_of_length(length), scorer=OSA.distance, score_cutoff=reach, limit=None
        )
        if wanted(near)
    }
    least = min(costs.values(), default=None)
    return sorted(near for near, cost in costs.items() if cost == least)


def _stray_keys(typed: str, meant: str) -> int:
    """The letters of `typed` that `meant` lacks. A key that was struck twice is none."""
    return (Counter(letter for letter, _ in groupby(typed)) - Counter(meant)).total()
