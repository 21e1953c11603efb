"""How alike images look, in few enough numbers to learn from a handful of verdicts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tagfix.model.contract import View
from tagfix.model.features.prepared import usable_views
from tagfix.model.features.projection import DenseSpace
from tagfix.model.numerics import blocks, unit_rows

DIMENSIONS = 32
"""For each dense view."""
CONSTANT_SHARE = 0.4
"""Of a point's squared length, the part that is the same for all images."""


@dataclass(frozen=True, eq=False)
class Looks:
    """Nothing is computed until it is needed, which is only once there are verdicts."""

    views: Mapping[str, View]
    images: int
    seed: int

    @cached_property
    def points(self) -> np.ndarray:
        """(images, 1 + dimensions), at unit length: a constant, then the views' largest principal axes."""
        return self.of(self.views, self.images)

    @cached_property
    def in_random_order(self) -> np.ndarray:
        return np.random.default_rng(self.seed).permutation(self.images)

    def of(self, views: Mapping[str, View], images: int) -> np.ndarray:
        """The points of other images, which may lack some of the views."""
        width = sum(space.axes.shape[1] for space in self._spaces.values())
        points, start = np.zeros((images, 1 + width), np.float32), 1
        for name, space in self._spaces.items():
            axes = slice(start, start := start + space.axes.shape[1])
            for rows in blocks(images * (name in views)):
                points[rows, axes] = (
                    space.reduce(views[name].features[rows]) * views[name].present[rows, None]
                )
        points = (1 - CONSTANT_SHARE) ** 0.5 * unit_rows(points)
        points[:, 0] = CONSTANT_SHARE**0.5
        return points

    @cached_property
    def _spaces(self) -> dict[str, DenseSpace]:
        dense = [
            name for name in usable_views(self.views) if isinstance(self.views[name].features, np.ndarray)
        ]
        spaces = {name: DenseSpace.fit(self.views[name], self.seed) for name in dense}
        return {name: replace(space, axes=space.axes[:, :DIMENSIONS]) for name, space in spaces.items()}
