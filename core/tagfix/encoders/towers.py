"""The architectures of DINOv2 and SigLIP, read from their publishers' weights."""

import math
from collections.abc import Callable, Iterator
from functools import partial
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


def siglip_image(path: Path, precision: str, regions: bool = False) -> ModelProto:
    """A square of pixels to its place in the space that images and texts share.

    With `regions`, the place of each 2 × 2 block of patches follows, row by row.
    """
    weights = Weights(path, "vision_model.")
    positions = weights["embeddings.position_embedding.weight"]
    width = positions.shape[1]
    graph = Graph(precision, width // HEAD_WIDTH, gelu="tanh")
    half = np.full(3, 0.5)
    grid = _patches(graph, weights.affine("embeddings.patch_embedding"), half, half)
    x = graph.op("Add", _tokens(graph, grid, width), positions)
    for block in _siglip_blocks(weights):
        x = graph.block(x, block)
    patches = graph.norm(x, weights.affine("post_layernorm"))
    packed = (np.split(weights[f"head.attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
    query, key, value = map(Affine, *packed)
    probe = graph.op("Identity", weights["head.probe"][0] @ query.weight.T + query.bias)
    values = graph.linear(patches, value)
    x = graph.attend(probe, graph.linear(patches, key), values)
    if regions:
        # The plain mean of a block points at objects far better than the head's attention within it.
        side = math.isqrt(len(positions)) // 2
        blocks = graph.reshape(values, side, 2, side, 2, width)
        means = graph.op("ReduceMean", blocks, np.array([1, 3], np.int64))
        x = graph.op("Concat", x, graph.reshape(means, -1, width), axis=0)
    x = graph.linear(x, weights.affine("head.attention.out_proj"))
    x = graph.mlp(x, *(weights.affine(f"head.{name}") for name in ("layernorm", "mlp.fc1", "mlp.fc2")))
    return graph.model("input", np.uint8, ["height", "width", 3], x)


def siglip_text(path: Path, precision: str) -> ModelProto:
    """The tokens' embeddings, padded to the full length, to the text's place in the shared space.

    The table of embeddings stays in the publisher's file: SigLIP 2's is nine times as large as this graph.
    """
    weights = Weights(path, "text_model.")
    positions = weights["embeddings.position_embedding.weight"]
    graph = Graph(precision, positions.shape[1] // HEAD_WIDTH, gelu="tanh")
    x = graph.op("Add", graph.to_float("input"), positions)
    depth = len(list(weights.numbered("encoder.layers")))
    for number, block in enumerate(_siglip_blocks(weights), 1):
        x = graph.block(x, block, last_token_only=number == depth)
    x = graph.linear(graph.norm(x, weights.affine("final_layer_norm")), weights.affine("head"))
    return graph.model("input", np.float32, positions.shape, x)


def device_test(precision: str) -> ModelProto:
    """A tiny random transformer for 32 × 32 pixels. Its convolution needs cuDNN, as the real ones do."""
    chance, width, half = np.random.default_rng(0), HEAD_WIDTH, np.full(3, 0.5)
    graph, norm = Graph(precision, 1, gelu="tanh"), Affine(np.ones(width), np.zeros(width))
    linear = Affine(chance.normal(0, 0.1, (width, width)), np.zeros(width))
    grid = _patches(graph, Affine(chance.normal(0, 0.1, (width, 3, 8, 8)), np.zeros(width)), half, half)
    x = graph.block(
        _tokens(graph, grid, width), Block(norm, linear, linear, linear, linear, norm, linear, linear)
    )
    return graph.model("input", np.uint8, [32, 32, 3], x)


TOWERS: dict[str, Callable[[Path, str], ModelProto]] = {
    "dinov2": dinov2,
    "siglip": siglip_image,
    "siglip-text": siglip_text,
    "siglip2": partial(siglip_image, regions=True),
    "siglip2-text": siglip_text,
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


def _siglip_blocks(weights: Weights) -> Iterator[Block]:
    attention = [f"self_attn.{part}_proj" for part in ("q", "k", "v", "out")]
    for layer in weights.numbered("encoder.layers"):
        names = ["layer_norm1", *attention, "layer_norm2", "mlp.fc1", "mlp.fc2"]
        yield Block(*map(layer.affine, names))
