"""What an image's other tags say, once they have been cleaned by the image's content alone.

Cleaned with each other's help, they would carry a tag's own state back into its evidence.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse

from tagfix.keys import find
from tagfix.model.contract import NewImages
from tagfix.model.evidence.base import TAGS, Evidence, Scale, Score, Task
from tagfix.model.evidence.ridge import FREE_CONSTANT, Ridge, leave_out
from tagfix.model.features.regions import Rows
from tagfix.model.numerics import blocks
from tagfix.model.sources.tagger import Tagger
from tagfix.model.training import Training

MOST_FREQUENT = 400
LEAST_EXAMPLES = 3
PENALTY = 10.0
USUAL_KEEP, USUAL_FALSE = 0.75, 0.07
"""The rates by which the tags are cleaned. The second is a share of the tag's own rate."""
SURPRISE_SCALE = 1.5


def frequent_tags(training: Training) -> np.ndarray:
    """The columns of the tags that count as an image's other tags. Classes have none.

    Nor are there any beside a user's scores alone: with no content to check them, they could do harm.
    """
    only_scores = training.labels.scores and not training.prepared.views
    examples = training.examples * (not (training.classes.strength or only_scores))
    commonest = np.argsort(-examples, kind="stable")[:MOST_FREQUENT]
    return np.sort(commonest[examples[commonest] >= LEAST_EXAMPLES])


@dataclass(frozen=True)
class _Cleaner:
    """Bayes' rule with the usual rates, on the mean of the dense views' regressions."""

    ridges: list[Ridge]
    tagger: Tagger
    targets: sparse.csr_array
    scale: Scale

    @classmethod
    def of(cls, task: Task) -> "_Cleaner":
        training = task.training
        views = [
            name for name, view in training.prepared.views.items() if isinstance(view.reduced, np.ndarray)
        ]
        ridges = [Ridge.on(view, task) for view in views or training.prepared.views]
        return cls(ridges, training.tagger, training.targets[:, task.columns], task.scale)

    def clean(self, rows: Rows) -> np.ndarray:
        """(2, rows, tags): the chances P, and the surprises P − s: what the content did not foresee."""
        targets = self.targets[rows].toarray()
        total, count = np.zeros_like(targets), np.zeros((len(targets), 1), np.float32)
        for ridge in self.ridges:
            present = ridge.regression.features.present[rows, None]
            total, count = total + present * ridge.estimates(rows), count + present
        estimates = np.where(count > 0, total / count.clip(1), self.scale.rates)
        content = np.minimum(np.maximum(estimates, 0) / USUAL_KEEP + 0.05 * self.scale.rates, 0.97)
        looked_at = np.where(
            self.tagger.other_tags(rows, targets) > 0.5, 1, np.float32(self.tagger.looked_at)
        )
        keep, false = USUAL_KEEP * looked_at, USUAL_FALSE * self.scale.rates * looked_at
        if_given = content * keep / (content * keep + (1 - content) * false)
        if_not = content * (1 - keep) / (content * (1 - keep) + (1 - content) * (1 - false))
        presence = if_not + targets * (if_given - if_not)
        return np.array([presence, presence - content], np.float32)


@dataclass(frozen=True)
class _Predictors:
    """The frequent tags of all the images, as the features of two regressions."""

    columns: np.ndarray
    features: np.ndarray
    """(2, images, 1 + frequent tags), with a constant first."""
    inverses: np.ndarray
    leverage: np.ndarray
    """(2, images)"""

    @classmethod
    def make(cls, task: Task) -> "_Predictors":
        weights, stage = task.training.weights, "Comparing the tags"
        tasks = blocks(len(weights))
        small = len(weights) * len(task.columns) < 10**7
        features = np.ones((2, len(weights), 1 + len(task.columns)), np.float32 if small else np.float16)
        results = task.workers.map(_Cleaner.clean, _Cleaner.of(task), tasks)
        for rows, cleaned in zip(tasks, task.progress.track(stage, results, len(tasks)), strict=True):
            features[:, rows, 1:] = cleaned
        parts = task.workers.map(_gram, (features, weights), tasks)
        penalty = np.diag(np.append(FREE_CONSTANT, np.full(len(task.columns), PENALTY)))
        inverses = np.linalg.inv(sum(task.progress.track(stage, parts, len(tasks))) + penalty).astype(
            np.float32
        )
        parts = task.workers.map(_leverage, (features, inverses), tasks)
        return cls(
            task.columns, features, inverses, np.hstack(list(task.progress.track(stage, parts, len(tasks))))
        )


