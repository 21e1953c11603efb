"""Chances of the truth, learned from tags that are partly missing and partly wrong.

A tag is true with the chance s = sigmoid(truth · evidence). A true tag is given with the chance
k = sigmoid(keep_rate · circumstances), and a false one with the chance f = sigmoid(false_rate).
A tag's parameters are these three vectors end to end. Their normal prior is itself fitted to all the tags.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tagfix.model.numerics import SETTLED_GAIN, sigmoid, softplus
from tagfix.progress import Progress

POOL_STEPS = 20
TAG_STEPS = 20
LONGEST_STEP = 2.0
SPREAD_TAGS = 3
"""The assumed spread between tags counts as much as this many tags."""
VERDICT_LOGIT = 4.0
"""Reviewers slip too, about once in fifty times, and one such verdict must not overturn a fit."""


@dataclass(frozen=True)
class TagSample:
    """Some images for one tag. The last axis is the image, and both matrices begin with a row of ones."""

    evidence: np.ndarray
    circumstances: np.ndarray
    attention: np.ndarray
    """Added to the logits of k and f: below 0 for an image that may never have been looked at."""
    given: np.ndarray
    known: np.ndarray
    """+1 or −1 where a reviewer saw the truth, else 0."""
    weight: np.ndarray
    trust: np.ndarray
    """Each image also counts as so many that are known to have the tag, whatever was given."""
    traits: np.ndarray
    """What the prior's mean depends on, beginning with 1."""
    false_offset: np.ndarray | float = 0.0
    """Added to the logit of f."""


class ParameterPrior(NamedTuple):
    """What is assumed of one parameter before any data."""

    trend: Sequence[float]
    """Its mean is this, times a tag's traits."""
    trend_deviation: Sequence[float]
    """The standard deviations of the trend."""
    spread: float
    """The standard deviation between tags."""
    at_least_zero: bool = False


class Prior(NamedTuple):
    trend: np.ndarray
    precision: np.ndarray
    bounded: np.ndarray
    """Which parameters are at least zero."""

    def mean(self, sample: TagSample) -> np.ndarray:
        return self.allowed(sample.traits @ self.trend)

    def allowed(self, parameters: np.ndarray) -> np.ndarray:
        return np.where(self.bounded, np.maximum(parameters, 0), parameters)


def posterior(
    truth: np.ndarray, keep_rate: np.ndarray, false_rate: np.ndarray, given: np.ndarray
) -> np.ndarray:
    """Bayes' rule on the logits of s, k and f: the chance that the tag is true, given its state."""
    sign = np.where(given, np.float32(-1), np.float32(1))
    return sigmoid(truth - softplus(sign * keep_rate) + softplus(sign * false_rate))


def fit_prior(
    samples: Sequence[TagSample], priors: Sequence[ParameterPrior], progress: Progress
) -> tuple[Prior, np.ndarray]:
    """Fit the prior by Laplace's approximation. The tags' parameters come with it, nearly settled."""
    assumed, trend_deviation = (
        np.array([getattr(b, part) for b in priors], float).T for part in ("trend", "trend_deviation")
    )
    assumed_spread = np.diag([prior.spread**2 for prior in priors])
    bounded = np.array([prior.at_least_zero for prior in priors])
    # The weights of the evidence stand in for each other, so only they may vary together.
    together = np.eye(len(priors))
    together[: len(samples[0].evidence), : len(samples[0].evidence)] = 1
    traits = np.array([sample.traits for sample in samples])
    trend, precision = assumed, np.linalg.inv(assumed_spread)
    climbs = [_Climb(sample, Prior(trend, precision, bounded).mean(sample)) for sample in samples]
    for step in range(POOL_STEPS):
        progress.step("Estimating the noise", step, POOL_STEPS)
        if step >= 2:
            at, slope, curvature = (np.array(part) for part in zip(*(c.state for c in climbs), strict=True))
            covariance = np.linalg.inv(curvature + precision)
            offsets = at - traits @ trend
            spread = offsets.T @ offsets + covariance.sum(0) + SPREAD_TAGS * assumed_spread
            shrink = precision @ covariance
            pull = (shrink @ (slope[..., None] + curvature @ at[..., None]))[..., 0]
            change = _trend(traits, shrink @ curvature, pull, assumed, trend_deviation, bounded) - trend
            trend = trend + 0.7 * change / max(1, np.abs(traits @ change).mean(0).max())
            precision = np.linalg.inv(together * spread / (len(samples) + SPREAD_TAGS))
        for climb in climbs:
            climb.step(Prior(trend, precision, bounded))
    return Prior(trend, precision, bounded), np.array([climb.at for climb in climbs])


