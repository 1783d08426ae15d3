"""The learned model of main content: two linear models over words, then two forests. See `benchmarks/reading`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from math import exp
from pathlib import Path
from typing import Any

from scout_shared.extraction.html import features
from scout_shared.extraction.html.forest import Forest, pack
from scout_shared.extraction.html.shape import Shape
from scout_shared.extraction.html.tokens import label_tokens, labels, text_tokens

FORMAT = 1
MODEL_FILE = Path(__file__).with_name("model.json")
STEPS_PER_WEIGHT = 100


@dataclass(frozen=True, slots=True)
class Model:
    names: dict[str, int]  # weights of the tokens in boxes' labels
    words: dict[str, int]  # and of those in units' text
    columns: list[str]  # as the forests number them
    first: Forest
    second: Forest

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Model":
        if stored["format"] != FORMAT:
            raise ValueError(f"The content model has format {stored['format']}, not {FORMAT}. Train it again.")
        forests = Forest(**stored["first"]), Forest(**stored["second"])
        return cls(stored["names"], stored["words"], stored["columns"], *forests)

    def chances(self, shape: Shape, hints: features.Hints) -> list[float]:
        """How likely each unit is to be main content."""
        rows = len(shape.units)
        text_scores = [_score(self.words, text_tokens(unit)) for unit in shape.units]
        columns = features.layout_columns(shape, hints)
        columns |= features.token_columns(shape, self._box_scores(shape), text_scores)
        packed = pack([columns[name] for name in self.columns if name in columns], rows)
        first = self.first.logits(packed, rows)
        context = features.context_columns(shape, sigmoid(first))
        packed += pack([context[name] for name in self.columns[len(packed) :]], rows)
        second = self.second.logits(packed, rows)
        return sigmoid([(one + other) / 2 for one, other in zip(first, second, strict=True)])

    def _box_scores(self, shape: Shape) -> list[float]:
        names = labels(shape)
        scores = {name: _score(self.names, label_tokens(name)) for name in set(names)}
        return [scores[name] for name in names]


@cache
def shipped_model() -> Model:
    return Model.from_json(json.loads(MODEL_FILE.read_bytes()))


def sigmoid(logits: Sequence[float]) -> list[float]:
    return [1 / (1 + exp(-logit)) for logit in logits]


def _score(weights: dict[str, int], tokens: set[str]) -> float:
    return sum(map(weights.get, tokens, repeat(0))) / STEPS_PER_WEIGHT
