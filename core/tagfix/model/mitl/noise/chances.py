"""The fitted chances s, k and f, and P from them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tagfix.model.assumptions import Assumption
from tagfix.model.mitl.labels import Block
from tagfix.model.mitl.noise.likelihood import Prior, posterior
from tagfix.model.mitl.scores.kinds import Evidence, Linear, Scales

VERDICT_WEIGHT = 3
"""Where the model is only roughly right, the given tags mislead it and the verdicts do not."""


class PooledPrior(NamedTuple):
    """What all the tags have in common."""

    prior: Prior
    selective: Assumption


@dataclass(frozen=True)
class Noise:
    """The logits of s, k and f."""

    scales: Scales
    truth: Linear
    keep_rate: Linear
    false_rate: Linear
    prior: Prior

    def presence(
        self, truth: np.ndarray, evidence: Evidence, labels: Block, slots: np.ndarray | slice = np.s_[:]
    ) -> np.ndarray:
        """The chance P, from the logit of s and the given state, before any verdict."""
        attention = attention_logit(labels)
        keep_rate, false_rate = (
            rate(evidence, slots) + attention for rate in (self.keep_rate, self.false_rate)
        )
        return posterior(truth, keep_rate, false_rate, labels.given)


def attention_logit(labels: Block) -> np.ndarray:
    """Steeper than the logarithm, since the logit of a careful tagger's k starts far above 0."""
    return 1.5 * np.log(labels.attention)
