"""The wordings of a query that are searched: each with its typos corrected, and again with its aliases added."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import fmean

from scout_shared.corpus.snapshot import Snapshot, WordingScorer
from scout_shared.schemas.corpus import Rules
from scout_shared.text.spelling import PROTECTED_TERMS, TWO_SLIPS_FROM, is_correctable, nearest_words
from scout_shared.text.words import STOP_WORDS, fold, stem, terms, words

MAX_ALIASES = 20  # added to one wording
MAX_CORRECTED_WORDS = 12  # of one call, since each is compared with the whole vocabulary
MIN_HALF_LETTERS = 3  # of two words that were run together


@dataclass(frozen=True, slots=True)
class Wordings:
    texts: list[str]
    corrections: dict[str, str]
    aliased: frozenset[str]  # stems that the corpus may lack, since it has another name for them

    def nearest(self, text: str) -> str:
        """The first of the wordings that has the largest share of its words in `text`."""
        if len(self.texts) == 1:
            return self.texts[0]
        held = set(terms(text))
        return max(self.texts, key=lambda wording: fmean([term in held for term in terms(wording)] or [0]))


class Lexicon:
    """A corpus's aliases, and the terms that its rules or the settings protect from spelling correction."""

    def __init__(self, rules: Rules, protected_terms: Iterable[str]) -> None:
        groups = [[term, *others] for term, others in rules.aliases.items()]
        names = [name for group in groups for name in group]
        protected = [*PROTECTED_TERMS, *protected_terms, *rules.protected_terms, *names]
        self.protected_stems = frozenset(_stems(" ".join(protected)))
        self.aliased_stems = frozenset(_stems(" ".join(names)))
        self._groups: dict[tuple[str, ...], list[list[str]]] = defaultdict(list)
        for group in groups:
            for name in group:
                self._groups[_stems(name)].append(group)
        self._lengths = sorted({len(phrase) for phrase in self._groups} - {0})

    def aliases(self, wording: str) -> list[str]:
        """The other names of each term or phrase in `wording`."""
        stems = _stems(wording)
        phrases = dict.fromkeys(stems[at : at + size] for size in self._lengths for at in range(len(stems) - size + 1))
        names = (name for phrase in phrases for group in self._groups.get(phrase, ()) for name in group)
        return [name for name in dict.fromkeys(names) if _stems(name) not in phrases][:MAX_ALIASES]


def query_wordings(snapshot: Snapshot, scorer: WordingScorer, lexicon: Lexicon, queries: Sequence[str]) -> Wordings:
    """A correction replaces its typo: searching for both loses most of the gain in recall."""
    corrections = SpellingCorrector(snapshot, scorer, lexicon.protected_stems, queries).corrections()
    distinct: dict[frozenset[str], str] = {}
    for query in queries:
        plain = _corrected(query, corrections)
        for wording in (plain, " ".join([plain, *lexicon.aliases(plain)])):
            distinct.setdefault(frozenset(terms(wording)), wording)
    return Wordings(list(distinct.values()), corrections, lexicon.aliased_stems)


class SpellingCorrector:
    """Corrects one call's queries against the corpus's own vocabulary. `protected` holds stems."""

    def __init__(self, snapshot: Snapshot, scorer: WordingScorer, protected: Set[str], queries: Sequence[str]) -> None:
        self._snapshot = snapshot
        self._scorer = scorer
        self._protected = protected
        self._pairs = [pair for query in queries for pair in pairwise(words(query))]
        self._words = list(dict.fromkeys(words(" ".join(queries))))
        self._doubtful = sorted(filter(self._is_doubtful, self._words), key=self._is_known)[:MAX_CORRECTED_WORDS]

    def corrections(self) -> dict[str, str]:
        """Maps each typo to its correction."""
        found = {f"{first} {second}": first + second for first, second in self._pairs if self._are_one(first, second)}
        joined = " ".join(found).split()
        for word in self._doubtful:
            if word not in joined and (choices := self._choices(word)):
                found[word] = max(choices, key=self._fit) if len(choices) > 1 else choices[0]
        return found

    def _choices(self, word: str) -> list[str]:
        """Tries one edit, one edit of the stem ("jacket" for "jakcets"), two edits, then a missing space."""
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
        """Ranks a candidate by the best chunk that it shares with the rest of the query, then by how common it is."""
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
        """True for "gall bladder" if the corpus has only "gallbladder"."""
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


def _corrected(query: str, corrections: Mapping[str, str]) -> str:
    for typed, meant in corrections.items():
        spelling = r"[\W_]+".join(typed.split())
        pattern = re.compile(rf"(?<![a-z0-9]){spelling}(?![a-z0-9])", re.IGNORECASE)
        if pattern.search(fold(query)):
            query = pattern.sub(meant, query if pattern.search(query) else fold(query))
    return query


def _stems(text: str) -> tuple[str, ...]:
    return tuple(map(stem, words(text)))
