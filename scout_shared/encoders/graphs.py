"""Turns a checkpoint's weights into an 8-bit ONNX graph, so that preparing a model needs no PyTorch.

A graph scores one pair, so it has no batch, padding or mask. Its inputs are `ids` and `types`, and its output is
`logits`. Only the first token reaches the classifier, so the last layer computes only that row.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper

Array = NDArray[Any]
# The attention scores that an architecture adds to query @ key, given the layer's name and those two.
ExtraScores = Callable[[str, str, str], str]

_CONTRIB = "com.microsoft"
_BLOCK = 32
_MAX_TOKENS = 512


class GraphWriter:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: Mapping[str, Array], heads: int, epsilon: float, *, in_blocks: bool) -> None:
        self._in_blocks = in_blocks
        self.weights = weights
        self.heads = heads
        self.epsilon = epsilon
        self._model = helper.make_model(
            helper.make_graph([], "encoder", [], []),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)],
            ir_version=8,
        )

    def constant(self, value: Any) -> str:
        name = f"constant{len(self._model.graph.initializer)}"
        array = value if isinstance(value, np.ndarray) else np.array(value, np.int64)
        self._model.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def weight(self, name: str) -> str:
        return self.constant(self.weights[name].astype(np.float32))

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}{len(self._model.graph.node)}"
        self._model.graph.node.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def slice(self, tensor: str, start: str, end: str, axis: int) -> str:
        return self.node("Slice", tensor, start, end, self.constant([axis]))

    def first_row(self, tensor: str, axis: int = 0) -> str:
        return self.slice(tensor, self.constant([0]), self.constant([1]), axis)

    def positions(self) -> str:
        length = self.node("Size", "ids")
        return self.node("Range", self.constant(0), length, self.constant(1))

    def word_embeddings(self, name: str) -> str:
        table, scales = _quantised(self.weights[name])
        rows = self.node("Cast", self.node("Gather", self.constant(table), "ids"), to=TensorProto.FLOAT)
        return self.node("Mul", rows, self.node("Gather", self.constant(scales), "ids"))

    def norm(self, tensor: str, name: str) -> str:
        scale, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self.node("LayerNormalization", tensor, scale, bias, epsilon=self.epsilon)

    def gelu(self, tensor: str) -> str:
        return self.node("Gelu", tensor, domain=_CONTRIB)

    def float_dense(self, tensor: str, name: str) -> str:
        return self.node("Gemm", tensor, self.weight(f"{name}.weight"), self.weight(f"{name}.bias"), transB=1)

    def dense(self, tensor: str, name: str) -> str:
        return self._block_dense(tensor, name) if self._in_blocks else self._plain_dense(tensor, name)

    def _plain_dense(self, tensor: str, name: str) -> str:
        """Weights keep 7 bits: on x86 without VNNI, sums of two full 8-bit products overflow."""
        weights, scales = _quantised(self.weights[f"{name}.weight"], largest=63)
        operands = [tensor, self.constant(weights.T), self.constant(scales[:, 0]), "", self.weight(f"{name}.bias")]
        return self.node("DynamicQuantizeMatMul", *operands, domain=_CONTRIB)

    def _block_dense(self, tensor: str, name: str) -> str:
        """Weights and activations get a scale for each small block, at over twice the time. With one scale a tensor,
        DeBERTa's few large activations would round the rest to zero."""
        outputs, inputs = self.weights[f"{name}.weight"].shape
        blocks, scales = _quantised(self.weights[f"{name}.weight"].reshape(outputs, -1, _BLOCK))
        unsigned = (blocks.astype(np.int16) + 128).astype(np.uint8)
        operands = [tensor, self.constant(unsigned), self.constant(scales[..., 0]), "", "", self.weight(f"{name}.bias")]
        shape = {"K": inputs, "N": outputs, "bits": 8, "block_size": _BLOCK}
        return self.node("MatMulNBits", *operands, domain=_CONTRIB, accuracy_level=4, **shape)

    def split_heads(self, tensor: str, order: tuple[int, int, int] = (1, 0, 2)) -> str:
        return self.node("Transpose", self.node("Reshape", tensor, self.constant([0, self.heads, -1])), perm=order)

    def layer(self, hidden: str, rows: str, name: str, suffix: str, scale: float, extra: ExtraScores | None) -> str:
        """One transformer layer, in which `rows` attend to all of `hidden`."""
        query = self.split_heads(self.dense(rows, f"{name}.attention.self.query{suffix}"))
        key = self.split_heads(self.dense(hidden, f"{name}.attention.self.key{suffix}"), (1, 2, 0))
        value = self.split_heads(self.dense(hidden, f"{name}.attention.self.value{suffix}"))
        scores = self.node("MatMul", query, key)
        if extra:
            scores = self.node("Add", scores, extra(name, query, key))
        shares = self.node("Softmax", self.node("Mul", scores, self.constant(np.array(scale, np.float32))))
        mixed = self.node("Transpose", self.node("MatMul", shares, value), perm=(1, 0, 2))
        attended = self._output(self.node("Flatten", mixed), rows, f"{name}.attention.output")
        return self._output(self.gelu(self.dense(attended, f"{name}.intermediate.dense")), attended, f"{name}.output")

    def finish(self, pooled: str) -> ModelProto:
        graph = self._model.graph
        graph.node.append(helper.make_node("Identity", [self.float_dense(pooled, "classifier")], ["logits"]))
        graph.input.extend(helper.make_tensor_value_info(name, TensorProto.INT64, ["n"]) for name in ("ids", "types"))
        graph.output.append(helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, "labels"]))
        return self._model

    def _output(self, tensor: str, residual: str, name: str) -> str:
        return self.norm(self.node("Add", self.dense(tensor, f"{name}.dense"), residual), f"{name}.LayerNorm")


