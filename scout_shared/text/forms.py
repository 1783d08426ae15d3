"""Which other words may stand for a term, where the English stemmer cannot tell."""

from collections.abc import Collection
from functools import cache

from scout_shared.text.words import is_unspaced, stem

LONGEST_ENDING = 3

_IRREGULAR = """
    1 one first 1st, 2 two second 2nd, 3 three third 3rd, 4 four fourth 4th, 5 five fifth 5th, 6 six sixth 6th,
    7 seven seventh 7th, 8 eight eighth 8th, 9 nine ninth 9th, 10 ten tenth 10th,
    january jan, february feb, march mar, april apr, june jun, july jul, august aug, september sep sept, october oct,
    november nov, december dec, child children, man men, woman women, born birth, die death dead,
    become became, begin began begun start, build built, buy bought, fight fought, give gave given, hold held,
    lead led, leave left, make made, sell sold, sing sang sung, speak spoke, take took taken, win won,
    write wrote written
"""


def related_forms(term: str, vocabulary: Collection[str]) -> set[str]:
    """The terms of `vocabulary` that are irregular forms of `term` or, in any language, inflections and compounds."""
    forms = {form for form in _irregular().get(term, ()) if form in vocabulary}
    shortest_root = 5 if term.isascii() else 4
    if len(term) == 1 and is_unspaced(term):
        forms.update(form for form in vocabulary if term in form)
    elif len(term) >= shortest_root and not term.isdigit():
        root = term[: max(shortest_root, len(term) - LONGEST_ENDING)]
        forms.update(form for form in vocabulary if root in form and (term in form or form.startswith(root)))
    return forms - {term}


@cache
def _irregular() -> dict[str, list[str]]:
    families = ([stem(word) for word in family.split()] for family in _IRREGULAR.split(","))
    return {term: family for family in families for term in family}
