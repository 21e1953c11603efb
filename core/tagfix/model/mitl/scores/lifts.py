"""Puts the scores of rare tags on one scale, so that the same weights serve them all.

A lift is a score less the tag's rate r, over √(r(1 − r)). Like the scores, r leaves the image out.
"""

from dataclasses import dataclass

import numpy as np

from tagfix.model.mitl.labels import Tagging
from tagfix.model.mitl.scores.content import Scored, Source
from tagfix.model.mitl.scores.kinds import KNOWN, KNOWN_RATE, NAME, RATE, TAUGHT, Evidence, Scales, ScoreId
from tagfix.model.mitl.scores.names import NameFit
from tagfix.model.numerics import logit

LIFT_FACTOR = 0.3
TYPICAL_LOGIT = -3.0
NEW_TAG_RATE = 0.05
"""The examples of a tag that only verdicts have given say nothing of its rate."""


@dataclass(frozen=True)
class Rates:
    """Each array has a value for each tag."""

    examples: np.ndarray
    images: np.ndarray
    taught: np.ndarray

    @classmethod
    def of(cls, tagging: Tagging) -> "Rates":
        examples = (tagging.shares @ tagging.targets).astype(np.float32)
        images = np.full(len(examples), tagging.weights.sum(), np.float32)
        return cls(examples, np.maximum(images, examples + 1), tagging.taught.astype(np.float32))

    def smoothed(self, own: np.ndarray | float = 0, weights: np.ndarray | float = 0) -> np.ndarray:
        rates = (self.examples - own + 1) / (self.images - weights + 2)
        return np.clip(rates, self.taught * NEW_TAG_RATE, 0.99)

    def lifts(
        self,
        scores: Evidence,
        names: NameFit | None,
        own: np.ndarray,
        weights: np.ndarray | float = 0,
    ) -> Evidence:
        """Each image is left out with its twins, who are `own` examples and have these `weights` in all."""
        others = np.maximum(self.examples - own, 0)
        rates, means = self.smoothed(own, weights), others / np.maximum(self.images - weights, 1)
        known, spreads = (others > 0.1).astype(np.float32), np.sqrt(rates * (1 - rates))
        lifted = {
            score_id: (values - means) * (known / spreads) if score_id.use.scale == "chance" else values
            for score_id, values in scores.items()
        }
        if names is not None and NAME in scores:
            lifted[NAME] = names.log_ratios(scores[NAME], own)
        rate, taught = logit(rates), np.broadcast_to(self.taught**2, own.shape)
        return lifted | {RATE: rate, KNOWN: known, KNOWN_RATE: known * (rate - TYPICAL_LOGIT), TAUGHT: taught}


@dataclass(frozen=True)
class Lifted:
    """A source of scores, as lifts."""

    source: Source
    rates: Rates
    names: NameFit | None

    @property
    def tagging(self) -> Tagging:
        return self.source.tagging

    def score(self, rows: slice) -> Scored:
        scored, weights = self.source.score(rows), self.tagging.group_weights[rows, None]
        own = self.tagging.group_examples[rows].toarray()
        return scored._replace(scores=self.rates.lifts(scored.scores, self.names, own, weights))


def lift_scales(score_ids: tuple[ScoreId, ...], tags: int) -> Scales:
    named: dict[object, float] = {"chance": LIFT_FACTOR, "standard": 1.0}
    factors = [named.get(each.use.scale, each.use.scale) for each in score_ids]
    zeros = np.zeros((tags, len(score_ids)), np.float32)
    return Scales(score_ids, zeros, zeros + np.array(factors, np.float32), zeros)
