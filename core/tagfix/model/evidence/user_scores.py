"""What a user's own model says."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tagfix.keys import find
from tagfix.model.contract import NewImages, UserScores
from tagfix.model.evidence.base import Evidence, Score, Task
from tagfix.model.features.regions import Rows
from tagfix.model.numerics import logit

SUREST = 7.0
"""In log-odds. A model that says 0 or 1 is not that sure."""


def logits_of(scores: UserScores, rows: Rows, columns: np.ndarray) -> np.ndarray:
    """(rows, columns), NaN where the model says nothing."""
    places, known = find(scores.columns, columns), scores.logits[rows]
    logits = np.full((len(known), len(columns)), np.nan, np.float32)
    logits[:, places >= 0] = known[:, places[places >= 0]]
    return logits.clip(-SUREST, SUREST)


@dataclass(frozen=True)
class OwnModel(Evidence):
    scores = (Score("log-odds", weight=0.5),)
    view: str
    user_scores: UserScores
    columns: np.ndarray
    rates: np.ndarray

    @classmethod
    def fit(cls, task: Task) -> list[Self]:
        return [
            cls(name, each, task.columns, task.rates) for name, each in task.training.labels.scores.items()
        ]

    def muted(self) -> Self:
        return replace(self, columns=np.full(len(self.columns), -1))

    def held_out(self, rows: Rows) -> np.ndarray:
        return logits_of(self.user_scores, rows, self.columns)[None] - logit(self.rates)

    def predict(self, images: NewImages) -> np.ndarray | None:
        if (scores := images.scores.get(self.view)) is None:
            return None
        return logits_of(scores, slice(None), self.columns)[None] - logit(self.rates)
