"""Lets a verdict speak for similar images, whatever their given tags say.

Errors that follow the content look like the truth, so only verdicts show them. For each tag, a probit
regression on the images' looks moves the first chances towards the verdicts. The verdicts themselves decide
how far: each is predicted from the others under two views of the first chances, which are then averaged.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tagfix.model.numerics import sigmoid
from tagfix.model.probit import Probit

COLLECTION_SAY = 0.5
"""In weighing the two views for a tag, another tag's verdict counts so much beside one of its own."""
FEW_ANSWERS = 1


class Strength(NamedTuple):
    variance: float
    """Of the correction. At 0, errors are independent of each other."""
    mistrust: float
    """How far the first chances give way to the fallback."""


class Doubt(NamedTuple):
    """Two views of a tag's first chances, and the log-odds of the second before any verdict."""

    trusting: Strength
    wary: Strength
    log_odds: float

    def averaged(self, support: float, answers: float = np.inf) -> Strength:
        """The second view gains its say with the tag's own `answers`, so the first of them changes little."""
        share = float(sigmoid(np.array(self.log_odds + support))) * (
            1 - FEW_ANSWERS / (FEW_ANSWERS + answers)
        )
        return Strength(
            *(one + share * (other - one) for one, other in zip(self.trusting, self.wary, strict=True))
        )


GIVEN_TAG = Doubt(Strength(0, 0), Strength(14, 0.3), 0)
"""Either the tagger's errors are independent of each other, or they follow the content."""
NEW_TAG = Doubt(Strength(25, 0), Strength(25, 1), -1)
"""Either the name means the tag, or it says nothing."""


@dataclass(frozen=True)
class Answered:
    """One tag's answered images, with what the model says of them without their answers."""

    points: np.ndarray
    log_ratios: np.ndarray
    presence: np.ndarray
    fallback: np.ndarray
    """The chances where the first ones are no guide."""

    @property
    def count(self) -> float:
        """An answer that is a toss-up counts for nothing."""
        return float(np.abs(np.tanh(self.log_ratios / 2)).sum())

    def correction(self, strength: Strength) -> "Correction":
        before = _mistrusted(self.presence, self.fallback, strength)
        return Correction(strength, Probit.fit(strength.variance**0.5 * self.points, before, self.log_ratios))

    def support(self, doubt: Doubt) -> float:
        """The log-likelihood of the answers under the wary view, less that under the trusting one."""
        if_yes = sigmoid(self.log_ratios)
        chances = np.array([self.correction(each).probit.held_out for each in (doubt.trusting, doubt.wary)])
        trusting, wary = np.log(chances * if_yes + (1 - chances) * (1 - if_yes)).sum(axis=1)
        return float(wary - trusting)


@dataclass(frozen=True)
class Correction:
    strength: Strength
    probit: Probit

    def apply(self, points: np.ndarray, presence: np.ndarray, fallback: np.ndarray) -> np.ndarray:
        features = np.float32(self.strength.variance**0.5) * points
        return self.probit.chances(features, _mistrusted(presence, fallback, self.strength))


def fallback_chances(given: np.ndarray | bool, content: np.ndarray, rate: float) -> np.ndarray:
    """Where the tagger is no guide, a given tag is a toss-up. Another is judged by its rate and its looks."""
    return np.where(given, np.float32(0.5), (np.float32(rate) + content) / 2)


def _mistrusted(presence: np.ndarray, fallback: np.ndarray, strength: Strength) -> np.ndarray:
    return presence + np.float32(strength.mistrust) * (fallback - presence)
