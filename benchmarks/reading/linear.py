"""The logistic models over the tokens of boxes' labels and of units' text."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import optimize, sparse, special

from scout_shared.extraction.html.classifier import STEPS_PER_WEIGHT

MIN_WEIGHT_STEPS = 3  # smaller weights are not worth their bytes


def vocabulary(pages: Sequence[tuple[str, list[set[str]]]], min_sites: int) -> list[str]:
    """The tokens that enough sites use, given each page's site and sets of tokens."""
    sites = defaultdict(set)
    for site, rows in pages:
        for token in set().union(*rows):
            sites[token].add(site)
    return sorted(token for token, users in sites.items() if len(users) >= min_sites)


def indicators(rows: list[set[str]], numbers: dict[str, int]) -> sparse.csr_array:
    known = [sorted(numbers[token] for token in row if token in numbers) for row in rows]
    starts = np.cumsum([0, *map(len, known)])
    columns = np.fromiter((number for row in known for number in row), np.int32)
    return sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(rows), len(numbers)))


def fit(matrix: sparse.csr_array, targets: np.ndarray, weights: np.ndarray, penalty: float) -> np.ndarray:
    """Ridge logistic regression on soft targets. The intercept is dropped, since trees have no use for it."""
    used = np.flatnonzero(weights)
    matrix, targets, weights = matrix[used], targets[used], weights[used]
    scale = 1 / np.sqrt(np.append(matrix.power(2).T @ weights, weights.sum()) / 8 + penalty)  # evens out curvature

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, intercept = (scaled * scale)[:-1], (scaled * scale)[-1]
        logits = matrix @ slopes + intercept
        errors = weights * (special.expit(logits) - targets)
        value = weights @ (np.logaddexp(0, logits) - targets * logits) + penalty * slopes @ slopes / 2
        return value, np.append(matrix.T @ errors + penalty * slopes, errors.sum()) * scale

    best = optimize.minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options={"maxiter": 40})
    steps = np.round((best.x * scale)[:-1] * STEPS_PER_WEIGHT)
    return np.where(abs(steps) >= MIN_WEIGHT_STEPS, steps, 0) / STEPS_PER_WEIGHT


def stored(tokens: list[str], slopes: np.ndarray) -> dict[str, int]:
    return {token: round(slope * STEPS_PER_WEIGHT) for token, slope in zip(tokens, slopes, strict=True) if slope}
