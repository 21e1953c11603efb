"""The architectures of DINOv2 and SigLIP, read from their publishers' weights."""

import math
from collections.abc import Callable, Iterator
from itertools import count, takewhile
from pathlib import Path

import numpy as np
from onnx import ModelProto
from safetensors import safe_open

from tagfix.encoders.onnx_graph import Affine, Block, Graph

HEAD_WIDTH = 64
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406])
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225])


class Weights:
    """The tensors of a safetensors file whose names start with a prefix, each read when asked for."""

    def __init__(self, path: Path, prefix: str = "") -> None:
        self._path = path
        self._prefix = prefix
        self._file = safe_open(path, "numpy")

    def __getitem__(self, name: str) -> np.ndarray:
        return self._file.get_tensor(self._prefix + name).astype(np.float32)

    def affine(self, name: str) -> Affine:
        return Affine(self[f"{name}.weight"], self[f"{name}.bias"])

    def numbered(self, name: str) -> Iterator["Weights"]:
        """The layers `name.0`, `name.1` and so on."""
        names = self._file.keys()
        prefixes = (f"{self._prefix}{name}.{number}." for number in count())
        for prefix in takewhile(lambda prefix: any(key.startswith(prefix) for key in names), prefixes):
            yield Weights(self._path, prefix)


def dinov2(path: Path, precision: str) -> ModelProto:
    """Pixels, in any whole number of patches, to the class token and the mean patch token."""
    weights = Weights(path)
    class_token, positions = weights["embeddings.cls_token"][0], weights["embeddings.position_embeddings"][0]
    width, side = positions.shape[1], math.isqrt(len(positions) - 1)
    graph = Graph(precision, width // HEAD_WIDTH, gelu="none")
    projection = weights.affine("embeddings.patch_embeddings.projection")
    grid = _patches(graph, projection, IMAGENET_MEAN, IMAGENET_DEVIATION)
    stretched = _stretch(graph, positions[1:].reshape(side, side, width), grid)
    x = graph.op("Add", _tokens(graph, grid, width), stretched)
    x = graph.op("Concat", class_token + positions[:1], x, axis=0)
    for layer in weights.numbered("encoder.layer"):
        block = Block(
            layer.affine("norm1"),
            layer.affine("attention.attention.query"),
            layer.affine("attention.attention.key"),
            layer.affine("attention.attention.value"),
            layer.affine("attention.output.dense").scaled(layer["layer_scale1.lambda1"]),
            layer.affine("norm2"),
            layer.affine("mlp.fc1"),
            layer.affine("mlp.fc2").scaled(layer["layer_scale2.lambda1"]),
        )
        x = graph.block(x, block)
    x = graph.norm(x, weights.affine("layernorm"))
    mean_patch = graph.op("ReduceMean", graph.rows(x, 1), np.zeros(1, np.int64))
    features = graph.op("Concat", graph.rows(x, 0, 1), mean_patch, axis=1)
    return graph.model("input", np.uint8, ["height", "width", 3], features)


def siglip_image(path: Path, precision: str) -> ModelProto:
    """A square of pixels to its place in the space that images and texts share."""
    weights = Weights(path, "vision_model.")
    positions = weights["embeddings.position_embedding.weight"]
    width = positions.shape[1]
    graph = Graph(precision, width // HEAD_WIDTH, gelu="tanh")
    half = np.full(3, 0.5)
    grid = _patches(graph, weights.affine("embeddings.patch_embedding"), half, half)
    x = _siglip_blocks(graph, weights, graph.op("Add", _tokens(graph, grid, width), positions))
    x = graph.norm(x, weights.affine("post_layernorm"))
    packed = (np.split(weights[f"head.attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
    query, key, value = map(Affine, *packed)
    probe = graph.op("Identity", weights["head.probe"][0] @ query.weight.T + query.bias)
    x = graph.attend(probe, graph.linear(x, key), graph.linear(x, value))
    x = graph.linear(x, weights.affine("head.attention.out_proj"))
    x = graph.mlp(x, *(weights.affine(f"head.{name}") for name in ("layernorm", "mlp.fc1", "mlp.fc2")))
    return graph.model("input", np.uint8, ["height", "width", 3], x)


def siglip_text(path: Path, precision: str) -> ModelProto:
    """Token numbers, padded to the full length, to their place in the shared space."""
    weights = Weights(path, "text_model.")
    positions = weights["embeddings.position_embedding.weight"]
    graph = Graph(precision, positions.shape[1] // HEAD_WIDTH, gelu="tanh")
    x = graph.op("Gather", weights["embeddings.token_embedding.weight"], "input")
    x = _siglip_blocks(graph, weights, graph.op("Add", x, positions))
    last = graph.norm(graph.rows(x, -1), weights.affine("final_layer_norm"))
    return graph.model("input", np.int64, [len(positions)], graph.linear(last, weights.affine("head")))


TOWERS: dict[str, Callable[[Path, str], ModelProto]] = {
    "dinov2": dinov2,
    "siglip": siglip_image,
    "siglip-text": siglip_text,
}


def _patches(graph: Graph, projection: Affine, mean: np.ndarray, deviation: np.ndarray) -> str:
    """Height × width × RGB bytes to 1 × channels × rows × columns of patches."""
    x = graph.op("Div", graph.op("Sub", graph.to_float("input"), 255 * mean), 255 * deviation)
    x = graph.op("Unsqueeze", graph.op("Transpose", x, perm=[2, 0, 1]), np.zeros(1, np.int64))
    return graph.op("Conv", x, *projection, strides=projection.weight.shape[2:])


def _tokens(graph: Graph, grid: str, width: int) -> str:
    return graph.op("Transpose", graph.reshape(grid, width, -1), perm=[1, 0])


def _stretch(graph: Graph, positions: np.ndarray, grid: str) -> str:
    """Interpolate the learned square of positions to the grid of patches, as tokens × width."""
    side, _, width = positions.shape

    # Resizing an identity gives the bicubic weights. Multiplying by them is far faster than resizing all.
    def along(axis: int) -> str:
        length = graph.op("Shape", grid, start=axis, end=axis + 1)
        size = graph.op("Concat", length, np.array([side], np.int64), axis=0)
        return graph.op("Resize", np.eye(side), "", "", size, mode="cubic")

    rows = graph.reshape(graph.op("MatMul", along(2), positions.reshape(side, -1)), -1, side, width)
    return graph.reshape(graph.op("MatMul", along(3), rows), -1, width)


def _siglip_blocks(graph: Graph, weights: Weights, x: str) -> str:
    attention = [f"self_attn.{part}_proj" for part in ("q", "k", "v", "out")]
    for layer in weights.numbered("encoder.layers"):
        names = ["layer_norm1", *attention, "layer_norm2", "mlp.fc1", "mlp.fc2"]
        x = graph.block(x, Block(*map(layer.affine, names)))
    return x
