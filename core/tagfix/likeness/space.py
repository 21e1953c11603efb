"""The images as points in a few dimensions, where a dot product says how alike two of them are."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from tagfix.model.contract import View
from tagfix.model.features.looks import Looks
from tagfix.model.numerics import unit_rows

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
    def of(cls, image_ids: np.ndarray, views: Mapping[str, View]) -> "Space":
        """Images are alike here as they are when a verdict speaks for similar ones."""
        points = Looks(views, len(image_ids), seed=0).points[:, 1:]
        dense = [view.present for view in views.values() if isinstance(view.features, np.ndarray)]
        present = np.any([np.zeros(len(image_ids), bool), *dense], axis=0)
        return cls(image_ids[present], unit_rows(points[present]))

    @cached_property
    def landmarks(self) -> np.ndarray:
        """The rows of a random sample, or all of them in a small collection."""
        return np.sort(np.random.default_rng(0).permutation(len(self.points))[:LANDMARKS])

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
        if len(self.points) < 3:
            return np.arange(len(self.points))
        landmark_ranks = np.argsort(leaves_list(linkage(self.points[self.landmarks], "ward")))
        return np.argsort(np.lexsort(landmark_ranks[self.nearest_landmarks].T[::-1]))
