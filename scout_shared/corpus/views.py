"""The wordings of a query that are searched: each with its typos mended, and again with its aliases."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from scout_shared.corpus.snapshot import Scorer, Snapshot
from scout_shared.models.corpus import Rules
from scout_shared.text.spelling import PROTECTED_TERMS, is_correctable, nearest_words, reach_of
from scout_shared.text.words import STOP_WORDS, fold, stem, terms, words

MAX_CORRECTED_WORDS = 12  # of one call, since each is compared with the whole vocabulary
MAX_ALIASES = 20  # added to one wording


@dataclass(frozen=True, slots=True)
class Views:
    wordings: list[str]
    corrections: dict[str, str]


class Lexicon:
    """What a corpus's rules and the operator say about words."""

    def __init__(self, rules: Rules, protected_terms: Iterable[str]) -> None:
        groups = [[term, *others] for term, others in rules.aliases.items()]
        names = [name for group in groups for name in group]
        self.protected = PROTECTED_TERMS.union(*map(words, [*protected_terms, *rules.protected_terms, *names]))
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


def query_views(snapshot: Snapshot, scorer: Scorer, lexicon: Lexicon, queries: Sequence[str]) -> Views:
    """A typo is replaced and not searched beside its correction, which would lose most of the gain."""
    corrections = _corrections(snapshot, scorer, lexicon, " ".join(queries))
    distinct: dict[frozenset[str], str] = {}
    for wording in _wordings(queries, corrections, lexicon):
        distinct.setdefault(frozenset(terms(wording)), wording)
    return Views(list(distinct.values()), corrections)


def _wordings(queries: Sequence[str], corrections: dict[str, str], lexicon: Lexicon) -> Iterator[str]:
    for query in queries:
        mended = " ".join(_mended(token, corrections) for token in query.split())
        yield mended
        yield " ".join([mended, *lexicon.aliases(mended)])


def _mended(token: str, corrections: dict[str, str]) -> str:
    for word in corrections.keys() & words(token):
        token = fold(token).replace(word, corrections[word])
    return token


def _corrections(snapshot: Snapshot, scorer: Scorer, lexicon: Lexicon, query: str) -> dict[str, str]:
    """Of several words, a typo means the one found beside the rest of the query, or else the commonest."""
    unknown = [
        word
        for word in dict.fromkeys(words(query))
        if is_correctable(word) and word not in lexicon.protected and not _is_known(snapshot, word)
    ]
    context = cache(lambda: scorer.scores(query))
    nearest = partial(nearest_words, vocabulary=snapshot.words_of_length, wanted=partial(_is_known, snapshot))

    def fit(word: str) -> tuple[float, float]:
        if word in STOP_WORDS:
            return math.inf, 0.0
        term = stem(word)
        return snapshot.best_with(term, context()), -snapshot.weights([term])[term]

    corrections = {}
    for word in unknown[:MAX_CORRECTED_WORDS]:
        # The corpus may have only another form of the word: "jacket" for "jakcets".
        root = stem(word)
        choices = nearest(word, reach_of(word)) or (nearest(root, 1) if root != word and is_correctable(root) else [])
        if choices:
            corrections[word] = max(choices, key=fit) if len(choices) > 1 else choices[0]
    return corrections


def _is_known(snapshot: Snapshot, word: str) -> bool:
    return word in STOP_WORDS or snapshot.holds(stem(word))


def _stems(text: str) -> tuple[str, ...]:
    return tuple(map(stem, words(text)))