def fit_tag(sample: TagSample, prior: Prior, start: np.ndarray | None = None) -> np.ndarray:
    """The most probable parameters of one tag."""
    climb = _Climb(sample, prior.mean(sample) if start is None else start)
    for _ in range(TAG_STEPS):
        if not climb.step(prior):
            break
    return climb.at


def _trend(
    traits: np.ndarray,
    information: np.ndarray,
    pull: np.ndarray,
    assumed: np.ndarray,
    trend_deviation: np.ndarray,
    bounded: np.ndarray,
) -> np.ndarray:
    """Regress the tags' parameters on their traits, each tag counting as much as it knows."""
    products = traits[:, :, None] * traits[:, None, :]
    system = np.tensordot(products, information, (0, 0)).transpose(0, 2, 1, 3).reshape(assumed.size, -1)
    firmness, centre = trend_deviation**-2, assumed.copy()
    for _ in range(3):
        target = traits.T @ pull + firmness * centre
        trend = np.linalg.solve(system + np.diag(firmness.ravel()), target.ravel()).reshape(assumed.shape)
        below = bounded & (trend[0] < 0)
        firmness[0, below], centre[0, below] = 1e8, 0
    return trend


class _Climb:
    """Newton's method for one tag, with shorter steps after one that failed."""

    def __init__(self, sample: TagSample, start: np.ndarray) -> None:
        self.sample, self.at, self.reach = sample, start, 1.0
        self.height, self.slope, self.curvature = _likelihood(sample, start)

    @property
    def state(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.at, self.slope, self.curvature

    def step(self, prior: Prior) -> bool:
        """Return whether there was anything left to gain."""
        offset = self.at - self.sample.traits @ prior.trend
        slope = self.slope - prior.precision @ offset
        system, held = self.curvature + prior.precision, prior.bounded & (self.at <= 0) & (slope < 0)
        for _ in range(4):
            step = np.linalg.solve(system + np.diag(held * 1e9), slope - held * 1e9 * self.at)
            if not (crossing := prior.bounded & ~held & (self.at + step < 0)).any():
                break
            held |= crossing
        if abs(step @ slope) / 2 < SETTLED_GAIN:
            return False
        step *= self.reach / max(1, np.abs(step).max() / LONGEST_STEP)
        step = prior.allowed(self.at + step) - self.at
        reached = _likelihood(self.sample, self.at + step)
        if reached[0] - self.height >= (offset + step / 2) @ prior.precision @ step:
            self.at, self.reach = self.at + step, min(1, 2 * self.reach)
            self.height, self.slope, self.curvature = reached
        else:
            self.reach /= 3
        return True


def _likelihood(sample: TagSample, parameters: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The log-likelihood, its gradient, and its curvature with every direction made positive."""
    evidence, circumstances, weight = sample.evidence, sample.circumstances, sample.weight
    truth, keep_rate = slice(len(evidence)), slice(len(evidence), -1)
    at = parameters.astype(np.float32)
    false_rate = at[-1] + sample.attention + sample.false_offset
    logits = np.array([at[truth] @ evidence, at[keep_rate] @ circumstances + sample.attention, false_rate])
    s, k, f = sigmoid(logits)
    log_not = -softplus(logits)
    if_true = logits[0] + log_not[0] + log_not[1] + sample.given * logits[1]
    if_false = log_not[0] + log_not[2] + sample.given * logits[2]
    odds = if_true - if_false + VERDICT_LOGIT * sample.known
    height, true = if_false + softplus(odds), sigmoid(odds)
    as_true = weight * true
    as_false = weight - as_true
    # How each parameter tips the balance between a true and a false tag.
    tips = np.vstack([evidence, circumstances * (sample.given - k), f - sample.given])
    slope = tips @ as_true
    slope[truth] -= evidence @ ((weight + sample.trust) * s - sample.trust)
    slope[-1] -= tips[-1] @ weight
    curvature = (tips * (as_true * (true - 1))) @ tips.T
    curvature[truth, truth] += (evidence * ((weight + sample.trust) * s * (1 - s))) @ evidence.T
    curvature[keep_rate, keep_rate] += (circumstances * (as_true * k * (1 - k))) @ circumstances.T
    curvature[-1, -1] += as_false @ (f * (1 - f))
    sizes, directions = np.linalg.eigh(curvature.astype(float))
    return (
        float(np.sum(weight * height + sample.trust * (logits[0] + log_not[0]), dtype=float)),
        slope,
        (directions * np.abs(sizes)) @ directions.T,
    )
