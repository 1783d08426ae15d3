"""Weighs the model's score against the overlap of words.

The model fails many true claims that draw on several places, and for those the overlap may outweigh it. It may not for
a short claim, a new name or clause, or a sentence with one thing changed: the model has then read all it needs.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from scout_shared.encoders.base import Entailment
from scout_shared.evidence.claims.case import Case, Objection
from scout_shared.evidence.claims.tokens import Token, keys_of
from scout_shared.text.generic_words import is_generic

REMOTE, POSSIBLE, LIKELY, SURE, CERTAIN = 0.1, 0.3, 0.5, 0.9, 0.95
SHORT_TERMS = 6
LONG_TERMS = 12  # past this, a claim is expected to add words to any one sentence
MAX_CHANGED_TERMS = 3


class Features(NamedTuple):
    entailment: float  # log odds
    contradiction: float  # log odds
    missing: float  # share of the claim's words that none of the nearest sentences has
    specific: float  # log of one more than how many of those are not general words
    names: float  # the same for names
    entry: float  # 1 for a list item or a labelled statement, which is terse and leaves less room for rewording


# A logistic regression for the log odds that a claim is unsupported, from `benchmarks/grounding.py --fit`.
WEIGHTS = Features(entailment=-0.22, contradiction=0.22, missing=1.47, specific=0.89, names=0.44, entry=1.37)
BIAS = -1.33


def supports(case: Case, score: Entailment, doubts: Sequence[Objection]) -> bool:
    checks, is_whole = {doubt.check for doubt in doubts}, not case.framed.assertion.endswith(":")
    if score.entailment < POSSIBLE and ("names" in checks or (is_whole and len(case.terms) <= SHORT_TERMS)):
        return False
    expected = {"overlap", "addition", "subject"} if len(case.terms) > LONG_TERMS else {"overlap"}
    is_altered = checks - expected or score.contradiction > score.neutral
    if score.entailment < LIKELY and is_whole and case.restates and is_altered:
        return False
    missing = case.lacking(case.nearest)
    found = Features(
        entailment=_log_odds(score.entailment),
        contradiction=_log_odds(score.contradiction),
        missing=len(missing) / len(case.terms),
        specific=math.log1p(sum(not is_generic(term.key) for term in missing)),
        names=math.log1p(sum(map(case.is_name, missing))),
        entry=case.framed.is_entry,
    )
    has_new_clause = score.entailment < REMOTE and is_whole and any(_is_new(case, each) for each in case.clauses)
    return score.contradiction < SURE and unsupported_odds(found) < 0 and not has_new_clause


def _is_new(case: Case, clause: list[Token]) -> bool:
    """Whether the evidence lacks two thirds of its words, which the overlap of the other clauses must not hide."""
    new = [term for term in clause if not case.knows(term.key)]
    return len(clause) > 2 and 3 * len(new) >= 2 * len(clause) and not all(is_generic(term.key) for term in new)


def unsupported_odds(found: Features) -> float:
    return BIAS + sum(weight * value for weight, value in zip(WEIGHTS, found, strict=True))


def contradicts(case: Case, score: Entailment, exact: Sequence[Objection], doubts: Sequence[Objection]) -> bool:
    """The model also finds a contradiction between texts about different things, so the words must show one change."""
    if any(each.may_contradict for each in exact):
        return score.contradiction > POSSIBLE
    least = SURE if any(each.check == "relation" for each in doubts) else CERTAIN
    if score.contradiction <= least or case.framed.is_entry or case.framed.assertion.endswith(":"):
        return False
    changes = sum(each.check in ("subject", "negation") for each in doubts)
    if any(each.check == "numbers" for each in exact):
        ours = {term.quantity.measure for term in case.terms if term.quantity and term.key not in case.shared}
        theirs = {token.quantity.measure for token in case.nearest[0].tokens if token.quantity}
        return not changes and (not ours or bool(ours & theirs))
    changed = keys_of(token for edit in case.edits for token in edit.ours)
    lacking = [len(case.lacking([each])) for each in case.nearest[:2]]
    # A second sentence as near may be the one meant, unless the claim is half of one and half of the other.
    is_splice = lacking == [1, 1] and not case.lacking(case.nearest[:2]) and any(d.check == "subject" for d in doubts)
    is_about_it = len(changed) <= MAX_CHANGED_TERMS and (is_splice or lacking[0] < min([len(case.terms), *lacking[1:]]))
    return changes < 2 and is_about_it and case.knows(case.terms[0].key)


def _log_odds(probability: float) -> float:
    return math.log(max(probability, 0.001) / max(1 - probability, 0.001))
