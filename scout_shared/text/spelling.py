"""Finds the known words that a mistyped one could be, by optimal string alignment distance."""

from collections.abc import Callable, Sequence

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


def near_words(word: str, words_of_length: Callable[[int], Sequence[str]]) -> dict[str, int]:
    """Each word within reach, with its distance. A slip drops, adds or changes a letter, or swaps two neighbours."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    reach = 2 if len(word) >= TWO_SLIPS_FROM else 1
    return {
        near: int(distance)
        for length in range(len(word) - reach, len(word) + reach + 1)
        for near, distance, _ in process.extract(
            word, words_of_length(length), scorer=OSA.distance, score_cutoff=reach, limit=None
        )
    }
