"""The nearest images vote on an image's tags. Its twins have no vote."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse

from tagfix.model.contract import NewImages
from tagfix.model.evidence.base import NEIGHBOURS, Evidence, Scale, Score, Task, only_where
from tagfix.model.features.neighbours import EXACT_IMAGES, Neighbours, neighbours_among
from tagfix.model.features.projection import Projected
from tagfix.model.features.regions import Rows
from tagfix.model.numerics import blocks
from tagfix.model.training import Training

SHARPNESS = 10.0
"""Among 5,000 images or more. Among fewer even the nearest is far, so the vote is shared more evenly."""
USUAL_VOTE = 0.05
"""The tag's rate has so much of a vote, which counts where the neighbours were not looked at."""


@dataclass(frozen=True)
class NeighbourVote(Evidence):
    view = NEIGHBOURS
    scores = (Score("log-odds"),)
    primary_view: str
    features: Projected
    voters: sparse.csr_array
    """(images, images): the weights of the votes."""
    weights: np.ndarray
    targets: sparse.csr_array
    scale: Scale

    @classmethod
    def fit(cls, task: Task) -> list[Self]:
        training = task.training
        if training.prepared.neighbours is None:
            return []
        name, features = next(iter(training.prepared.views.items()))
        voters = training.prepared.keep(cls, training.weighing, partial(_find_voters, training, features))
        return [cls(name, features, voters, training.weights, training.targets[:, task.columns], task.scale)]

    def held_out(self, rows: Rows) -> np.ndarray:
        return only_where(
            self.features.present[rows], self._vote(self.voters[rows], self.targets[rows].toarray())
        )

    def predict(self, images: NewImages) -> np.ndarray | None:
        if (view := images.views.get(self.primary_view)) is None:
            return None
        points = np.asarray(self.features.space.reduce(view.features))
        found = neighbours_among(np.asarray(self.features.reduced), self.features.present, points)
        return only_where(view.present, self._vote(_voters(found, self.weights)))

    def _vote(self, voters: sparse.csr_array, left_out: np.ndarray | float = 0) -> np.ndarray:
        votes = (voters @ self.targets).toarray() + USUAL_VOTE * self.scale.rates
        return self.scale(votes / (voters.sum(axis=1)[:, None] + USUAL_VOTE), left_out)[None]


def _find_voters(training: Training, features: Projected) -> sparse.csr_array:
    found, ids, reduced = training.prepared.neighbours, training.twins.ids, np.asarray(features.reduced)
    looked_at = features.present & (training.attention > 0.5)
    # Where few images were looked at, hardly any of them is among an image's nearest.
    if found is None or 0 < looked_at.sum() < min(len(ids) / 2, EXACT_IMAGES):
        parts = (neighbours_among(reduced, looked_at, features.rows(rows)) for rows in blocks(len(ids)))
        found = Neighbours(*map(np.vstack, zip(*parts, strict=True)))
    cosines = np.where(ids[found.rows] == ids[:, None], -np.inf, found.cosines)
    return _voters(Neighbours(found.rows, cosines), training.weights)


def _voters(neighbours: Neighbours, weights: np.ndarray) -> sparse.csr_array:
    """The nearest has a vote of 1, times its weight in training."""
    images, count = neighbours.rows.shape
    sharpness = SHARPNESS * min(len(weights) / 5000, 1) ** (1 / 6)
    votes = np.exp(
        sharpness * (neighbours.cosines - neighbours.cosines.max(axis=1, keepdims=True, initial=-1))
    )
    parts = (votes * weights[neighbours.rows]).ravel(), neighbours.rows.ravel(), np.arange(images + 1) * count
    return sparse.csr_array(parts, (images, len(weights)), np.float32)
