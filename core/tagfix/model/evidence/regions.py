"""The collection's own tags, learned on the parts of each picture that fit the tag's name best.

Each tag pools a picture's regions by their fit to its name, and gets a linear discriminant on that. One
covariance, that of all regions, serves every tag, so a thousand tags need no thousand inversions.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from tagfix.model.contract import NewImages
from tagfix.model.evidence.base import REGIONS, Evidence, Scale, Score, Task, only_where
from tagfix.model.evidence.ridge import penalty_for
from tagfix.model.features.names import SAMPLED_REGIONS, SHARPNESS, Matcher, Names
from tagfix.model.features.regions import Regions, Rows
from tagfix.model.numerics import blocks, principal_axes, unit_rows

DIMENSIONS = 256
BLOCK_PAIRS = 8192
PENALTY_FACTOR = 2.0


@dataclass(frozen=True)
class _Pooling:
    matcher: Matcher
    axes: np.ndarray
    """(width, dimensions): the regions' principal axes."""

    def blocks(self, regions: Regions) -> list[slice]:
        return blocks(len(regions.places), int(np.clip(BLOCK_PAIRS // len(self.matcher.directions), 8, 64)))

    def pool(self, regions: Regions, rows: Rows) -> np.ndarray:
        """(images, tags, dimensions), at unit length."""
        vectors = self.matcher.centred(regions, rows)
        attention = softmax(SHARPNESS * self.matcher.cosines(vectors), axis=1)
        reduced = (vectors.reshape(-1, len(self.axes)) @ self.axes).reshape(*vectors.shape[:2], -1)
        return unit_rows(attention.transpose(0, 2, 1) @ reduced)


@dataclass(frozen=True)
class _Discriminants:
    pooling: _Pooling
    precisions: np.ndarray
    """(dimensions,)"""
    means: np.ndarray
    sums: np.ndarray
    """Both are (tags, dimensions). The sums weigh each image by its target less the tag's rate."""
    scale: Scale

    def scores(self, regions: Regions, rows: Rows, own: np.ndarray | float = 0) -> np.ndarray:
        """(images, tags). `own` is the weight with which each image is in the `sums`."""
        pooled = self.pooling.pool(regions, rows) - self.means
        whitened = pooled * self.precisions
        estimates = np.einsum("itd,td->it", whitened, self.sums) - own * np.einsum(
            "itd,itd->it", whitened, pooled
        )
        return only_where(regions.present[rows], self.scale(self.scale.rates + estimates))


@dataclass(frozen=True)
class RegionRidge(Evidence):
    view = REGIONS
    scores = (Score("log-odds", weight=0.5),)
    discriminants: _Discriminants
    left_out: np.ndarray
    """(images, tags). Unpacking the regions is too slow to do it for each use."""

    @classmethod
    def fit(cls, task: Task) -> list[Self]:
        training, names = task.training, task.training.labels.names
        if names is None or names.regions.count == 1:
            return []
        targets = training.twins.means(training.targets[:, task.columns], training.weights)
        basis = (
            names,
            training.weighing,
            task.columns.tobytes(),
            targets.indices.tobytes(),
            targets.data.tobytes(),
        )
        return [training.prepared.keep(cls, basis, partial(cls._fit, task, names, targets))]

    @classmethod
    def _fit(cls, task: Task, names: Names, targets: sparse.csr_array) -> Self:
        training, stage = task.training, "Learning from the regions"
        axes, variances = training.prepared.keep((cls, "axes"), names, partial(_axes, names))
        pooling = _Pooling(names.matcher.of_tags(task.columns), axes)
        # Twins are one example, for which the first of them stands.
        regions = replace(names.regions, places=names.regions.places[training.twins.firsts])
        weights, tasks = training.weights * regions.present, pooling.blocks(regions)
        parts = task.workers.map(_sums, (pooling, regions, weights, targets), tasks)
        total, of_examples = sum(task.progress.track(stage, parts, len(tasks)), np.zeros(())).astype(
            np.float32
        )
        images = max(float(weights.sum()), 1)
        precisions = 1 / (images * variances + PENALTY_FACTOR * penalty_for(images))
        sums = of_examples - total / images * (weights @ targets)[:, None]
        fitted = _Discriminants(pooling, precisions, total / images, sums, task.scale)
        parts = task.workers.map(_left_out, (fitted, regions, training.twins.totals(weights), targets), tasks)
        return cls(fitted, np.vstack(list(task.progress.track(stage, parts, len(tasks)))))

    def held_out(self, rows: Rows) -> np.ndarray:
        return self.left_out[rows].astype(np.float32)[None]

    def predict(self, images: NewImages) -> np.ndarray | None:
        if (regions := images.regions) is None:
            return None
        fitted = self.discriminants
        return np.vstack([fitted.scores(regions, rows) for rows in fitted.pooling.blocks(regions)])[None]


def _axes(names: Names) -> tuple[np.ndarray, np.ndarray]:
    sample = unit_rows(names.regions.sample(SAMPLED_REGIONS) - names.matcher.centre)
    squares, axes = principal_axes(sample - sample.mean(axis=0))
    return np.ascontiguousarray(axes[:, :DIMENSIONS]), squares[:DIMENSIONS] / len(sample)


def _sums(shared: tuple[_Pooling, Regions, np.ndarray, sparse.csr_array], rows: slice) -> np.ndarray:
    pooling, regions, weights, targets = shared
    pooled = pooling.pool(regions, rows) * weights[rows, None, None]
    return np.array([pooled.sum(axis=0), np.einsum("itd,it->td", pooled, targets[rows].toarray())])


def _left_out(
    shared: tuple[_Discriminants, Regions, np.ndarray, sparse.csr_array], rows: slice
) -> np.ndarray:
    fitted, regions, weights, targets = shared
    own = weights[rows, None] * (targets[rows].toarray() - fitted.scale.rates)
    return fitted.scores(regions, rows, own).astype(np.float16)
