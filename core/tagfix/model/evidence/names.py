"""What each tag's name sees in the picture, as far as the tag's examples show that the name means it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tagfix.model.contract import NewImages
from tagfix.model.evidence.base import NAME, Evidence, Score, Task
from tagfix.model.features.names import Matcher, NameChances
from tagfix.model.features.regions import Rows
from tagfix.model.numerics import logit, sigmoid

USUAL_MEANINGFUL, USUAL_TAGS = 0.8, 3
"""The share of the names that mean their tag, which counts as much as so many of the collection's."""
RANK_POWER, STRAY_EXAMPLES = 5, 0.3
"""Under a name that means its tag, an example's rank u among all images has a density like u to this power,
unless it is one of the stray ones."""
RANKED_IMAGES = 2000


@dataclass(frozen=True)
class NameMatch(Evidence):
    view = NAME
    scores = (
        Score("claim", weight=0.8, doubt=0.5),
        Score("share among unlike names", weight=0.2, doubt=0.3),
        Score("share among all names", weight=0.4, doubt=0.3),
    )
    matcher: Matcher
    logits: np.ndarray
    """(3, images, tags)"""
    means: np.ndarray
    spreads: np.ndarray
    calibration: NameChances
    meaning: np.ndarray
    """(tags,): the chance that the name means its tag. It is near 0 for one such as `class17`."""

    @classmethod
    def fit(cls, task: Task) -> list[Self]:
        if (names := task.training.labels.names) is None:
            return []
        logits = names.logits(task.columns, task.workers, task.progress)
        rows = np.flatnonzero(names.regions.present)
        usual = np.nan_to_num(logits[:, rows[:: 1 + len(rows) // RANKED_IMAGES]].astype(np.float32))
        spreads = np.ones_like(usual[:, :1])
        spreads[0] = usual[0].std(axis=0) + 1e-3
        meaning = _meaning(task, logits[0], np.sort(usual[0], axis=0))
        matcher, calibration = names.matcher.of_tags(task.columns), names.chances(task.columns, logits)
        return [cls(matcher, logits, usual.mean(axis=1, keepdims=True), spreads, calibration, meaning)]

    def held_out(self, rows: Rows) -> np.ndarray:
        return self._scores(self.logits[:, rows])

    def predict(self, images: NewImages) -> np.ndarray | None:
        return self._scores(self.matcher.all_logits(images.regions)) if images.regions else None

    def chances(self, rows: Rows, slots: Rows) -> np.ndarray:
        """What the names alone believe."""
        return self.calibration(self.logits[:, rows, slots], slots)

    def _scores(self, logits: np.ndarray) -> np.ndarray:
        return (logits - self.means) / self.spreads


def _meaning(task: Task, logits: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """`usual` is a sample of the `logits`, sorted along the images."""
    examples, support = (task.training.targets[:, task.columns] > 0.5).tocsc(), np.zeros(len(task.columns))
    for slot, rate in enumerate(task.rates):
        rows = examples.indices[examples.indptr[slot] : examples.indptr[slot + 1]]
        rows = rows[~np.isnan(logits[rows, slot])]
        ranks = (np.searchsorted(usual[:, slot], logits[rows, slot]) + 0.5) / (len(usual) + 1)
        # The examples of a common tag cannot all rank high.
        power = RANK_POWER * (1 - rate) ** RANK_POWER
        densities = STRAY_EXAMPLES + (1 - STRAY_EXAMPLES) * (power + 1) * ranks**power
        support[slot] = task.training.shares[rows] @ np.log(densities)
    share = np.array(USUAL_MEANINGFUL)
    for _ in range(20):
        meaning = sigmoid(logit(share) + support)
        share = (meaning.sum() + USUAL_TAGS * USUAL_MEANINGFUL) / (len(meaning) + USUAL_TAGS)
    return meaning.astype(np.float32)
