"""Runs one prepared model. Importing this loads numpy and onnxruntime."""

import os
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, Truncation

from scout_shared.encoders import language
from scout_shared.encoders.base import clipped
from scout_shared.encoders.catalog import GRAPH, TOKENIZER

# onnxruntime reports its use to Microsoft unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

_TRUNCATION = Truncation(512)


class LoadedModel:
    """Safe to share between threads."""

    is_foreign = staticmethod(language.is_foreign)

    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # pairs run side by side instead, which wastes no CPU on waiting
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()

    def logits(self, first: str, second: str) -> list[float]:
        """One pair at a time: padding in a batch would change the rounding, and so the score."""
        pair = clipped(first), clipped(second)
        encoding = self._tokenizer.encode(pair, encode_special_tokens=True, truncation=_TRUNCATION)
        inputs = {"ids": np.array(encoding.ids, np.int64), "types": np.array(encoding.type_ids, np.int64)}
        logits: list[float] = self._session.run(None, inputs)[0][0].tolist()
        return logits
