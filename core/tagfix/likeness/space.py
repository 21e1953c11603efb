"""The images as points in a few dimensions, where a dot product says how alike two of them are."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from tagfix.model.contract import View

DIMENSIONS = 48
LANDMARKS = 2000
NEIGHBOURS = 4
ROWS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Space:
    """Work that grows faster than the collection is done on landmarks, and the other images follow those."""

    image_ids: np.ndarray
    """Of the images that have features."""
    points: np.ndarray
    """(images, dimensions), with rows of unit length."""

    @classmethod
    def of(cls, image_ids: np.ndarray, views: Iterable[View]) -> "Space":
        """Word counts are used only where there is nothing else."""
        views = [view for view in views if view.present.any()]
        views = [view for view in views if isinstance(view.features, np.ndarray)] or views
        if not views:
            return cls(image_ids[:0], np.zeros((0, 1), np.float32))
        present = np.any([view.present for view in views], axis=0)
        return cls(image_ids[present], _unit_rows(np.hstack([_reduced(view)[present] for view in views])))

    @cached_property
    def landmarks(self) -> np.ndarray:
        """The rows of a random sample, or all of them in a small collection."""
        return _sample(np.arange(len(self.points)))

    @cached_property
    def nearest_landmarks(self) -> np.ndarray:
        """(images, neighbours): places in `landmarks`, the nearest first."""
        landmarks, count = self.points[self.landmarks], min(NEIGHBOURS, len(self.landmarks))
        nearest = np.zeros((len(self.points), count), np.int32)
        for start in range(0, len(self.points), ROWS_AT_ONCE):
            cosines = self.points[start : start + ROWS_AT_ONCE] @ landmarks.T
            for place in range(count):
                best = nearest[start : start + ROWS_AT_ONCE, place] = cosines.argmax(axis=1)
                cosines[np.arange(len(best)), best] = -np.inf
        return nearest

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each image's place in an order that keeps similar ones together: the leaves of a cluster tree."""
        if len(self.points) < 2:
            return np.zeros(len(self.points), np.int64)
        landmark_ranks = np.argsort(leaves_list(linkage(self.points[self.landmarks], "ward")))
        return np.argsort(np.lexsort(landmark_ranks[self.nearest_landmarks].T[::-1]))


def _reduced(view: View) -> np.ndarray:
    """On the principal axes of a sample, at unit length. Zeros for an image that lacks the view."""
    sample = view.features[_sample(np.flatnonzero(view.present))].astype(np.float32)
    mean = np.asarray(sample.mean(axis=0)).ravel()
    # Subspace iteration needs only products, so it serves sparse and very wide features too.
    axes = np.random.default_rng(0).standard_normal((len(mean), DIMENSIONS), np.float32)
    for _ in range(3):
        axes = np.linalg.qr(sample.T @ (sample @ axes - mean @ axes))[0]
    starts = range(0, len(view.present), ROWS_AT_ONCE)
    parts = [view.features[start : start + ROWS_AT_ONCE].astype(np.float32) @ axes for start in starts]
    return _unit_rows(np.concatenate(parts) - mean @ axes) * view.present[:, None]


def _sample(rows: np.ndarray) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(rows)[:LANDMARKS])


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-12))
