"""The encoders that run a pretrained network."""

import json
import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from PIL import Image

from tagfix.encoders import models, runtime
from tagfix.encoders.encoding import Encoder, read_pixels
from tagfix.progress import Progress

DECODED_SIDE = 448
"""Twice what the networks see, and within an eighth of a 12-megapixel JPEG, its cheapest decoding."""
MAX_TEXT_CHARACTERS = 10_000

_loaded: dict[str, tuple["Pretrained", Any]] = {}
"""An encoder and its model, in one slot that all runs share and in one for each resident encoder."""
_loading: dict[str, threading.Lock] = {}


@dataclass(frozen=True)
class Pretrained(Encoder):
    model: ClassVar[models.Published]
    model_dir: str | None = None
    precision: str = field(default_factory=runtime.best_precision)
    slot: str = ""

    @property
    def space(self) -> str:
        return f"{self.name} {self.model.revision} {runtime.GRAPH_VERSION}"

    @property
    def variant(self) -> str:
        return self.precision

    def prepare(self, progress: Progress) -> None:
        self.loaded(progress)
        if not self.slot:
            progress.note(f"{self.model.repository} runs on the {runtime.DEVICES[runtime.provider()]}")

    def resident(self) -> Self:
        return replace(self, slot=self.name)

    def loaded(self, progress: Progress | None = None) -> Any:
        """What `load` gave, once a process. Only the latest model of a slot stays in memory."""
        with _loading.setdefault(self.slot, threading.Lock()):
            if self.slot not in _loaded or _loaded[self.slot][0] != self:
                _loaded.pop(self.slot, None)
                _loaded[self.slot] = self, self.load(progress or Progress())
            return _loaded[self.slot][1]

    def load(self, progress: Progress) -> Any:
        return runtime.load_tower(self.model, self.name, self.precision, self.model_dir, progress)

    def load_tokenizer(self, progress: Progress) -> Callable[[str, int], list[int]]:
        from tokenizers import Tokenizer

        path = models.fetch(self.model, "tokenizer.json", self.model_dir, progress)
        # A tokenizer's file may pad and cut texts to a length of its own, which is not the model's.
        settings = json.loads(path.read_bytes()) | {"padding": None, "truncation": None}
        tokenizer: Any = Tokenizer.from_str(json.dumps(settings))
        if hasattr(tokenizer, "compile"):  # tokenizers 1.0 and later
            tokenizer = tokenizer.compile()

        def tokenize(text: str, limit: int) -> list[int]:
            *tokens, end = tokenizer.encode(text[:MAX_TEXT_CHARACTERS].encode(errors="replace").decode()).ids
            return [*tokens[: limit - 1], end]

        return tokenize


@dataclass(frozen=True)
class Dinov2(Pretrained):
    name = "dinov2"
    model = models.DINOV2
    width = 768
    seconds = 0.08
    patches: int = 196
    """About how many patches of 14 pixels cover the image, which keeps its shape and is not cropped."""

    @property
    def space(self) -> str:
        return f"{super().space} {self.patches}"

    def encode(self, source: Path) -> np.ndarray:
        image = read_pixels(source, DECODED_SIDE)
        rows = min(max(1, round(math.sqrt(self.patches * image.height / image.width))), self.patches)
        size = 14 * round(self.patches / rows), 14 * rows
        return self.loaded()(input=np.asarray(image.resize(size, Image.Resampling.BICUBIC)))


class Siglip(Pretrained):
    name = "siglip"
    model = models.SIGLIP
    width = 768
    seconds = 0.28

    def encode(self, source: Path) -> np.ndarray:
        image = read_pixels(source, DECODED_SIDE).resize((224, 224), Image.Resampling.BICUBIC)
        return _unit(self.loaded()(input=np.asarray(image)))


class SiglipText(Pretrained):
    name = "siglip-text"
    model = models.SIGLIP
    width = 768
    seconds = 0.1
    length = 64

    def load(self, progress: Progress) -> Any:
        return super().load(progress), self.load_tokenizer(progress)

    def encode(self, source: str) -> np.ndarray:
        network, tokenize = self.loaded()
        tokens = tokenize(source, self.length)
        # SigLIP was trained on texts padded with their end mark.
        return _unit(network(input=np.array(tokens + tokens[-1:] * (self.length - len(tokens)), np.int64)))


@dataclass(frozen=True)
class MiniLm(Pretrained):
    name = "minilm"
    model = models.MINILM
    width = 384
    seconds = 0.01
    length = 256
    precision: str = "float32"

    @property
    def space(self) -> str:
        return f"{super().space} unpadded {self.length}"

    def load(self, progress: Progress) -> Any:
        graph = models.fetch(self.model, "onnx/model.onnx", self.model_dir, progress)
        return runtime.Network(graph), self.load_tokenizer(progress)

    def encode(self, source: str) -> np.ndarray:
        network, tokenize = self.loaded()
        tokens = np.array([tokenize(source, self.length)], np.int64)
        states = network(input_ids=tokens, attention_mask=np.ones_like(tokens), token_type_ids=0 * tokens)
        return _unit(states[0].mean(axis=0))


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)
