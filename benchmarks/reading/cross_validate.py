"""Scores each page with a model that never saw its site: `python -m benchmarks.reading.cross_validate DATA`."""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest.mock import patch

from benchmarks.reading.code_blocks import kept_share
from benchmarks.reading.metrics import quality
from benchmarks.reading.pages import Page, load
from benchmarks.reading.readers import scout
from benchmarks.reading.train import OUTER_FOLDS, examples, train
from scout_shared.extraction.html import classifier


def fold_models(pages: Sequence[Page]) -> list[classifier.ContentClassifier]:
    """The whole training is redone for each fold, vocabularies and inner folds included."""
    prepared = examples(pages)
    lessons = (
        [example for example in prepared if example.page.fold(OUTER_FOLDS) != fold] for fold in range(OUTER_FOLDS)
    )
    return [classifier.ContentClassifier.from_json(train(lesson)) for lesson in lessons]


def readings(pages: Sequence[Page], models: Sequence[classifier.ContentClassifier]) -> Iterator[tuple[Page, str]]:
    for page in pages:
        with patch.object(classifier, "shipped_model", return_value=models[page.fold(OUTER_FOLDS)]):
            markdown = scout(page)()
        yield page, markdown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="score only every Nth page")
    arguments = parser.parse_args()
    pages = load(arguments.data)
    read = list(readings(pages[:: arguments.every], fold_models(pages)))
    print(json.dumps({"scout": quality(read) | {"code blocks": kept_share(read)}}, indent=2))


if __name__ == "__main__":
    main()
