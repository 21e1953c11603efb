"""Finds the most probable parameters of all the tags, and of the pool that they are drawn from.

A tag's parameters are three vectors end to end: the weights of s, those of k, and the constant of f.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tagfix.model.noise.sampling import Sample
from tagfix.model.numerics import sigmoid, softplus
from tagfix.progress import Progress

MOST_STEPS = 25
LONGEST_STEP = 2.0
SETTLED_GAIN = 0.02
"""Of log-likelihood, for each tag."""
USUAL_TAGS = 3
"""The assumed spread between tags counts as much as this many tags."""
VERDICT_WEIGHT = 3
"""Where the model is only roughly right, the given tags mislead it and the verdicts do not."""
HELD = 1e8
"""The precision that holds a parameter at zero."""


class Pool(NamedTuple):
    """The normal law of the tags' parameters."""

    trend: np.ndarray
    """(parameters, traits): times a tag's traits, the first of which is 1, it gives their mean."""
    spread: np.ndarray
    """(parameters,): the standard deviation between tags."""


class Prior(NamedTuple):
    """What is assumed before any data."""

    pool: Pool
    trend_doubt: np.ndarray
    """(parameters, traits): standard deviations."""
    at_least_zero: np.ndarray
    fits_spread: bool = True


class _Slopes(NamedTuple):
    """Of each tag's log-likelihood."""

    height: np.ndarray
    gradient: np.ndarray
    curvature: np.ndarray
    """Fisher's information, which unlike the Hessian is never negative."""


@dataclass(frozen=True)
class Likelihood:
    sample: Sample
    truth_features: np.ndarray
    keep_features: np.ndarray
    """Both are (features, pairs), and begin with a row of ones."""
    offsets: np.ndarray
    """(3, pairs), added to the logits of s, k and f."""
    heard: float
    """1 if the file's tagger is a source, and 0 if annotators speak instead."""
    answers: np.ndarray
    """(pairs,): the reviewers' log-likelihood ratios."""

    def logits(self, parameters: np.ndarray) -> np.ndarray:
        """(3, pairs): those of s, k and f."""
        sample, split = self.sample, len(self.truth_features)
        truth = sample.dot(parameters[:, :split], self.truth_features)
        keep = sample.dot(parameters[:, split:-1], self.keep_features)
        return np.array([truth, keep, sample.spread(parameters[:, -1])]) + self.offsets

    def slopes(self, parameters: np.ndarray) -> _Slopes:
        sample, logits, heard = self.sample, self.logits(parameters), np.float32(self.heard)
        given, said = sample.given.astype(np.float32), sample.annotators + self.answers
        weights = sample.weights * np.where(self.answers != 0, np.float32(VERDICT_WEIGHT), np.float32(1))
        (s, k, f), log_not = sigmoid(logits), -softplus(logits)
        if_true = logits[0] + log_not[0] + heard * (given * logits[1] + log_not[1])
        if_false = log_not[0] + heard * (given * logits[2] + log_not[2])
        odds = if_true - if_false
        true = sigmoid(odds + said)

        def directions(truth: np.ndarray, keep: np.ndarray, false: np.ndarray) -> np.ndarray:
            return np.vstack([self.truth_features * truth, self.keep_features * keep, false])

        height = sample.total((weights * (if_false + softplus(odds + said))).astype(float))
        pulls = weights * np.array([true - s, heard * true * (given - k), heard * (1 - true) * (given - f)])
        # What the given state tells of the parameters, and then what the other sources add.
        chance = (s * k + (1 - s) * f).clip(1e-6, 1 - 1e-6)
        tips = np.array([s * (1 - s) * (k - f), s * k * (1 - k), (1 - s) * f * (1 - f)])
        curvature = sample.gram(directions(*(heard * np.sqrt(weights / (chance * (1 - chance))) * tips)))
        if said.any():
            before = sigmoid(odds)
            gained = np.maximum(before * (1 - before) - true * (1 - true), np.square(true - before))
            tips = np.array([np.ones_like(s), heard * (given - k), heard * (f - given)])
            curvature += sample.gram(directions(*(np.sqrt(weights * gained) * tips)))
        return _Slopes(height, sample.total(directions(*pulls)).T, curvature)