def bert(weights: Mapping[str, Array], heads: int) -> ModelProto:
    graph = GraphWriter(weights, heads, epsilon=1e-12, in_blocks=False)
    hidden = graph.word_embeddings("bert.embeddings.word_embeddings.weight")
    for table, index in (("position", graph.positions()), ("token_type", "types")):
        embeddings = graph.node("Gather", graph.weight(f"bert.embeddings.{table}_embeddings.weight"), index)
        hidden = graph.node("Add", hidden, embeddings)
    hidden = graph.norm(hidden, "bert.embeddings.LayerNorm")
    scale = _head_size(weights, heads) ** -0.5
    layers = _layer_names(weights, "bert")
    for name in layers:
        hidden = graph.layer(hidden, graph.first_row(hidden) if name == layers[-1] else hidden, name, "", scale, None)
    return graph.finish(graph.node("Tanh", graph.float_dense(hidden, "bert.pooler.dense")))


def deberta(weights: Mapping[str, Array], heads: int) -> ModelProto:
    """DeBERTa-v3 (He et al., 2021), whose attention also scores each token against its distance from the other."""
    graph = GraphWriter(weights, heads, epsilon=1e-7, in_blocks=True)
    hidden = graph.word_embeddings("deberta.embeddings.word_embeddings.weight")
    hidden = graph.norm(hidden, "deberta.embeddings.LayerNorm")
    scale = (3 * _head_size(weights, heads)) ** -0.5
    layers = _layer_names(weights, "deberta")
    relative = RelativeScores(graph, last_layer=layers[-1])
    for name in layers:
        rows = graph.first_row(hidden) if name == layers[-1] else hidden
        hidden = graph.layer(hidden, rows, name, "_proj", scale, relative)
    return graph.finish(graph.gelu(graph.float_dense(hidden, "pooler.dense")))


class RelativeScores:
    """DeBERTa's content-to-position and position-to-content scores."""

    def __init__(self, graph: GraphWriter, last_layer: str) -> None:
        self._graph = graph
        self._last_layer = last_layer
        table = graph.weights["deberta.encoder.rel_embeddings.weight"].astype(np.float64)
        table = (table - table.mean(1, keepdims=True)) / np.sqrt(table.var(1, keepdims=True) + graph.epsilon)
        norm = "deberta.encoder.LayerNorm"
        self._embeddings = table * graph.weights[f"{norm}.weight"] + graph.weights[f"{norm}.bias"]

        positions = graph.positions()
        distances = graph.node("Sub", graph.node("Unsqueeze", positions, graph.constant([1])), positions)
        buckets = graph.node("Gather", graph.constant(_distance_buckets(len(table))), distances)
        # A short text uses few buckets, so only those are multiplied.
        self._start = graph.node("Reshape", graph.node("ReduceMin", buckets), graph.constant([1]))
        self._end = graph.node(
            "Add", graph.node("Reshape", graph.node("ReduceMax", buckets), graph.constant([1])), graph.constant(1)
        )
        self._index = graph.node("Expand", graph.node("Sub", buckets, self._start), graph.constant([graph.heads, 1, 1]))

    def __call__(self, layer: str, query: str, key: str) -> str:
        graph = self._graph
        index = graph.first_row(self._index, axis=1) if layer == self._last_layer else self._index
        to_position = graph.node("MatMul", query, self._projected(f"{layer}.attention.self.key_proj", (1, 2, 0)))
        to_content = graph.node("MatMul", self._projected(f"{layer}.attention.self.query_proj", (1, 0, 2)), key)
        return graph.node(
            "Add",
            graph.node("GatherElements", to_position, index, axis=2),
            graph.node("GatherElements", to_content, index, axis=1),
        )

    def _projected(self, name: str, order: tuple[int, int, int]) -> str:
        """It does not depend on the text, so it is computed here, and stored at half size."""
        graph = self._graph
        projected = self._embeddings @ graph.weights[f"{name}.weight"].T + graph.weights[f"{name}.bias"]
        by_head = projected.reshape(len(projected), graph.heads, -1).transpose(order).astype(np.float16)
        whole = graph.node("Cast", graph.constant(by_head), to=TensorProto.FLOAT)
        return graph.slice(whole, self._start, self._end, axis=order.index(0))


def _distance_buckets(count: int) -> Array:
    """The bucket of each distance: one each when near, and logarithmic when far. Negative ones count from the end."""
    distances = np.concatenate([np.arange(_MAX_TOKENS), np.arange(1 - _MAX_TOKENS, 0)])
    near = count // 4
    far = np.ceil(np.log(np.maximum(abs(distances), near) / near) / np.log((_MAX_TOKENS - 1) / near) * (near - 1))
    signed = np.where(abs(distances) <= near, distances, np.sign(distances) * (far + near))
    buckets: Array = np.clip(signed + count // 2, 0, count - 1).astype(np.int64)
    return buckets


def _quantised(values: Array, largest: int = 127) -> tuple[Array, Array]:
    """Signed bytes, and a scale for each run along the last axis."""
    scales = np.maximum(abs(values).max(-1, keepdims=True).astype(np.float32) / largest, 1e-12)
    scaled = values / scales
    return np.rint(scaled, out=scaled).astype(np.int8), scales


def _head_size(weights: Mapping[str, Array], heads: int) -> float:
    return float(weights["classifier.weight"].shape[1] / heads)


def _layer_names(weights: Mapping[str, Array], prefix: str) -> list[str]:
    count = sum(name.endswith(".intermediate.dense.weight") for name in weights)
    return [f"{prefix}.encoder.layer.{number}" for number in range(count)]
