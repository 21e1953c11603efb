"""Allows for an auditor's slips: answers that are wrong by accident, each independently of the others.

Most pairs are absent, so one slip among them would stand for thousands of missing tags. An answer that
contradicts the tags is therefore asked again. With a slip rate s, the second look withdraws it for a share
s(1 − s) of all the questions, whatever the truth is, which measures s.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy  # Its parts load on first use, so opening a project does not wait for them.

PRIOR_ANSWERS = 35
"""As if so many answers had no slip. Before any second look, that allows for one slip in nine answers."""
CONFIDENCE = 0.975
HIGHEST_RATE = 0.3
"""Beyond it the correction would divide by next to nothing."""


@dataclass(frozen=True)
class Slips:
    """The default is an auditor who is taken at their word."""

    rate: float = 0.0
    high: float = 0.0
    """The highest rate that the answers leave plausible."""
    rechecked: float = 1.0
    """The share of the contradicting answers that have had their second look."""

    @classmethod
    def measured(cls, answers: int, confirmed: int, withdrawn: int, waiting: int) -> "Slips":
        """Of the `answers`, the other three count those that contradicted the tags at the first look."""
        contradicting = confirmed + withdrawn + waiting
        rechecked = 1 - waiting / max(contradicting, 1)
        trials = answers * rechecked
        high = min(_upper_bound(withdrawn, trials), _upper_bound(withdrawn + waiting, answers))
        return cls(_rate(withdrawn / max(trials, 1)), _rate(high), rechecked)

    def real_errors(self, found: np.ndarray, answers: np.ndarray, rate: float) -> np.ndarray:
        """How many of these answers were on errors, if `found` of them still contradict the tags."""
        on_error = (1 - rate) * (1 - self.rechecked * rate)
        on_right = rate * (1 - self.rechecked * (1 - rate))
        return np.clip((found - answers * on_right) / (on_error - on_right), 0, answers)


def _upper_bound(events: int, trials: float) -> float:
    return float(scipy.special.betaincinv(events + 1, max(trials - events, 0) + PRIOR_ANSWERS, CONFIDENCE))


def _rate(withdrawn_share: float) -> float:
    """Solves s(1 − s) = the share."""
    return min((1 - math.sqrt(max(1 - 4 * withdrawn_share, 0))) / 2, HIGHEST_RATE)
