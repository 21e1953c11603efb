"""Platt's sigmoid, which turns a score into a chance."""

import numpy as np

from tagfix.model.numerics import fit_logistic

RIDGE = 1e-3
"""Keeps the fit finite where the scores separate the classes."""


def fit_sigmoid(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The likeliest slope and offset. The targets are the weights' signs, and ½ for a weight of 0."""
    ones = np.ones(len(scores))
    return fit_logistic(np.array([scores, ones]), (1 + np.sign(weights)) / 2, ones, RIDGE, tolerance=1e-8)
