"""How well each image's features fit a text's, or those of some examples."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tagfix.model.features.regions import Regions
from tagfix.model.numerics import unit_rows

BLOCK_ROWS = 128
"""Few enough to stay in the processor's cache."""
ROWS_FOR_MEAN = 2_000
LOOKED_INTO = 2_000
"""The regions of so many images, those that fit best as a whole, are searched too."""
REGION_WEIGHT = 0.5


@dataclass(frozen=True)
class SearchIndex:
    features: np.ndarray
    """As they lie in the cache, which may hold rows of other images too."""
    rows: np.ndarray
    """Each image's row, or -1."""

    def dot(self, vector: np.ndarray) -> np.ndarray:
        """Each image's dot product with the vector; NaN for one without features."""
        vector = vector.astype(np.float32)
        return self._by_image([block @ vector for block in self._blocks()])

    def likeness(self, examples: np.ndarray) -> np.ndarray:
        """Each image's mean cosine with the examples. What all images share, their mean, does not count."""
        centred = examples.astype(np.float32) - self._mean
        direction = np.mean(centred / _nonzero(np.linalg.norm(centred, axis=1, keepdims=True)), axis=0)
        return (self.dot(direction) - self._mean @ direction) / self._lengths

    @cached_property
    def _mean(self) -> np.ndarray:
        rows = self.rows[self.rows >= 0]
        return self.features[rows[:: len(rows) // ROWS_FOR_MEAN + 1]].mean(axis=0, dtype=np.float32)

    @cached_property
    def _lengths(self) -> np.ndarray:
        centred = (block - self._mean for block in self._blocks())
        return _nonzero(np.sqrt(self._by_image([np.einsum("ij,ij->i", block, block) for block in centred])))

    def _by_image(self, by_block: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([*by_block, [np.nan]], dtype=np.float32)[self.rows]

    def _blocks(self) -> Iterator[np.ndarray]:
        features = np.asarray(self.features)
        for start in range(0, len(features), BLOCK_ROWS):
            yield _as_float32(features[start : start + BLOCK_ROWS])


def with_best_regions(scores: np.ndarray, regions: Regions, direction: np.ndarray) -> np.ndarray:
    """The whole pictures' scores, raised where one region fits the direction, as a small thing's does."""
    if regions.count == 1:
        return scores
    best = np.argsort(-scores)[: min(LOOKED_INTO, np.isfinite(scores).sum())]
    centre, chosen, raised = regions.sample(ROWS_FOR_MEAN).mean(axis=0), regions.take(best), scores.copy()
    for rows in chosen.blocks(4 * BLOCK_ROWS):
        cosines = unit_rows(chosen.vectors(rows) - centre) @ unit_rows(direction)
        raised[best[rows]] += REGION_WEIGHT * cosines.max(axis=1).clip(0)
    return raised


def _as_float32(block: np.ndarray) -> np.ndarray:
    """NumPy widens float16 one number at a time, which would take most of a search's time."""
    if block.dtype != np.float16:
        return block.astype(np.float32)
    bits = block.view(np.int16).astype(np.int32)
    # Move the exponent and the fraction to their places, keep one sign bit, and correct the exponent's bias.
    bits <<= 13
    bits &= ~0x7000_0000
    widened = bits.view(np.float32)
    widened *= np.float32(2.0 ** (127 - 15))
    return widened


def _nonzero(lengths: np.ndarray) -> np.ndarray:
    return np.maximum(lengths, 1e-6)
