"""The two halves of Okapi BM25. A text's score is the sum of their product over the query's terms."""

import math

K1 = 1.2
B = 0.75


def idf(containing: int, total: int) -> float:
    """How telling a term is that `containing` of `total` texts hold. Never negative."""
    return math.log(1 + (total - containing + 0.5) / (containing + 0.5))


def saturation(frequency: float, length: float, average_length: float) -> float:
    """What `frequency` occurrences are worth in a text of `length` terms: each adds less than the one before."""
    relative_length = length / average_length if average_length else 1.0
    return frequency * (K1 + 1) / (frequency + K1 * (1 - B + B * relative_length))
