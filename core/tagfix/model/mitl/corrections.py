"""Lets a verdict speak for similar images, whatever their given tags say.

Errors that follow the content look like the truth, so only verdicts show them. For each tag a Gaussian
process moves the model's chances towards the verdicts nearby. The verdicts themselves decide how far:
each is predicted from the others, with several strengths, and those that do well are averaged.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from tagfix.model.gaussian_process import Process, fit_process, mean_for
from tagfix.model.mitl.noise.batches import in_batches
from tagfix.model.similarity import Similarity
from tagfix.progress import Progress
from tagfix.workers import Workers

COLLECTION_SAY = 0.5
"""In choosing a tag's strength, another tag's verdict counts so much beside one of its own."""
QUICK_ANSWERS = 60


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
    Strength(30, 0.1, -3),
    Strength(30, 0.3, -3),
)


class Answered(NamedTuple):
    """One tag's verdicts, with what the model says of them without their answers."""

    rows: np.ndarray
    answers: np.ndarray
    presence: np.ndarray
    fallback: np.ndarray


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
    tags, work = list(answered.values()), (workers, progress)
    own = np.array(in_batches("Weighing the verdicts", _likelihoods, similarity, tags, *work))
    own = own.reshape(len(tags), len(STRENGTHS))
    support = own.sum(axis=0) if support is None else support
    problems = list(zip(tags, map(_averaged, own + COLLECTION_SAY * (support - own)), strict=True))
    corrections = in_batches("Spreading the verdicts", _correction, similarity, problems, *work)
    return dict(zip(answered, corrections, strict=True)), support


def fit_alone(tag: Answered, similarity: Similarity) -> Correction:
    """One tag's correction, with no say for the other tags. The last answers choose its strength."""
    last = Answered._make(part[-QUICK_ANSWERS:] for part in tag)
    return _correction(similarity, (tag, _averaged(_likelihoods(similarity, last))))


def _averaged(likelihoods: np.ndarray) -> Strength:
    variances, mistrusts, priors = np.array(STRENGTHS).T
    shares = softmax(priors + likelihoods)
    return Strength(float(shares @ variances), float(shares @ mistrusts), 0)


def _mean(presence: np.ndarray, fallback: np.ndarray, strength: Strength) -> np.ndarray:
    return mean_for(presence + strength.mistrust * (fallback - presence), strength.variance)


def _correction(similarity: Similarity, problem: tuple[Answered, Strength]) -> Correction:
    tag, strength = problem
    return _fitted(_among(similarity, tag), tag, strength)


def _among(similarity: Similarity, tag: Answered) -> np.ndarray:
    covariances = similarity.between(tag.rows, tag.rows)
    np.fill_diagonal(covariances, 1)
    return covariances


def _fitted(covariances: np.ndarray, tag: Answered, strength: Strength) -> Correction:
    mean = _mean(tag.presence, tag.fallback, strength)
    return Correction(tag.rows, strength, fit_process(strength.variance * covariances, mean, tag.answers))


def _likelihoods(similarity: Similarity, tag: Answered) -> np.ndarray:
    """Of the tag's verdicts under each strength, each predicted from the others."""
    covariances = _among(similarity, tag)
    chances = np.array([_fitted(covariances, tag, each).process.held_out for each in STRENGTHS])
    # Reviewers slip too, so no one answer may decide.
    return np.log(np.where(tag.answers, chances, 1 - chances).clip(0.01)).sum(axis=1)
