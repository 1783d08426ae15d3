"""How well a title and snippet match a query's words, in any script."""

from collections import Counter
from collections.abc import Sequence

from scout_shared.search.provider import Result
from scout_shared.search.query import key_terms, subject_of
from scout_shared.text.words import STOP_WORDS, fold, is_unspaced, stem, words

RELATED_FORM = 0.5
MIN_ON_TOPIC_SHARE = 0.3
MAX_TOPIC_WORDS = 32


class TermCounts:
    """The words of a text, ready to be counted."""

    def __init__(self, text: str) -> None:
        self.stems = [stem(word) for word in words(text)]
        self._counts = Counter(self.stems)
        self._folded = fold(text)

    def count(self, term: str) -> float:
        """Inflections and compounds count in part, which stands in for a stemmer outside English."""
        if exact := self._counts.get(term):
            return exact
        if term.isascii():
            return RELATED_FORM * (len(term) >= 5 and term.isalpha() and term[: max(5, len(term) - 2)] in self._folded)
        if is_unspaced(term):
            return float(term in self._folded)
        return RELATED_FORM * (len(term) >= 4 and term[: max(4, len(term) - 2)] in self._folded)


def query_terms(query: str) -> list[str]:
    """Each stem once. A query of nothing but stop words, such as "the who", keeps them."""
    every = words(subject_of(query))
    return list(dict.fromkeys(map(stem, [word for word in every if word not in STOP_WORDS] or every)))


def on_topic(query: str, results: Sequence[Result]) -> list[Result]:
    """Those that match more than the query's first word, which is sometimes all that Bing searches for."""
    topic = key_terms(query, MAX_TOPIC_WORDS)  # a page on "bitcoin today" need not say "today"
    terms = query_terms(" ".join(topic))
    others = set(terms).difference(query_terms("".join(topic[:1]))) or set(terms)
    # Most pairs of characters in an unspaced script straddle two words, and no page need repeat those.
    length = sum(1 / 3 if is_unspaced(term) else 1 for term in terms)
    needed = min(len(terms), 1 + (length > 2) + (length > 7))

    def matches(result: Result) -> bool:
        counts = TermCounts(f"{result.title} {result.snippet} {'' if result.opaque else result.url}")
        found = {term for term in terms if counts.count(term)}
        return len(found) >= needed and (not terms or bool(found & others))

    return list(filter(matches, results))


def is_off_topic(query: str, results: Sequence[Result]) -> bool:
    return len(on_topic(query, results)) < MIN_ON_TOPIC_SHARE * len(results)
