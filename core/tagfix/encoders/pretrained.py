"""The encoders that run a pretrained network."""

import math
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from PIL import Image
from safetensors import safe_open

from tagfix.encoders import models, runtime
from tagfix.encoders.cache import written_whole
from tagfix.encoders.encoding import Encoder, read_pixels
from tagfix.model.numerics import unit_rows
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
    version: ClassVar[int] = 1
    """Raise it when the graph changes: it keys the stored graph and the features."""
    model_dir: str | None = None
    precision: str = field(default_factory=runtime.best_precision)
    slot: str = ""

    @property
    def space(self) -> str:
        return f"{self.name} {self.model.revision} {self.version}"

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
        """The graph is assembled from the publisher's weights on first use, and again if it is damaged."""
        name = f"{self.name}-{self.model.revision[:12]}-{self.precision}-{self.version}.onnx"
        with suppress(Exception):  # ONNX Runtime's errors share no narrower base.
            return runtime.Network(models.models_folder() / name)
        from tagfix.encoders.towers import TOWERS

        weights = self.fetch("model.safetensors", progress)
        progress.step(f"Preparing {self.model.repository}")
        graph = TOWERS[self.name](weights, self.precision).SerializeToString()
        # A home folder that cannot be written costs only this time again.
        with suppress(OSError), written_whole(models.models_folder() / name) as file:
            file.write(graph)
        return runtime.Network(graph)

    def fetch(self, name: str, progress: Progress) -> Path:
        return models.fetch(self.model, name, self.model_dir, progress)

    def load_tokenizer(self, progress: Progress) -> Callable[[str, int], list[int]]:
        """A function from a text and a limit to at most so many tokens, of which the last marks the end."""
        from tokenizers import Tokenizer

        tokenizer: Any = Tokenizer.from_file(str(self.fetch("tokenizer.json", progress)))
        # A tokenizer's file may pad and cut texts to a length of its own, which is not the model's.
        if hasattr(tokenizer, "compile"):  # tokenizers 1.0 and later
            tokenizer.padding = tokenizer.truncation = None
            tokenizer = tokenizer.compile()
        else:
            tokenizer.no_padding()
            tokenizer.no_truncation()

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
        return unit_rows(self.loaded()(input=np.asarray(image)).reshape(-1, self.width)).ravel()


class Siglip2(Siglip):
    name = "siglip2"
    model = models.SIGLIP2
    seconds = 0.29
    regions = 49


class SiglipText(Pretrained):
    name = "siglip-text"
    model = models.SIGLIP
    version = 2
    width = 768
    seconds = 0.08
    length = 64
    padding = 1
    """The token that texts were padded with in training. The network attends to it, so none can be spared."""

    def prepare(self, progress: Progress) -> None:
        """The device was told of with the images."""
        self.loaded(progress)

    def load(self, progress: Progress) -> Any:
        weights = safe_open(self.fetch("model.safetensors", progress), "numpy")
        table = weights.get_slice("text_model.embeddings.token_embedding.weight")
        return super().load(progress), self.load_tokenizer(progress), table

    def encode(self, source: str) -> np.ndarray:
        network, tokenize, table = self.loaded()
        tokens = tokenize(source.lower(), self.length)
        tokens += [self.padding] * (self.length - len(tokens))
        return unit_rows(network(input=np.vstack([table[token : token + 1] for token in tokens])))


class Siglip2Text(SiglipText):
    name = "siglip2-text"
    model = models.SIGLIP2
    padding = 0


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
        graph = self.fetch("onnx/model.onnx", progress)
        return runtime.Network(graph), self.load_tokenizer(progress)

    def encode(self, source: str) -> np.ndarray:
        network, tokenize = self.loaded()
        tokens = np.array([tokenize(source, self.length)], np.int64)
        states = network(input_ids=tokens, attention_mask=np.ones_like(tokens), token_type_ids=0 * tokens)
        return unit_rows(states[0].mean(axis=0))
