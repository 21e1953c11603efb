"""How much each view counts. Scores are rows × views, with NaN where a row lacks a view."""

import numpy as np
from scipy.optimize import nnls

PULL = 4.0
"""How strongly the weights are drawn to their prior, against the evidence's sums of squares."""
FLOOR = 0.05
"""Shared evenly among the views: a handful of held-out scores can speak against all of them by chance."""


def view_evidence(scores: np.ndarray, labels: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """The sums of products of held-out scores and, last, the labels. Several tags' evidence adds up."""
    table = np.column_stack([fill_gaps(scores), np.where(labels, 1.0, -1.0)])
    table -= np.average(table, axis=0, weights=trust)
    return (table.T * trust) @ table


def weigh_views(evidence: np.ndarray, prior: np.ndarray | None = None) -> np.ndarray:
    """Weights that sum to 1, by non-negative least squares. The default prior is even."""
    count = len(evidence) - 1
    root = np.linalg.cholesky(evidence[:-1, :-1] + PULL * np.eye(count))
    pulled = evidence[:-1, -1] + PULL * (1 / count if prior is None else prior)
    weights = nnls(root.T, np.linalg.solve(root, pulled))[0] + FLOOR / count
    return weights / weights.sum()


def rescale_weights(weights: np.ndarray, first_scores: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Keep each view's influence as the first scores earned it.

    Later scores are no fair test: a weak view grows bold by learning what a strong one told it.
    """
    before, after = (fill_gaps(each).std(axis=0) + 1e-3 for each in (first_scores, scores))
    weights = weights * before / after
    return weights / weights.sum()


def neutral_scores(scores: np.ndarray) -> np.ndarray:
    """Each view's mean score, which says nothing either way."""
    return np.nansum(scores, axis=0) / np.maximum((~np.isnan(scores)).sum(axis=0), 1)


def fill_gaps(scores: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(scores), neutral_scores(scores), scores)
