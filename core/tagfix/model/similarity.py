"""How alike two images are, for passing a verdict on one to the other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from tagfix.model.contract import View
from tagfix.model.features.projection import DenseSpace, Features
from tagfix.model.numerics import blocks, unit_rows

DIMENSIONS = 48
SHARPNESS = 2.5
CONSTANT, LINEAR, LOCAL, TAGS = 0.2, 0.4, 0.15, 0.25
"""The kernel's parts: all images are alike, by their cosine, if they are close, and by their given tags."""


@dataclass(frozen=True)
class Similarity:
    """A kernel that is at most 1."""

    points: np.ndarray
    tags: sparse.csr_array
    """Both have rows of unit length, or zeros."""

    @classmethod
    def of(cls, views: Sequence[Features], given: sparse.csr_array) -> "Similarity":
        """Each of the dense `views` is centred and on its principal axes, the largest first."""
        dense = [view[:, :DIMENSIONS] for view in views if isinstance(view, np.ndarray)]
        points = np.zeros((given.shape[0], sum(view.shape[1] for view in dense)), np.float32)
        for rows in blocks(len(points) * bool(dense), 16_384):
            points[rows] = unit_rows(np.hstack([unit_rows(view[rows].astype(np.float32)) for view in dense]))
        return cls(points, given).with_tags(given)

    @classmethod
    def of_views(cls, views: Sequence[View], given: sparse.csr_array, seed: int) -> "Similarity":
        """The same from the raw features, without the work of an iteration."""
        reduced = []
        for view in views:
            if isinstance(view.features, np.ndarray) and view.present.sum() > 1:
                space = DenseSpace.fit(view, seed, kernel=False)
                space = replace(space, axes=space.axes[:, :DIMENSIONS])
                parts = [space.reduce(view.features[rows]) for rows in blocks(len(view.present))]
                reduced.append(np.concatenate(parts))
        return cls.of(reduced, given)

    def with_tags(self, given: sparse.csr_array) -> "Similarity":
        lengths = np.sqrt(np.maximum(np.diff(given.indptr), 1), dtype=np.float32)
        return Similarity(self.points, sparse.csr_array(given * (1 / lengths[:, None])))

    def between(self, rows: slice | np.ndarray, others: np.ndarray) -> np.ndarray:
        cosines = self.points[rows] @ self.points[others].T
        shared_tags = self._shared_tags(rows, others)
        return CONSTANT + LINEAR * cosines + LOCAL * np.exp(SHARPNESS * (cosines - 1)) + TAGS * shared_tags

    def _shared_tags(self, rows: slice | np.ndarray, others: np.ndarray) -> np.ndarray:
        """Only the few tags that the others have can be shared, so that side is dense."""
        theirs = self.tags[others]
        used = np.unique(theirs.indices)
        return np.asarray(self.tags[rows][:, used] @ theirs[:, used].toarray().T)
