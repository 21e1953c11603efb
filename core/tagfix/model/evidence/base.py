"""What every kind of evidence is and does."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tagfix.model.contract import NewImages
from tagfix.model.features.regions import Rows
from tagfix.model.training import Training
from tagfix.progress import Progress
from tagfix.workers import Workers

TAGS, NEIGHBOURS, NAME, REGIONS = "tags", "neighbours", "name", "regions"
"""The views that tagfix derives by itself."""
NOISE, NOISE_RANGE, NOISE_NEAR_ONE = 14, (0.2, 0.6), 0.2
LINEAR_SCALE = 4.0
"""Near one half, this makes a change of chance the same size as one of log-odds."""


class Score(NamedTuple):
    """One number that an evidence gives each pair, with what the noise model assumes of its weight."""

    name: str
    weight: float = 0.2
    doubt: float = 1.0
    """The standard deviation of the weight that the tags share."""
    signed: bool = False
    """Whether the weight may be negative."""
    written: bool = False
    """It rests on what the tagger wrote. If they were selective, it shows their habits and not the truth."""
    obviousness: bool = False
    """A selective tagger gives the tag more often, the higher this is."""
    diligence: bool = False
    """It bears on whether a selective tagger gives a true tag, and not on whether the tag is true."""
    echoes: bool = False
    """It was trained on the model's own guesses, so it must not decide how clear the tag is."""


@dataclass(frozen=True)
class Scale:
    """Puts an estimated chance, which may stray below 0 or above 1, as log-odds above the tag's rate r.

    Every evidence goes onto this scale, so that one weight suits common and rare tags alike.
    """

    rates: np.ndarray
    images: float

    def __call__(self, estimates: np.ndarray, left_out: np.ndarray | float = 0) -> np.ndarray:
        """`left_out` are the targets of held-out images. Without an example, a rare tag is rarer still."""
        return self._log_odds(estimates + left_out / self.images) - self._log_odds(self.rates)

    def linear(self, estimates: np.ndarray, left_out: np.ndarray | float = 0) -> np.ndarray:
        return LINEAR_SCALE * (estimates + left_out / self.images - self.rates)

    def _log_odds(self, chances: np.ndarray) -> np.ndarray:
        # Near 0 and 1 an estimate is mostly noise, the more so the fewer the images.
        noise = float(np.clip(NOISE / self.images**0.5, *NOISE_RANGE)) ** 2 * self.rates * (1 - self.rates)
        rest = 1 - chances
        return np.log((chances + np.sqrt(chances**2 + noise)) / (rest + np.sqrt(rest**2 + NOISE_NEAR_ONE**2)))


@dataclass(frozen=True)
class Task:
    """Some tags to learn."""

    training: Training
    columns: np.ndarray
    workers: Workers
    progress: Progress

    @property
    def rates(self) -> np.ndarray:
        return self.training.rates[self.columns]

    @property
    def scale(self) -> Scale:
        return Scale(self.rates, float(self.training.weights.sum()) + 2)


class Evidence(ABC):
    """What one view says of some tags. A score is near 0 if it says nothing, and NaN if it is lacking."""

    view: str
    scores: tuple[Score, ...]

    @classmethod
    @abstractmethod
    def fit(cls, task: Task) -> list[Self]:
        """One for each view that this kind can use, if any."""

    @abstractmethod
    def held_out(self, rows: Rows) -> np.ndarray:
        """(scores, rows, tags) for images of the collection, each as if it and its twins were left out."""

    @abstractmethod
    def predict(self, images: NewImages) -> np.ndarray | None:
        """(scores, images, tags), or None if the new images lack what it needs."""

    def explain(self, row: int, slot: int) -> dict[int, np.ndarray]:
        """For each other tag that the scores rest on, by its column: the (scores,) without it."""
        return {}


def only_where(present: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """`present` is (rows,), and the scores are (..., rows, tags)."""
    return scores if present.all() else np.where(present[:, None], scores, np.float32(np.nan))
