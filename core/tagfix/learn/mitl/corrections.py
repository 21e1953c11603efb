"""Lets a verdict speak for similar images, whatever their given tags say.

Errors that follow the content look like the truth, so only verdicts show them. For each tag a Gaussian
process moves the model's chances towards the verdicts nearby. The verdicts themselves decide how far:
each is predicted from the others, with several strengths, and the best is taken.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tagfix.learn.gaussian_process import Process, fit_process, mean_for
from tagfix.learn.mitl.noise.batches import in_batches
from tagfix.learn.similarity import Similarity
from tagfix.progress import Progress
from tagfix.workers import Workers

MOST_VERDICTS = 300
"""Of one tag. More than that reach the classifiers anyway."""
COLLECTION_SAY = 0.5
"""In choosing a tag's strength, another tag's verdict counts so much beside one of its own."""


class Strength(NamedTuple):
    variance: float
    """Of the process. At 0, errors are independent of each other."""
    mistrust: float
    """The chance that the model is no guide to a pair."""
    log_prior: float


STRENGTHS = (
    Strength(0, 0, 0),
    Strength(0.5, 0, 0),
    Strength(3, 0, -0.5),
    Strength(3, 0.1, -2),
    Strength(12, 0.1, -2),
    Strength(12, 0.3, -3),
)
TAUGHT = Strength(8, 0, 0)
"""For a tag that rests on its verdicts."""


class Answered(NamedTuple):
    """One tag's verdicts, with what the model says of them without their answers."""

    rows: np.ndarray
    answers: np.ndarray
    presence: np.ndarray
    fallback: np.ndarray
    taught: bool


@dataclass(frozen=True)
class Correction:
    rows: np.ndarray
    strength: Strength
    process: Process

    def apply(self, covariances: np.ndarray, presence: np.ndarray, fallback: np.ndarray) -> np.ndarray:
        """`covariances` are the similarities of some images to the `rows`."""
        variance = self.strength.variance
        return self.process.chances(
            variance * covariances, _mean(presence, fallback, self.strength), variance
        )


def fallback_chance(given: np.ndarray, truth: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """Where the model is no guide, a given tag is a toss-up. Another is judged by its rate and looks."""
    return np.where(given, 0.5, (rates + truth) / 2).astype(np.float32)


def fit_corrections(
    answered: dict[int, Answered],
    similarity: Similarity,
    support: np.ndarray | None,
    workers: Workers,
    progress: Progress,
) -> tuple[dict[int, Correction], np.ndarray]:
    """The corrections, and the log-likelihood of all verdicts under each strength, unless that is passed."""
    tags = list(answered.values())
    fits = in_batches("Spreading the verdicts", _fit_tag, similarity, tags, workers, progress)
    own = [np.array([likelihood for _, likelihood in each]) for each in fits]
    if support is None:
        support = sum(
            (each for each, tag in zip(own, tags, strict=True) if not tag.taught), np.zeros(len(STRENGTHS))
        )
    priors, corrections = np.array([strength.log_prior for strength in STRENGTHS]), {}
    for (slot, tag), each, likelihoods in zip(answered.items(), fits, own, strict=True):
        best = 0 if tag.taught else np.argmax(priors + likelihoods + COLLECTION_SAY * (support - likelihoods))
        if each[best][0].strength.variance:
            corrections[slot] = each[best][0]
    return corrections, support


def _mean(presence: np.ndarray, fallback: np.ndarray, strength: Strength) -> np.ndarray:
    return mean_for(presence + strength.mistrust * (fallback - presence), strength.variance)


def _fit_tag(similarity: Similarity, tag: Answered) -> list[tuple[Correction, float]]:
    covariances, fits = similarity.between(tag.rows, tag.rows), []
    np.fill_diagonal(covariances, 1)
    for strength in [TAUGHT] if tag.taught else STRENGTHS:
        mean = _mean(tag.presence, tag.fallback, strength)
        process = fit_process(strength.variance * covariances, mean, tag.answers)
        # Reviewers slip too, so no one answer may decide.
        chances = np.where(tag.answers, process.held_out, 1 - process.held_out).clip(0.01)
        fits.append((Correction(tag.rows, strength, process), float(np.log(chances).sum())))
    return fits
