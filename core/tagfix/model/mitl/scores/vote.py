"""The nearest images vote on an image's tags. Its twins have no vote."""

import numpy as np
from scipy import sparse

from tagfix.model.features.groups import Groups
from tagfix.model.features.neighbours import Neighbours

SHARPNESS, AMPLE_IMAGES, SHARPNESS_GROWTH = 10.0, 5000, 1 / 6
"""Among fewer images even the nearest is far, so the vote is shared more evenly."""


def find_voters(neighbours: Neighbours, twins: Groups, shares: np.ndarray) -> sparse.csr_array:
    """Images × images: the weights of the votes, of which the nearest has 1 unless twins share it."""
    images, count = neighbours.rows.shape
    cosines = np.where(twins.ids[neighbours.rows] == twins.ids[:, None], -np.inf, neighbours.cosines)
    sharpness = SHARPNESS * min(images / AMPLE_IMAGES, 1) ** SHARPNESS_GROWTH
    weights = np.exp(sharpness * (cosines - cosines.max(axis=1, keepdims=True, initial=-1)))
    parts = (
        (weights * shares[neighbours.rows]).ravel(),
        neighbours.rows.ravel(),
        np.arange(images + 1) * count,
    )
    return sparse.csr_array(parts, (images, images))


def vote(voters: sparse.csr_array, targets: sparse.csr_array, attention: np.ndarray) -> np.ndarray:
    """The share of the votes for each tag; NaN where the voters count for nothing."""
    total = (voters @ attention)[:, None]
    return (voters @ targets).toarray() / np.where(total > 0.02, total, np.float32(np.nan))
