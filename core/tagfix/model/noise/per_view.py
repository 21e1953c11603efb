"""What some of the views say alone: for each tag, a logistic regression of the chance s on their scores."""

from typing import NamedTuple

import numpy as np

from tagfix.model.noise.rates import weighted_sum
from tagfix.model.noise.sampling import Sample
from tagfix.model.numerics import logit, sigmoid

STEPS = 3
PENALTY = 0.01


class Calibration(NamedTuple):
    baseline: np.ndarray
    weights: np.ndarray
    """(tags, scores), 0 for the scores that it does without."""

    def logits(self, values: np.ndarray) -> np.ndarray:
        """(rows, tags) from (scores, rows, tags)."""
        return self.baseline + weighted_sum(self.weights, values)

    def of_pairs(self, values: np.ndarray, slots: np.ndarray) -> np.ndarray:
        """(pairs,) from (scores, pairs)."""
        used = self.weights.any(axis=0)
        return self.baseline[slots] + np.einsum("ps,sp->p", self.weights[:, used][slots], values[used])


def calibrate(
    sample: Sample, chances: np.ndarray, used: np.ndarray, among: np.ndarray | bool = True
) -> Calibration:
    """`chances` is (pairs,), and `used` a mask of the scores."""
    values = sample.scores[used]
    weights = sample.weights * among * (~np.isnan(values).all(axis=0) if used.any() else True)
    features = np.vstack([np.ones((1, len(chances)), np.float32), np.nan_to_num(values)])

    def least_squares(curvatures: np.ndarray, pulls: np.ndarray) -> np.ndarray:
        systems = sample.gram(features * np.sqrt(weights * curvatures)) + PENALTY * np.eye(len(features))
        return np.linalg.solve(systems, sample.total(features * (weights * pulls)).T[..., None])[..., 0]

    # Least squares on the logits starts near the optimum, and Newton's method does the rest.
    curvatures = 0.002 + chances * (1 - chances)
    fitted = least_squares(curvatures, curvatures * logit(chances))
    for _ in range(STEPS):
        guesses = sigmoid(sample.dot(fitted, features))
        step = least_squares(guesses * (1 - guesses), chances - guesses)
        fitted += step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True) / 2)
    all_weights = np.zeros((sample.tags, len(used)), np.float32)
    all_weights[:, used] = fitted[:, 1:]
    return Calibration(fitted[:, 0].astype(np.float32), all_weights)


def roc_aucs(sample: Sample, logits: np.ndarray) -> np.ndarray:
    """(tags,): how well the logits (pairs,) rank the tag's examples first. NaN logits do not count."""
    order = np.argsort(sample.slots + sigmoid(np.nan_to_num(logits).astype(float) / 8))
    weights = sample.weights * ~np.isnan(logits)
    positive, negative = (
        (weights * sample.targets)[order],
        (weights * (1 - sample.targets))[order].astype(float),
    )
    negatives = sample.total(negative)
    below = np.cumsum(negative) - negative / 2 - (np.cumsum(negatives) - negatives)[sample.slots]
    pairs = sample.total(positive) * negatives
    return np.where(pairs > 0, sample.total(positive * below) / np.maximum(pairs, 1e-9), np.nan)