@dataclass(frozen=True)
class OtherTags(Evidence):
    view = TAGS
    scores = (
        Score("log-odds", written=True),
        Score("surprise", written=True),
        # More tags than expected may mean no room for another, or a diligent tagger.
        Score("surplus", weight=0, signed=True, written=True),
        Score("surplus", weight=0, diligence=True),
    )
    predictors: _Predictors
    cleaner: _Cleaner
    own: np.ndarray
    """(tags,): each tag's place among the features; 0, the constant's, if it is not frequent."""
    planes: np.ndarray
    """(2, 1 + frequent tags, tags)"""
    group_targets: sparse.csr_array
    group_weights: np.ndarray

    @classmethod
    def fit(cls, task: Task) -> list[Self]:
        training, frequent = task.training, frequent_tags(task.training)
        if len(frequent) < 2:
            return []
        make = partial(_Predictors.make, replace(task, columns=frequent))
        predictors = training.prepared.keep(cls, training.generation, make)
        cleaner, tasks = _Cleaner.of(task), blocks(len(training.weights), 4096)
        parts = task.workers.map(_moments, (predictors.features, cleaner, training.weights), tasks)
        inverses = predictors.inverses
        planes = inverses @ sum(task.progress.track("Comparing the tags", parts, len(tasks)))
        own = 1 + find(predictors.columns, task.columns)
        # This gives the regression that each tag would have had without its own column.
        shares = (own > 0) * planes[:, own, np.arange(len(own))] / inverses[:, own, own]
        planes -= inverses[:, :, own] * shares[:, None]
        targets = training.twins.means(cleaner.targets, training.weights)
        return [
            cls(
                predictors,
                cleaner,
                own,
                planes.astype(np.float32),
                targets,
                training.twins.totals(training.weights),
            )
        ]

    def held_out(self, rows: Rows) -> np.ndarray:
        return self._scores(self.predictors.features[:, rows].astype(np.float32, copy=False), rows)

    def predict(self, images: NewImages) -> None:
        """New images have no tags."""

    def explain(self, row: int, slot: int) -> dict[int, np.ndarray]:
        columns = np.intersect1d(self.cleaner.tagger.given[[row]].indices, self.predictors.columns)
        places = 1 + find(self.predictors.columns, columns)
        columns, places = columns[places != self.own[slot]], places[places != self.own[slot]]
        rows, each = np.full(len(places), row), np.arange(len(places))
        features = self.predictors.features[:, rows].astype(np.float32)
        features[1, each, places] -= features[0, each, places]
        features[0, each, places] = 0
        return dict(zip(columns.tolist(), self._scores(features, rows)[:, :, slot].T, strict=True))

    def _scores(self, features: np.ndarray, rows: Rows) -> np.ndarray:
        own, inverses, rates = self.own, self.predictors.inverses, self.cleaner.scale.rates
        targets = self.group_targets[rows].toarray()
        surprises = self.cleaner.clean(rows)[1] + targets - self.cleaner.targets[rows].toarray()
        leverage = np.square(features @ inverses[:, :, own]) * ((own > 0) / inverses[:, own, own])[:, None]
        leverage = (self.predictors.leverage[:, rows, None] - leverage) * self.group_weights[rows, None]
        estimates, surprise = leave_out(features @ self.planes, np.array([targets, surprises]), leverage)
        surplus = features[1, :, 1:].sum(axis=1, keepdims=True) - (own > 0) * features[1][:, own]
        surprise *= SURPRISE_SCALE / np.sqrt(rates * (1 - rates))
        return np.array([self.cleaner.scale(estimates, targets), surprise, surplus, surplus], np.float32)


def _gram(shared: tuple[np.ndarray, np.ndarray], rows: slice) -> np.ndarray:
    features, weights = shared
    scaled = features[:, rows] * np.sqrt(weights[rows, None])
    return np.array([each.T @ each for each in scaled], float)


def _leverage(shared: tuple[np.ndarray, np.ndarray], rows: slice) -> np.ndarray:
    features = shared[0][:, rows].astype(np.float32)
    return np.einsum("rij,rij->ri", features @ shared[1], features)


def _moments(shared: tuple[np.ndarray, _Cleaner, np.ndarray], rows: slice) -> np.ndarray:
    features, cleaner, weights = shared
    targets = np.array([cleaner.targets[rows].toarray(), cleaner.clean(rows)[1]]) * weights[rows, None]
    return features[:, rows].astype(np.float32, copy=False).transpose(0, 2, 1) @ targets
