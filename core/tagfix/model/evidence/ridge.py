"""A ridge regression on each view, for all the tags at once."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse

from tagfix.model.contract import NewImages
from tagfix.model.evidence.base import Evidence, Scale, Score, Task, only_where
from tagfix.model.features.groups import Groups
from tagfix.model.features.projection import Matrix, Projected, WordSpace
from tagfix.model.features.regions import Rows
from tagfix.model.numerics import blocks, inverse_root, unit_rows

PENALTY = 6.0
"""For 5,000 images. It grows with the cube root of their number."""
FREE_CONSTANT = 1e-4
FIRST_WEIGHT = 1.5


def penalty_for(images: float) -> float:
    return PENALTY * (max(images, 20) / 5000) ** (1 / 3)


def leave_out(fitted: np.ndarray, targets: np.ndarray, leverage: np.ndarray) -> np.ndarray:
    """What a ridge regression would have said of each image without it."""
    return (fitted - leverage * targets) / np.maximum(1 - leverage, 1e-3)


@dataclass(frozen=True)
class Regression:
    """All that does not depend on the tags. A group is one example, with its mean features and tags."""

    features: Projected
    groups: Groups
    weights: np.ndarray
    inverse: np.ndarray
    """(1 + dimensions, 1 + dimensions), with the constant first."""
    leverage: np.ndarray
    """(images,): that of each image's whole group."""

    @classmethod
    def of(cls, task: Task, view: str) -> "Regression":
        return task.training.prepared.keep(
            (cls, view), task.training.weighing, partial(cls._make, task, view)
        )

    @classmethod
    def _make(cls, task: Task, view: str) -> "Regression":
        training, stage = task.training, "Preparing the regressions"
        groups: Groups = training.twins
        if training.settings.assume.get("twins") is not False:
            groups = groups.joined(training.prepared.copies[view])
        features = _group_means(training.prepared.views[view], groups)
        attention, tasks = training.attention * features.present, blocks(len(features.present))
        weights = attention * groups.shares(attention)
        parts = task.workers.map(_gram, (features, weights), tasks)
        gram = sum(task.progress.track(stage, parts, len(tasks)), np.zeros(()))
        penalties = np.append(FREE_CONSTANT, np.full(len(gram) - 1, penalty_for(weights.sum())))
        root = inverse_root(gram + np.diag(penalties))
        parts = task.workers.map(_leverage, (features, root.T.astype(np.float32, order="C")), tasks)
        leverage = np.concatenate(list(task.progress.track(stage, parts, len(tasks))))
        return cls(features, groups, weights, root.T @ root, leverage * groups.totals(weights))


@dataclass(frozen=True)
class Ridge(Evidence):
    view: str
    scores: tuple[Score, ...]
    regression: Regression
    planes: np.ndarray
    """(1 + dimensions, tags)"""
    targets: sparse.csr_array
    """(images, tags): the mean of each image's group."""
    scale: Scale

    @classmethod
    def fit(cls, task: Task) -> list[Self]:
        return [cls.on(view, task) for view in task.training.prepared.views]

    @classmethod
    def on(cls, view: str, task: Task) -> Self:
        regression, targets = Regression.of(task, view), task.training.targets[:, task.columns]
        weighted = sparse.csr_array(targets * regression.weights[:, None])
        tasks = blocks(len(regression.weights), 8192)
        parts = task.workers.map(_moments, (regression.features, weighted), tasks)
        moments = sum(task.progress.track("Learning", parts, len(tasks)), np.zeros(()))
        written = view == "text" or isinstance(regression.features.space, WordSpace)
        scores = Score("log-odds", written=written), Score("linear", written=written, obviousness=True)
        if view == next(iter(task.training.prepared.views)):
            scores = Score("log-odds", weight=FIRST_WEIGHT), Score("linear", obviousness=True)
        planes = (regression.inverse @ moments).astype(np.float32)
        return cls(
            view, scores, regression, planes, regression.groups.means(targets, regression.weights), task.scale
        )

    def estimates(self, rows: Rows) -> np.ndarray:
        """(rows, tags): the held-out estimates of the targets."""
        fitted = self.regression.features.rows(rows) @ self.planes[1:] + self.planes[0]
        return leave_out(fitted, self.targets[rows].toarray(), self.regression.leverage[rows, None])

    def held_out(self, rows: Rows) -> np.ndarray:
        return only_where(
            self.regression.features.present[rows],
            self._scores(self.estimates(rows), self.targets[rows].toarray()),
        )

    def predict(self, images: NewImages) -> np.ndarray | None:
        if (view := images.views.get(self.view)) is None:
            return None
        features = self.regression.features.space.reduce(view.features)
        return only_where(view.present, self._scores(features @ self.planes[1:] + self.planes[0]))

    def _scores(self, estimates: np.ndarray, left_out: np.ndarray | float = 0) -> np.ndarray:
        # The log-odds tell unlikely images apart, and the linear score the likely ones.
        return np.array([self.scale(estimates, left_out), self.scale.linear(estimates, left_out)])


def _group_means(view: Projected, groups: Groups) -> Projected:
    rows = groups.grouped[view.present[groups.grouped]]
    if not len(rows):
        return view
    if not isinstance(view.reduced, np.ndarray):
        words = groups.means(view.reduced, view.present) * view.present[:, None].astype(np.float32)
        return replace(view, reduced=sparse.csr_array(words))
    members, reduced = Groups(np.unique(groups.ids[rows], return_inverse=True)[1]), view.reduced.copy()
    reduced[rows] = unit_rows(members.summing(np.ones(len(rows))) @ view.rows(rows))[members.ids]
    return replace(view, reduced=reduced)


def _with_constant(features: Matrix) -> Matrix:
    ones = np.ones((features.shape[0], 1), np.float32)
    return (
        np.hstack([ones, features])
        if isinstance(features, np.ndarray)
        else sparse.hstack([ones, features], "csr")
    )


def _dense(matrix: Matrix) -> np.ndarray:
    return (matrix if isinstance(matrix, np.ndarray) else matrix.toarray()).astype(float)


def _gram(shared: tuple[Projected, np.ndarray], rows: slice) -> np.ndarray:
    features, weights = shared
    scaled = _with_constant(features.rows(rows)) * np.sqrt(weights[rows, None])
    return _dense(scaled.T @ scaled)


def _leverage(shared: tuple[Projected, np.ndarray], rows: slice) -> np.ndarray:
    features, root = shared
    return np.square(features.rows(rows) @ root[1:] + root[0]).sum(axis=1)


def _moments(shared: tuple[Projected, sparse.csr_array], rows: slice) -> np.ndarray:
    features, weighted = shared
    # Most images have none of a few tags, which makes learning one tag quick.
    used = rows.start + np.flatnonzero(np.diff(weighted.indptr[rows.start : rows.stop + 1]))
    return _dense(weighted[used].T @ _with_constant(features.rows(used))).T
