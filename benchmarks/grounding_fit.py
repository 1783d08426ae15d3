"""Fits the weights of the overlap check, and cross-validates the whole stack of checks with them.

python benchmarks/grounding_fit.py DATA
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from grounding import as_passage, labelled_sets, rates
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from scout_shared.evidence.claims.case import Case
from scout_shared.evidence.claims.checks.overlap import Gaps, gaps
from scout_shared.evidence.claims.framing import unframe
from scout_shared.evidence.claims.index import Index, sentences_of
from scout_shared.evidence.claims.judge import CHECKS
from scout_shared.evidence.claims.statement import parse

FOLDS = 5
SHUFFLES = 5


class Example(NamedTuple):
    dataset: str
    source: str  # claims about one source stay in one fold
    unsupported: bool
    gaps: Gaps
    settled: bool | None  # whether it is flagged, when overlap has no say


def examples(data: Path) -> Iterator[Example]:
    for name, rows in labelled_sets(data):
        for row in rows:
            index = Index(sentences_of(as_passage(row["evidence"])))
            for claim in row["claims"]:
                framed = unframe(claim["text"])
                case = Case(parse(framed.assertion), index, framed.is_entry)
                settled = False if framed.is_lead_in or case.verbatim else _is_vetoed(case) or None
                yield Example(name, row["group"], claim["unsupported"], gaps(case), settled)


def _is_vetoed(case: Case) -> bool:
    return not case.nearest or any(any(check(case)) for name, check in CHECKS.items() if name != "overlap")


def fit(training: list[Example]) -> LogisticRegression:
    """Within a data set both labels weigh the same, as in balanced accuracy; a set weighs as its rarer label."""
    sizes = Counter((example.dataset, example.unsupported) for example in training)
    free = [example for example in training if example.settled is None]
    weights = [min(sizes[e.dataset, True], sizes[e.dataset, False]) / sizes[e.dataset, e.unsupported] for e in free]
    return LogisticRegression(C=5).fit([e.gaps for e in free], [e.unsupported for e in free], sample_weight=weights)


def cross_validate(everything: list[Example], seed: int) -> list[bool]:
    """Whether each example is flagged by a model that never saw its source."""
    flagged = [False] * len(everything)
    folds = GroupKFold(FOLDS, shuffle=True, random_state=seed)
    for training, held_out in folds.split(range(len(everything)), groups=[example.source for example in everything]):
        guesses = fit([everything[at] for at in training]).predict([everything[at].gaps for at in held_out])
        for at, guess in zip(held_out, guesses, strict=True):
            flagged[at] = bool(guess if everything[at].settled is None else everything[at].settled)
    return flagged


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    everything = list(examples(parser.parse_args().data))
    runs = [cross_validate(everything, seed) for seed in range(SHUFFLES)]
    for name in sorted({example.dataset for example in everything}):
        members = [at for at, example in enumerate(everything) if example.dataset == name]
        labels = [everything[at].unsupported for at in members]
        scores = [fmean(rates(labels, [flagged[at] for at in members])) for flagged in runs]
        print(f"{name}: cross-validated balanced accuracy {fmean(scores):.3f} ({min(scores):.3f} to {max(scores):.3f})")
    model = fit(everything)
    print(f"WEIGHTS = {Gaps(*(round(float(weight), 2) for weight in model.coef_[0]))}")
    print(f"THRESHOLD = {-model.intercept_[0]:.2f}")


if __name__ == "__main__":
    main()
