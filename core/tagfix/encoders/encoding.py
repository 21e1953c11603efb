"""What an encoder is, and how the workers encode what its cache lacks, in batches."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from tagfix.encoders.cache import FeatureCache, RegionCache, fingerprint
from tagfix.errors import TagfixError
from tagfix.model.contract import View
from tagfix.progress import Progress
from tagfix.workers import Workers

if TYPE_CHECKING:
    from PIL import Image

BATCH_SECONDS = 0.5
"""Short enough for Cancel to feel prompt, and long enough to outweigh the trip to a worker."""
DECODING_SECONDS = 0.02
SAVING_SECONDS = 0.2
"""Batches that end sooner, as those of small files do, are saved together, since each flush takes a while."""


class Encoder(ABC):
    """Turns one input into one row, whatever else is encoded. It is sent to workers, so it holds no model."""

    name: ClassVar[str]
    width: ClassVar[int]
    seconds: ClassVar[float]
    """Roughly what one input takes on one core."""
    regions: ClassVar[int] = 0
    """So many parts of the picture follow its features in what `encode` gives, each as wide."""

    @property
    @abstractmethod
    def space(self) -> str:
        """Names the meaning of the features. A model learned in one space fits no other."""

    @property
    def variant(self) -> str:
        """What else changes the numbers, though too little to matter to a model."""
        return ""

    def resident(self) -> Self:
        """The same encoder for a search: its model stays in memory beside the one that a run uses."""
        return self

    def prepare(self, progress: Progress) -> None:  # noqa: B027
        """Fetch what encoding needs. Called once before the workers start, if there is anything to do."""

    @abstractmethod
    def encode(self, source: Any) -> np.ndarray:
        """The features of a text, or of an image: a `Path`, which a cluster checks that its workers see."""

    def finish(self, rows: np.ndarray) -> np.ndarray:
        """Complete what `encode` gave for several inputs, where arithmetic on all at once is faster."""
        return rows

    def store(self, cache: Path) -> FeatureCache:
        """This encoder's part of the cache folder."""
        folder = cache / f"{self.name}-{fingerprint(self.space, self.variant)}"
        return (
            RegionCache(folder, self.width, self.regions)
            if self.regions
            else FeatureCache(folder, self.width)
        )


class Unreadable(Exception):
    """One input cannot be encoded. Unlike a missing model, that does not stop the run."""


def read_pixels(path: Path, max_side: int) -> "Image.Image":
    """As `load_image`, but raises `Unreadable`."""
    from tagfix.images import load_image

    try:
        return load_image(path, max_side)
    except TagfixError as error:
        raise Unreadable(str(error).removeprefix(f"{path}: ")) from error


def uncached(keys: Sequence[str], rows: np.ndarray) -> dict[str, list[int]]:
    """Where each key that has no row yet occurs. The key "" stands for no input."""
    places: dict[str, list[int]] = {}
    for place in np.flatnonzero(rows < 0).tolist():
        if keys[place]:
            places.setdefault(keys[place], []).append(place)
    return places


def encode_all(
    encoder: Encoder,
    keys: Sequence[str],
    source_at: Callable[[int], Path | str],
    stage: str,
    cache: Path,
    workers: Workers,
    progress: Progress,
) -> tuple[View, dict[int, str]]:
    """A view with a row for each key, and for each unreadable row the reason.

    `source_at(row)` gives the image or text whose features are cached under `keys[row]`.
    """
    rows, failures = encode_missing(encoder, keys, source_at, stage, cache, workers, progress)
    return encoder.store(cache).view(rows, progress), failures


def encode_missing(
    encoder: Encoder,
    keys: Sequence[str],
    source_at: Callable[[int], Path | str],
    stage: str,
    cache: Path,
    workers: Workers,
    progress: Progress,
) -> tuple[np.ndarray, dict[int, str]]:
    """As `encode_all`, but gives (keys,) rows in the encoder's cache, or -1, in place of the view."""
    store = encoder.store(cache)
    rows = store.find(keys)
    failures: dict[int, str] = {}
    if waiting := list(uncached(keys, rows).values()):
        encoder.prepare(progress)
        size = max(1, round(BATCH_SECONDS / (encoder.seconds + DECODING_SECONDS)))
        batches = (waiting[start : start + size] for start in range(0, len(waiting), size))
        tasks = ([source_at(places[0]) for places in batch] for batch in batches)
        progress.step(stage, 0, len(waiting))
        start = 0
        for results in _gathered(workers.map(_encode_batch, encoder, tasks)):
            done, features = [], []
            for places, result in zip(waiting[start : start + len(results)], results, strict=True):
                if isinstance(result, str):
                    failures |= dict.fromkeys(places, result)
                else:
                    done.append(places)
                    features.append(result)
            added = store.add([keys[places[0]] for places in done], np.array(features))
            for places, row in zip(done, added, strict=True):
                rows[places] = row
            start += len(results)
            progress.step(stage, start, len(waiting))
    return rows, failures


def _gathered(batches: Iterable[list[np.ndarray | str]]) -> Iterator[list[np.ndarray | str]]:
    """The first batch at once, and then all that have come in each `SAVING_SECONDS`."""
    gathered: list[np.ndarray | str] = []
    due = 0.0
    for batch in batches:
        gathered += batch
        if time.monotonic() >= due:
            yield gathered
            gathered, due = [], time.monotonic() + SAVING_SECONDS
    if gathered:
        yield gathered


def _encode_batch(encoder: Encoder, sources: list[Path | str]) -> list[np.ndarray | str]:
    results: list[np.ndarray | str] = []
    for source in sources:
        try:
            results.append(encoder.encode(source))
        except Unreadable as error:
            results.append(str(error))
    if places := [place for place, result in enumerate(results) if not isinstance(result, str)]:
        for place, row in zip(places, encoder.finish(np.array([results[p] for p in places])), strict=True):
            results[place] = row
    return results
