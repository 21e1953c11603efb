"""Assembles a transformer as an ONNX graph from its weights, so that PyTorch is never needed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

OPSET = 20
IR_VERSION = 9
# Without VNNI, a CPU adds two 8-bit products in 16 bits, which full-range weights would overflow.
WEIGHT_LIMIT = 63


class Affine(NamedTuple):
    """A linear layer (outputs × inputs) or a layer norm, as PyTorch stores it."""

    weight: np.ndarray
    bias: np.ndarray

    def scaled(self, factor: np.ndarray) -> "Affine":
        """The linear layer followed by a factor for each output."""
        return Affine(self.weight * factor[:, None], self.bias * factor)


class Block(NamedTuple):
    attention_norm: Affine
    query: Affine
    key: Affine
    value: Affine
    attention_out: Affine
    mlp_norm: Affine
    mlp_in: Affine
    mlp_out: Affine


class Graph:
    """A graph for one image or one text: tokens × width, with no batch axis.

    `precision` is `int8`, `float16` or `float32`. `gelu` is ONNX's `none` (exact) or `tanh`.
    """

    def __init__(self, precision: str, heads: int, gelu: str) -> None:
        self._quantised = precision == "int8"
        self._float = np.dtype("float16" if precision == "float16" else "float32")
        self._heads = heads
        self._gelu = gelu
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Add a node, and return the name of its output. Arrays become constants."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, array: np.ndarray) -> str:
        name = f"constant{len(self._constants)}"
        stored = array.astype(self._float) if array.dtype.kind == "f" else array
        self._constants.append(numpy_helper.from_array(stored, name))
        return name

    def to_float(self, x: str) -> str:
        return self.op("Cast", x, to=helper.np_dtype_to_tensor_dtype(self._float))

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, np.array(shape, np.int64))

    def rows(self, x: str, start: int, stop: int = 2**31) -> str:
        return self.op("Slice", x, np.array([start], np.int64), np.array([stop], np.int64))

    def norm(self, x: str, layer: Affine) -> str:
        return self.op("LayerNormalization", x, *layer, epsilon=1e-6)

    def linear(self, x: str, layer: Affine) -> str:
        return self.op("Gemm", x, *layer, transB=1)

    def _fast_linear(self, x: str, layers: Sequence[Affine]) -> list[str]:
        if not self._quantised:
            return [self.linear(x, layer) for layer in layers]
        # A few tokens are far larger than the rest, so each is scaled to the 8 bits on its own.
        peak = self.op("ReduceMax", self.op("Abs", x), np.ones(1, np.int64))
        scaled = self.op("Div", x, self.op("Max", peak, np.array(1e-12)))
        outputs = []
        for weight, bias in layers:
            step = np.abs(weight).max(axis=1).clip(1e-12) / WEIGHT_LIMIT
            levels = np.rint(weight.T / step).astype(np.int8)
            product = self.op("DynamicQuantizeMatMul", scaled, levels, step, domain="com.microsoft")
            outputs.append(self.op("Add", self.op("Mul", product, peak), bias))
        return outputs

    def attend(self, query: str, key: str, value: str) -> str:
        batched = [self.op("Unsqueeze", x, np.zeros(1, np.int64)) for x in (query, key, value)]
        mixed = self.op("MultiHeadAttention", *batched, num_heads=self._heads, domain="com.microsoft")
        return self.op("Squeeze", mixed, np.zeros(1, np.int64))

    def mlp(self, x: str, norm: Affine, first: Affine, second: Affine) -> str:
        """`x` plus the feed-forward network's answer to it."""
        (hidden,) = self._fast_linear(self.norm(x, norm), [first])
        (change,) = self._fast_linear(self.op("Gelu", hidden, approximate=self._gelu), [second])
        return self.op("Add", x, change)

    def block(self, x: str, block: Block, last_token_only: bool = False) -> str:
        normed = self.norm(x, block.attention_norm)
        query, key, value = self._fast_linear(normed, [block.query, block.key, block.value])
        if last_token_only:
            x, query = self.rows(x, -1), self.rows(query, -1)
        (change,) = self._fast_linear(self.attend(query, key, value), [block.attention_out])
        return self.mlp(self.op("Add", x, change), block.mlp_norm, block.mlp_in, block.mlp_out)

    def model(self, name: str, dtype: type, shape: Sequence[int | str], output: str) -> ModelProto:
        """Close the graph: one input of this name, type and shape, and a float32 vector out."""
        output = self.op("Cast", self.reshape(output, -1), to=TensorProto.FLOAT)
        graph = helper.make_graph(
            self._nodes,
            "tagfix",
            [helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["features"])],
            self._constants,
        )
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
