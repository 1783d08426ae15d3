"""Mends a query's typos against a corpus's own vocabulary."""

import math
import re
from collections.abc import Mapping, Sequence, Set
from functools import cached_property
from itertools import pairwise

from scout_shared.corpus.snapshot import Scorer, Snapshot
from scout_shared.text.spelling import TWO_SLIPS_FROM, is_correctable, nearest_words
from scout_shared.text.words import STOP_WORDS, fold, stem, words

MAX_CORRECTED_WORDS = 12  # of one call, since each is compared with the whole vocabulary
MIN_HALF_LETTERS = 3  # of two words that were run together


def mended(query: str, corrections: Mapping[str, str]) -> str:
    for typed, meant in corrections.items():
        spelling = r"[\W_]+".join(typed.split())
        pattern = re.compile(rf"(?<![a-z0-9]){spelling}(?![a-z0-9])", re.IGNORECASE)
        if pattern.search(fold(query)):
            query = pattern.sub(meant, query if pattern.search(query) else fold(query))
    return query


class Proofreader:
    """For the wordings of one call. `protected` holds stems."""

    def __init__(self, snapshot: Snapshot, scorer: Scorer, protected: Set[str], queries: Sequence[str]) -> None:
        self._snapshot = snapshot
        self._scorer = scorer
        self._protected = protected
        self._pairs = [pair for query in queries for pair in pairwise(words(query))]
        self._words = list(dict.fromkeys(words(" ".join(queries))))
        self._doubtful = sorted(filter(self._is_doubtful, self._words), key=self._is_known)[:MAX_CORRECTED_WORDS]

    def corrections(self) -> dict[str, str]:
        """What was typed, and what it is taken to mean."""
        found = {f"{first} {second}": first + second for first, second in self._pairs if self._are_one(first, second)}
        joined = " ".join(found).split()
        for word in self._doubtful:
            if word not in joined and (choices := self._choices(word)):
                found[word] = max(choices, key=self._fit) if len(choices) > 1 else choices[0]
        return found

    def _choices(self, word: str) -> list[str]:
        """In order of doubt: one slip, one slip in another form ("jacket" for "jakcets"), two, a missing space."""
        near, root = self._nearest(word, 1), stem(word)
        if self._is_known(word):
            # Only its stem is known: it is another form of a word, or a typo that looks like one ("numer").
            rivals = [each for each in near if each[0] == word[0] and each not in STOP_WORDS]
            if not rivals or root in map(stem, near):
                return []
            return [each for each in rivals if self._fit(each)[0] > self._fit(word)[0]]
        return (
            near
            or (self._nearest(root, 1) if root != word and is_correctable(root) else [])
            or (self._nearest(word, 2) if len(word) >= TWO_SLIPS_FROM else [])
            or self._halves(word)[:1]
        )

    def _fit(self, choice: str) -> tuple[float, float]:
        """The best choice is found beside the rest of the query, or else is the commonest."""
        if choice in STOP_WORDS:
            return math.inf, 0.0
        term = stem(choice)
        return self._snapshot.best_with(term, self._context), -self._snapshot.weights([term])[term]

    @cached_property
    def _context(self) -> list[float]:
        return self._scorer.scores(" ".join(word for word in self._words if word not in self._doubtful))

    def _nearest(self, word: str, reach: int) -> list[str]:
        return nearest_words(word, reach, self._snapshot.words_of_length, self._is_known)

    def _halves(self, word: str) -> list[str]:
        """Such as "super bowl" for "superbowl", if some chunk holds both."""
        cuts = [(word[:at], word[at:]) for at in range(MIN_HALF_LETTERS, len(word) - MIN_HALF_LETTERS + 1)]
        return [
            f"{first} {second}"
            for first, second in cuts
            if STOP_WORDS.isdisjoint((first, second)) and self._snapshot.holds(stem(first), stem(second))
        ]

    def _are_one(self, first: str, second: str) -> bool:
        """As "gall bladder" is, where only "gallbladder" is known."""
        return (
            is_correctable(first + second)
            and not (self._is_known(first) and self._is_known(second))
            and self._protected.isdisjoint((stem(first), stem(second)))
            and self._snapshot.holds(stem(first + second))
        )

    def _is_doubtful(self, word: str) -> bool:
        if not is_correctable(word) or word in STOP_WORDS or stem(word) in self._protected:
            return False
        return not (self._is_known(word) and self._snapshot.spells(word))

    def _is_known(self, word: str) -> bool:
        return word in STOP_WORDS or self._snapshot.holds(stem(word))
