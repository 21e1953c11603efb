"""How diligent the tagger was on an image: how many other tags it has, and how long its text is."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from tagfix.model.contract import NewImages
from tagfix.model.evidence.base import Evidence, Score, Task
from tagfix.model.features.regions import Rows
from tagfix.model.sources.tagger import Tagger


@dataclass(frozen=True)
class Diligence(Evidence):
    view = "tagger"
    scores = Score("other tags", weight=0, diligence=True), Score("words", weight=0, diligence=True)
    tagger: Tagger
    given: sparse.csr_array
    words: np.ndarray
    """(images,)"""

    @classmethod
    def fit(cls, task: Task) -> list[Self]:
        training = task.training
        if training.classes.strength:
            return []
        texts = [view.reduced for view in training.prepared.views.values() if sparse.issparse(view.reduced)]
        words = sum(
            (np.diff(sparse.csr_array(text).indptr) for text in texts), np.zeros(len(training.weights))
        )
        return [cls(training.tagger, training.given[:, task.columns], words)]

    def held_out(self, rows: Rows) -> np.ndarray:
        others = self.tagger.other_tags(rows, self.given[rows].toarray())
        return np.log1p(np.broadcast_arrays(others, self.words[rows, None]), dtype=np.float32)

    def predict(self, images: NewImages) -> None:
        """Nobody has tagged new images."""
