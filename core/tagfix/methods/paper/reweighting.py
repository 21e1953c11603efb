"""The paper's Algorithms 2 and 3: the next weights, from the views' joint opinion q."""

import numpy as np


def joint_opinion(presence: np.ndarray) -> np.ndarray:
    """q = pa + pb − 1, from images × 2 chances. One view alone counts twice, and none gives NaN."""
    a, b = presence[:, 0], presence[:, 1]
    return np.where(np.isnan(a), b, a) + np.where(np.isnan(b), a, b) - 1


def correct_wrong(opinion: np.ndarray, weights: np.ndarray, sure: float) -> np.ndarray:
    """Algorithm 2: the opinion, or ±1 where it and the last weight agree and both exceed `sure`."""
    confirmed = (opinion * weights > 0) & (np.abs(opinion) > sure) & (np.abs(weights) > sure)
    return np.where(confirmed, np.sign(opinion), opinion)


def complete_missing(
    opinion: np.ndarray, weights: np.ndarray, given: np.ndarray, sure: float, doubted: float
) -> np.ndarray:
    """Algorithm 3: the same, but the given tags with an opinion below 0 are spread over [0, `doubted`]."""
    updated = correct_wrong(opinion, weights, sure)
    in_doubt = given & (opinion < 0)
    if in_doubt.any():
        low, spread = opinion[in_doubt].min(), np.ptp(opinion[in_doubt])
        updated[in_doubt] = doubted * ((opinion[in_doubt] - low) / spread if spread else 0.5)
    return updated
