"""One tag's learned classifiers, and the chances that they give."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit


class Scorer(NamedTuple):
    view_weights: np.ndarray
    neutral: np.ndarray
    """Each view's mean score, which stands in where an image lacks the view."""
    line: np.ndarray
    """The slope and intercept from the weighted score to log odds."""
    view_lines: np.ndarray

    def view_odds(self, scores: np.ndarray) -> np.ndarray:
        return scores * self.view_lines[:, 0] + self.view_lines[:, 1]

    def odds(self, scores: np.ndarray) -> np.ndarray:
        """Log odds from rows × views of scores. An image with one view goes by that view's own line."""
        gaps = np.isnan(scores)
        joint = self.line[0] * (np.where(gaps, self.neutral, scores) @ self.view_weights) + self.line[1]
        views = (~gaps).sum(axis=1)
        alone = np.fmax.reduce(self.view_odds(scores), axis=1)
        return np.where(views >= min(2, scores.shape[1]), joint, alone)

    def view_chances(self, scores: np.ndarray) -> np.ndarray:
        return expit(self.view_odds(scores))