def solve(
    likelihood: Likelihood, traits: np.ndarray, prior: Prior, known: Pool | None, progress: Progress
) -> tuple[np.ndarray, Pool]:
    """The (tags, parameters) and their pool, unless that is `known`. `traits` is (tags, traits).

    This is Newton's method, with shorter steps for a tag after one that failed.
    """
    pool = known or prior.pool
    parameters = np.where(prior.at_least_zero, np.maximum(traits @ pool.trend.T, 0), traits @ pool.trend.T)
    slopes, damping = likelihood.slopes(parameters), np.zeros(len(traits))
    for step in range(MOST_STEPS):
        progress.step("Estimating the noise", step, MOST_STEPS)
        curvature = slopes.curvature * (1 + damping[:, None, None]) + 0.3 * np.eye(len(pool.spread))
        pull = slopes.gradient + np.einsum("tij,tj->ti", curvature, parameters)
        if known is None:
            pool = Pool(_trend(pool, prior, traits, curvature, pull), pool.spread)
        means, precisions = traits @ pool.trend.T, pool.spread**-2
        change = _solve_above_zero(
            curvature + np.diag(precisions), pull + precisions * means, prior.at_least_zero
        )
        change -= parameters
        tried = parameters + change / np.maximum(1, np.abs(change).max(axis=1, keepdims=True) / LONGEST_STEP)
        reached = likelihood.slopes(tried)
        gains = (
            reached.height
            - slopes.height
            - ((tried - means) ** 2 - (parameters - means) ** 2) @ precisions / 2
        )
        better = gains > -1e-3
        for old, new in zip((parameters, *slopes), (tried, *reached), strict=True):
            old[better] = new[better]
        damping = np.where(better, damping / 3, 3 * damping + 1)
        if known is None and prior.fits_spread and step >= 2:
            pool = Pool(pool.trend, _spread(pool, prior, parameters - means, slopes.curvature))
        if (known or step > 3) and np.abs(gains).sum() < SETTLED_GAIN * (len(traits) + 2):
            break
    return parameters, pool


def _trend(
    pool: Pool, prior: Prior, traits: np.ndarray, curvature: np.ndarray, pull: np.ndarray
) -> np.ndarray:
    """Regress the tags' parameters on their traits, each tag counting as much as it knows."""
    precisions = pool.spread**-2
    shrinking = precisions[:, None] * np.linalg.inv(curvature + np.diag(precisions))
    products = traits[:, :, None] * traits[:, None, :]
    system = (
        np.tensordot(shrinking @ curvature, products, (0, 0))
        .transpose(0, 2, 1, 3)
        .reshape(pool.trend.size, -1)
    )
    firmness = prior.trend_doubt.ravel() ** -2
    target = (np.einsum("tij,tj->it", shrinking, pull) @ traits).ravel() + firmness * prior.pool.trend.ravel()
    bounded = (prior.at_least_zero[:, None] & (np.arange(traits.shape[1]) == 0)).ravel()
    best = _solve_above_zero((system + np.diag(firmness))[None], target[None], bounded)
    change = best.reshape(pool.trend.shape) - pool.trend
    return pool.trend + change / max(1, np.abs(traits @ change.T).mean(axis=0).max())


def _spread(pool: Pool, prior: Prior, deviations: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """MacKay's update: the squared deviations, over the number of tags that know enough to deviate."""
    precisions = pool.spread**-2
    known = 1 - precisions * np.einsum("tii->ti", np.linalg.inv(curvature + np.diag(precisions)))
    squares = np.square(deviations).sum(axis=0) + USUAL_TAGS * prior.pool.spread**2
    return np.sqrt(squares / (known.sum(axis=0) + USUAL_TAGS))


def _solve_above_zero(systems: np.ndarray, targets: np.ndarray, bounded: np.ndarray) -> np.ndarray:
    """Solve each system, and hold at zero those `bounded` unknowns that would fall below it."""
    held, identity = np.zeros(targets.shape, bool), np.eye(len(bounded))
    while True:
        found = np.linalg.solve(systems + HELD * held[:, :, None] * identity, targets[..., None])[..., 0]
        if not (crossing := bounded & ~held & (found < 0)).any():
            return found
        held |= crossing
