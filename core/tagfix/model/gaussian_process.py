"""Gaussian process classification, which lets one answer speak for the images that resemble it.

An answer is yes where mean + f + e > 0, with f drawn from the process and e standard normal (a probit
link). The fit is expectation propagation: Rasmussen and Williams, "Gaussian Processes for Machine
Learning", section 3.6.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from tagfix.model.numerics import inverse_root

MOST_ANSWERS = 300
"""The time of a fit grows with the cube of their number."""
SWEEPS = 30
DAMPING = 0.7
SETTLED = 0.01


@dataclass(frozen=True)
class Process:
    """The process after some answers."""

    weights: np.ndarray
    root: np.ndarray
    """The answers take |root · covariances|² from a point's variance."""
    held_out: np.ndarray
    """For each answer, the chance of yes that the other answers give it."""

    def chances(self, covariances: np.ndarray, mean: np.ndarray, variance: np.ndarray | float) -> np.ndarray:
        """The chance of yes at new points. `covariances` is points × answers, and `variance` is f's prior."""
        reach = covariances @ self.root.T.astype(covariances.dtype)
        explained = np.einsum("ij,ij->i", reach, reach)
        moved = mean + covariances @ self.weights.astype(covariances.dtype)
        return ndtr(moved / np.sqrt(1 + np.maximum(variance - explained, 0)))


def mean_for(chances: np.ndarray, variance: np.ndarray | float) -> np.ndarray:
    """The mean under which the process gives exactly these chances before any answer."""
    return ndtri(np.clip(chances, 1e-6, 1 - 1e-6)) * np.sqrt(1 + variance)


def fit_process(covariances: np.ndarray, mean: np.ndarray, answers: np.ndarray) -> Process:
    """`covariances` is answers × answers, and the answers are boolean."""
    count, signs = len(answers), np.where(answers, 1.0, -1.0)
    if not count:
        return Process(np.zeros(0), np.zeros((0, 0)), np.zeros(0))
    covariances = np.asarray(covariances, float)
    # Each answer is replaced by a normal factor, with this precision and this precision times its mean.
    precisions, pulls = np.zeros((2, count))
    centres, variances = np.zeros(count), np.diag(covariances) + 1e-9
    for _ in range(SWEEPS):
        others_variance = 1 / (1 / variances - precisions)
        others_centre = others_variance * (centres / variances - pulls)
        spread = np.sqrt(1 + others_variance)
        margin = signs * (mean + others_centre) / spread
        slope = np.exp(-(margin**2) / 2 - log_ndtr(margin)) / np.sqrt(2 * np.pi)
        wanted_centre = others_centre + signs * others_variance * slope / spread
        wanted_variance = others_variance * (1 - others_variance * slope * (margin + slope) / spread**2)
        precisions += DAMPING * (np.maximum(1 / wanted_variance - 1 / others_variance, 0) - precisions)
        pulls += DAMPING * (wanted_centre / wanted_variance - others_centre / others_variance - pulls)

        scales = np.sqrt(precisions)
        root = inverse_root(np.eye(count) + scales[:, None] * covariances * scales) * scales
        weights = pulls - root.T @ (root @ (covariances @ pulls))
        before, centres = centres, covariances @ weights
        variances = np.diag(covariances) - np.square(root @ covariances).sum(axis=0) + 1e-9
        if np.abs(centres - before).max() < SETTLED:
            break
    return Process(weights, root, ndtr(signs * margin))
