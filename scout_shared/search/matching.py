"""How well a title and snippet match a query's words, in any script."""

from collections import Counter
from collections.abc import Sequence

from scout_shared.search.provider import Result
from scout_shared.search.query import api_keywords, subject_of
from scout_shared.text.words import fold, is_unspaced, key_words, stems

RELATED_FORM = 0.5
MIN_ON_TOPIC_SHARE = 0.3
MAX_TOPIC_WORDS = 32


class TermCounts:
    """How often each stem occurs in a text."""

    def __init__(self, text: str) -> None:
        self.stems = stems(text)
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
    """The stems that a matching page should contain."""
    return list(key_words(subject_of(query)))


def on_topic(query: str, results: Sequence[Result]) -> list[Result]:
    """The results that match more than the query's first word, which is sometimes all that Bing searches for."""
    topic = api_keywords(query, MAX_TOPIC_WORDS)  # a page on "bitcoin today" need not say "today"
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
