"""Word forms that the English stemmer does not connect: irregular forms, and inflections in other languages."""

import re
from collections.abc import Collection
from functools import cache

from scout_shared.text.dates import MONTHS
from scout_shared.text.words import is_unspaced, stem, word_set

LONGEST_ENDING = 3

_IRREGULAR_VERBS = """
become became, begin began begun, break broke broken, bring brought, build built, buy bought,
catch caught, choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten, fall fell fallen,
feed fed, fight fought, find found, fly flew flown, forbid forbade forbidden, freeze froze frozen, give gave given,
go went gone, grow grew grown, hear heard, hide hid hidden, hold held, keep kept, know knew known, lead led,
leave left, lend lent, lose lost, make made, meet met, pay paid, rise rose risen, run ran, say said, see saw seen,
seek sought, sell sold, send sent, shoot shot, show shown, shrink shrank shrunk, sing sang sung, sink sank sunk,
speak spoke spoken, spend spent, stand stood, steal stole stolen, strike struck, take took taken, teach taught,
tell told, think thought, throw threw thrown, wear wore worn, win won, withdraw withdrew withdrawn,
write wrote written, beat beaten, bite bit bitten, dig dug, overtake overtook overtaken, cut cut, hit hit,
sue sued"""
_VERB_FORMS = {base: forms for base, *forms in map(str.split, _IRREGULAR_VERBS.split(","))}
BASE_FORMS = {form: base for base, forms in _VERB_FORMS.items() for form in forms}

# The verbs that `related_forms` expands. The weights in relevance.py were fitted with these.
_EXPANDED_VERBS = word_set("become build buy fight give hold lead leave make sell sing speak take win write")
_OTHER_FAMILIES = """
    1 one first 1st, 2 two second 2nd, 3 three third 3rd, 4 four fourth 4th, 5 five fifth 5th, 6 six sixth 6th,
    7 seven seventh 7th, 8 eight eighth 8th, 9 nine ninth 9th, 10 ten tenth 10th, september sep sept,
    child children, man men, woman women, born birth, die death dead, begin began begun start
"""
_NAME = r"[A-Z]\w*+(?: [A-Z]\w*+){0,3}"
_RECIPROCAL = re.compile(rf"\A({_NAME}) (married|met|borders|merged with) ({_NAME})(?=\.?\Z| (?:in|on|at) )")


def is_past_form(word: str) -> bool:
    return word in BASE_FORMS or (len(word) > 3 and word.endswith("ed") and not word.endswith("eed"))


def related_forms(term: str, vocabulary: Collection[str]) -> set[str]:
    """The terms of `vocabulary` that are irregular forms of `term` or, in any language, inflections and compounds."""
    forms = {form for form in _families().get(term, ()) if form in vocabulary}
    shortest_root = 5 if term.isascii() else 4
    if len(term) == 1 and is_unspaced(term):
        forms.update(form for form in vocabulary if term in form)
    elif len(term) >= shortest_root and not term.isdigit():
        root = term[: max(shortest_root, len(term) - LONGEST_ENDING)]
        forms.update(form for form in vocabulary if root in form and (term in form or form.startswith(root)))
    return forms - {term}


@cache
def _families() -> dict[str, list[str]]:
    """For each stem, the stems that count as the same word."""
    families = [
        *([month, month[:3]] for month in MONTHS),
        *([verb, *_VERB_FORMS[verb]] for verb in _EXPANDED_VERBS),
        *map(str.split, _OTHER_FAMILIES.split(",")),
    ]
    return {stem(word): [*map(stem, family)] for family in families for word in family}


def converse(sentence: str) -> str:
    """Gives "Luis married Ana" for "Ana married Luis". A sentence that cannot be turned round is left as it is."""
    return _RECIPROCAL.sub(r"\3 \2 \1", sentence)
