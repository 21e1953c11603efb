"""The parts of each picture as vectors in the space of the names, packed to a third of a byte a number."""

import math
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from tagfix.model.numerics import blocks, unit_rows

Rows: TypeAlias = slice | np.ndarray

LEVELS, DIGITS = 6, 3
"""A byte holds three numbers of six levels each."""
LEVEL_STEP = 0.733
"""In standard deviations. For normal numbers and six even levels, this step loses least."""
_PLACE_VALUES = LEVELS ** np.arange(DIGITS)
_DECODED = (np.arange(256)[:, None] // _PLACE_VALUES % LEVELS - (LEVELS - 1) / 2).astype(np.float32)


def packed_type(regions: int, width: int) -> np.dtype:
    """One picture: the mean of its regions, and each region's difference from it."""
    codes = "codes", "u1", (regions, math.ceil(width / DIGITS))
    return np.dtype([("mean", "<f2", (width,)), ("steps", "<f2", (regions,)), codes])


def pack(vectors: np.ndarray) -> np.ndarray:
    """(images, regions, width) to (images,) of `packed_type`. The regions run row by row over a square."""
    images, regions, width = vectors.shape
    packed, vectors = np.zeros(images, packed_type(regions, width)), unit_rows(vectors)
    packed["mean"] = mean = vectors.mean(axis=1)
    differences = np.pad(vectors - mean[:, None], [(0, 0), (0, 0), (0, -width % DIGITS)])
    packed["steps"] = steps = LEVEL_STEP * np.sqrt(np.square(differences).sum(axis=2) / width)
    levels = np.floor(differences / steps.clip(1e-9)[..., None] + LEVELS / 2).clip(0, LEVELS - 1)
    packed["codes"] = levels.reshape(images, regions, -1, DIGITS) @ _PLACE_VALUES
    return packed


@dataclass(frozen=True, eq=False)
class Regions:
    stored: np.ndarray
    """(stored,) of `packed_type`, or (stored, width) where the whole picture is the only region.
    It may be a read-only memory map."""
    places: np.ndarray
    """(images,): each image's place in `stored`, or -1 if it has none."""

    @classmethod
    def of(cls, stored: np.ndarray) -> "Regions":
        return cls(stored, np.arange(len(stored)))

    @property
    def count(self) -> int:
        """How many regions a picture has."""
        return self.stored.dtype["steps"].shape[0] if self.stored.dtype.names else 1

    @property
    def present(self) -> np.ndarray:
        return self.places >= 0

    def take(self, rows: Rows) -> "Regions":
        return replace(self, places=self.places[rows])

    def vectors(self, rows: Rows) -> np.ndarray:
        """(images, regions, width), near unit length. An image that has none gets another's."""
        stored = np.asarray(self.stored[self.places[rows].clip(0)])
        if not stored.dtype.names:
            return stored.astype(np.float32)[:, None]
        mean = stored["mean"].astype(np.float32)
        vectors = _DECODED.take(stored["codes"], axis=0).reshape(len(stored), self.count, -1)
        vectors = vectors[..., : mean.shape[1]]
        vectors *= stored["steps"].astype(np.float32)[..., None]
        vectors += mean[:, None]
        return vectors

    def blocks(self, regions: int) -> list[slice]:
        """Of images, with about so many regions each."""
        return blocks(len(self.places), regions // self.count)

    def sample(self, regions: int) -> np.ndarray:
        """(about so many regions, width), from pictures all over the collection."""
        rows = np.flatnonzero(self.present)
        vectors = self.vectors(rows[:: 1 + len(rows) * self.count // regions])
        return vectors.reshape(-1, vectors.shape[2])
