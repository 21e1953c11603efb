"""The file's tagger: which images they looked at, how diligently, and whether they gave only the obvious."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from tagfix.model.assumptions import Belief, weigh
from tagfix.model.features.regions import Rows
from tagfix.model.numerics import softplus

UNLOOKED = 0.05
"""The chance that an untagged image was looked at, where only the user says that it is low."""
OVERTURNING_NOES = 20
INATTENTION = 1.5
"""Times the log of that chance, this lowers the logits of k and f. A careful tagger's k starts high."""
SELECTIVE_ALONE = 0.25
SELECTIVE_UNEVENNESS = 0.04
"""Tagging is selective if many tags stand alone on their image, and the chance of giving a true tag
rises by more than this share of itself for a standard deviation of the tagger's diligence."""


@dataclass(frozen=True)
class Tagger:
    given: sparse.csr_array
    """(images, tags), as 0 and 1."""
    counts: np.ndarray
    """How many tags each image was given."""
    looked_at: float
    """The chance that somebody considered an image that has no tags."""
    unlooked: Belief

    @classmethod
    def of(
        cls, given: sparse.csr_array, votes: sparse.csr_array, overrides: Mapping[str, bool], is_crowd: bool
    ) -> Self:
        counts = np.diff(given.indptr)
        looked_at, untagged = _looked_at(counts), counts == 0
        reason = (
            f"{untagged.sum():,} images have no tags, and the other images' numbers of tags "
            f"explain about {looked_at * untagged.sum():,.0f} of them"
        )
        if is_crowd:
            looked_at, reason = 1.0, "an annotator's empty answer says that the image has no tag"
        # If they were never looked at, many of the questions about them get a yes.
        asked = votes[np.flatnonzero(untagged)].data
        found = np.sum(asked > 0)
        unlooked = weigh(
            "unlooked",
            overrides,
            looked_at < 0.5,
            reason if untagged.any() else "every image has a tag",
            len(asked) / (OVERTURNING_NOES * (1 + found)),
            f"only {found:,} of {len(asked):,} verdicts on untagged images found a tag",
        )
        if "unlooked" in overrides and overrides["unlooked"] != (looked_at < 0.5):
            looked_at = UNLOOKED if overrides["unlooked"] else 1.0
        return cls(given, counts, looked_at, unlooked)

    @property
    def attention(self) -> np.ndarray:
        """(images,): the chance that somebody considered each."""
        return np.where(self.counts > 0, 1, self.looked_at).astype(np.float32)

    def other_tags(self, rows: Rows, given: np.ndarray) -> np.ndarray:
        """How many tags the image has besides this one. `given` is (rows, some tags), as is the result."""
        return self.counts[rows, None].astype(np.float32) - given

    def inattention(self, other_tags: np.ndarray) -> np.ndarray:
        """What is added to the logits of k and f where the image may never have been looked at."""
        strength = self.unlooked.strength if self.looked_at < 0.5 else 1
        return np.float32(INATTENTION * strength * np.log(self.looked_at)) * (other_tags == 0)

    @property
    def alone_share(self) -> float:
        """Of the given tags, those that are their image's only one."""
        return float(np.sum(self.counts == 1) / max(self.counts.sum(), 1))

    def selective(self, unevenness: float, overrides: Mapping[str, bool]) -> Belief:
        guess = self.alone_share > SELECTIVE_ALONE and unevenness > SELECTIVE_UNEVENNESS
        reason = f"{self.alone_share:.0%} of the tags stand alone on their image"
        if self.alone_share > SELECTIVE_ALONE:
            reason += (
                ", and some images were tagged far more fully than others" if guess else ", but evenly so"
            )
        return weigh("selective", overrides, guess, reason)


def log_ratio(given: np.ndarray | bool, keep_logit: np.ndarray, false_logit: np.ndarray) -> np.ndarray:
    """log(k / f) where the tag was given, and log((1 − k) / (1 − f)) where it was not."""
    sign = np.where(given, np.float32(-1), np.float32(1))
    return softplus(sign * false_logit) - softplus(sign * keep_logit)


def _looked_at(counts: np.ndarray) -> float:
    """Fit a Poisson law to the tagged images' numbers of tags, and see how many zeros it explains."""
    tagged = counts[counts > 0]
    untagged = len(counts) - len(tagged)
    if not untagged or tagged.sum() == len(tagged):
        return 1.0
    rate = mean = tagged.mean()
    for _ in range(200):
        rate = -mean * np.expm1(-rate)
    return float(np.clip(len(tagged) * np.exp(-rate) / -np.expm1(-rate) / untagged, 1e-4, 1))
