"""Bayesian probit regression on answers that may be slips, by expectation propagation.

The truth is yes where mean + weights · features + e > 0, with standard normal weights and e. See Rasmussen
and Williams, "Gaussian Processes for Machine Learning", section 3.6; this is the same in weight space.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from tagfix.model.numerics import sigmoid

SWEEPS = 20
DAMPING = 0.7
SETTLED = 0.02


@dataclass(frozen=True)
class Probit:
    """The weights' normal law after some answers."""

    weights: np.ndarray
    root: np.ndarray
    """(features, rank): the answers take |features · root|² from a point's variance."""
    held_out: np.ndarray
    """(answers,): the chance of yes that the other answers give each."""

    @classmethod
    def fit(cls, features: np.ndarray, chances: np.ndarray, log_ratios: np.ndarray) -> "Probit":
        """Each has a row for each answer. The `chances` are those before any answer."""
        left, sizes, basis = np.linalg.svd(features.astype(float), full_matrices=False)
        points, if_yes = left * sizes, sigmoid(log_ratios.astype(float))
        centres, variances = np.zeros(len(points)), np.square(points).sum(axis=1) + 1e-9
        means, identity = _mean_for(chances, variances), np.eye(len(sizes))
        # Each answer is replaced by a normal factor, with this precision and this precision times its mean.
        precisions, pulls = np.zeros((2, len(points)))
        for _ in range(SWEEPS):
            others_variance = 1 / (1 / variances - precisions).clip(1e-6)
            others_centre = others_variance * (centres / variances - pulls)
            spread = np.sqrt(1 + others_variance)
            margin = (means + others_centre) / spread
            held_out = ndtr(margin)
            likelihood = held_out * if_yes + (1 - held_out) * (1 - if_yes)
            slope = (2 * if_yes - 1) * np.exp(-(margin**2) / 2) / (np.sqrt(2 * np.pi) * spread * likelihood)
            # A likely slip would widen the law. It is only allowed to leave it as it is.
            bend = np.clip(slope * (slope + margin / spread), 0, 0.98 / others_variance)
            precision = bend / (1 - bend * others_variance)
            precisions += DAMPING * (precision - precisions)
            pulls += DAMPING * (slope * (1 + precision * others_variance) + precision * others_centre - pulls)

            covariance = np.linalg.inv(identity + (points.T * precisions) @ points)
            weights = covariance @ (pulls @ points)
            before, centres = centres, points @ weights
            variances = np.einsum("ij,ij->i", points @ covariance, points) + 1e-9
            if np.abs(centres - before).max(initial=0) < SETTLED:
                break
        explained, directions = np.linalg.eigh(identity - covariance)
        root = basis.T @ (directions * np.sqrt(explained.clip(0)))
        return cls((weights @ basis).astype(np.float32), root.astype(np.float32), held_out)

    def chances(self, features: np.ndarray, before: np.ndarray) -> np.ndarray:
        """(points,) from their `features` and their chances `before` any answer."""
        variances, reach = np.einsum("ij,ij->i", features, features), features @ self.root
        left = np.maximum(variances - np.einsum("ij,ij->i", reach, reach), 0)
        return ndtr((_mean_for(before, variances) + features @ self.weights) / np.sqrt(1 + left))


def _mean_for(chances: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The mean that gives exactly these chances before any answer."""
    return ndtri(np.clip(chances, 1e-6, 1 - 1e-6)) * np.sqrt(1 + variances)
