"""Fits boosted trees with LightGBM, and stores them in the form that `classifier.Forest` evaluates."""

from typing import Any

import lightgbm
import numpy as np

from scout_shared.extraction.html.classifier import STEPS_PER_LOGIT

PARAMETERS = {
    "objective": "cross_entropy",
    "learning_rate": 0.17,
    "num_leaves": 20,
    "max_bin": 31,
    "feature_fraction": 0.3,
    "min_data_in_leaf": 100,
    "min_sum_hessian_in_leaf": 0.5,
    "lambda_l2": 2.0,
    "use_missing": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}


def fit(rows: np.ndarray, targets: np.ndarray, weights: np.ndarray, trees: int) -> lightgbm.Booster:
    used = weights > 0
    return lightgbm.train(PARAMETERS, lightgbm.Dataset(rows[used], targets[used], weight=weights[used]), trees)


def stored(booster: lightgbm.Booster) -> dict[str, Any]:
    tests: dict[tuple[int, int], int] = {}
    roots = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    trees = [_splits(root, tests, []) for root in roots if "threshold" in root]
    return {"bias": sum(map(_leftmost, roots)), "tests": list(tests), "trees": trees}


def _splits(node: dict[str, Any], tests: dict[tuple[int, int], int], splits: list[list[int]]) -> list[list[int]]:
    test = tests.setdefault((node["split_feature"], int(node["threshold"])), len(tests))
    split = [test, _leftmost(node["right_child"]) - _leftmost(node)]
    splits.append(split)
    for child in (node["left_child"], node["right_child"]):
        split.append(len(splits) if "threshold" in child else 0)
        if split[-1]:
            _splits(child, tests, splits)
    return splits


def _leftmost(node: dict[str, Any]) -> int:
    return round(node["leaf_value"] * STEPS_PER_LOGIT) if "leaf_value" in node else _leftmost(node["left_child"])
