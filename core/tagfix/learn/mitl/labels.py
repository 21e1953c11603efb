"""What the given tags and the verdicts say, before any features."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagfix.learn.contract import Labels

LEAST_EXAMPLES = 3
"""A tag is learned if so many images have it, and so many do not."""
MOST_EMPHASISED = 400
EXCLUSIVE_SHARE = 0.01
"""Where at most this share of the tagged images has a second tag, the tags are classes."""


class Block(NamedTuple):
    """Some images × the tags, or one value for each sampled pair."""

    given: np.ndarray
    targets: np.ndarray
    answers: np.ndarray
    others: np.ndarray
    """How many other tags the image was given."""
    attention: np.ndarray
    """The chance, from those alone, that somebody looked at the image."""


@dataclass(frozen=True)
class Tagging:
    """The matrices are images × tags."""

    given: sparse.csr_array
    targets: sparse.csr_array
    """The given tags with the verdicts applied, as 0 and 1."""
    answers: sparse.csr_array
    """The verdicts: ±2 if seen, ±1 if accepted in bulk."""
    counts: np.ndarray
    """How many tags each image was given."""
    looked_at: float
    """The chance that somebody considered an image that has no tags."""
    classes: np.ndarray
    """Which tags exclude each other: all the given ones, or none."""

    @classmethod
    def of(cls, labels: Labels) -> "Tagging":
        given, verdicts = sparse.csr_array(labels.given, dtype=np.float32, copy=True), labels.verdicts
        given.eliminate_zeros()
        votes = np.where(verdicts.present, 1, -1) * (1 + verdicts.seen)
        answers = sparse.csr_array((votes, (verdicts.rows, verdicts.columns)), given.shape, np.float32)
        targets = (given + answers > 0).astype(np.float32)
        counts = np.diff(given.indptr)
        used = np.bincount(given.indices, minlength=given.shape[1]) > 0
        exclusive = used.sum() > 1 and np.sum(counts > 1) <= EXCLUSIVE_SHARE * np.sum(counts > 0)
        return cls(given, targets, answers, counts, _looked_at(counts), used & exclusive)

    def select(self, columns: np.ndarray) -> "Tagging":
        given, targets, answers = (matrix[:, columns] for matrix in (self.given, self.targets, self.answers))
        return Tagging(given, targets, answers, self.counts, self.looked_at, self.classes[columns])

    def emphasis(self) -> sparse.csc_array:
        """The weight that some seen verdicts of each tag lack, on untagged images, signed by the answer."""
        extra = self.answers.tocsc()
        seen = np.abs(extra.data) > 1
        before = np.append(0, np.cumsum(seen))
        seen &= before[:-1] - np.repeat(before[extra.indptr[:-1]], np.diff(extra.indptr)) < MOST_EMPHASISED
        extra.data = seen * np.sign(extra.data) * (1 - self.weights[extra.indices])
        extra.eliminate_zeros()
        return extra

    def block(self, rows: slice) -> Block:
        given = self.given[rows].toarray() > 0
        others = self.counts[rows, None].astype(np.float32) - given
        attention = np.where(others > 0, np.float32(1), np.float32(self.looked_at))
        return Block(given, self.targets[rows].toarray(), self.answers[rows].toarray(), others, attention)

    @cached_property
    def weights(self) -> np.ndarray:
        """How much each image counts in training."""
        return np.where(self.counts > 0, 1, self.looked_at).astype(np.float32)

    @cached_property
    def examples(self) -> np.ndarray:
        return np.bincount(self.targets.indices, minlength=self.targets.shape[1])

    @cached_property
    def given_examples(self) -> np.ndarray:
        return np.bincount(self.given.indices, minlength=self.given.shape[1])

    @cached_property
    def learnable(self) -> np.ndarray:
        return np.minimum(self.examples, len(self.counts) - self.examples) >= LEAST_EXAMPLES

    @cached_property
    def rates(self) -> np.ndarray:
        """The share of the considered images that has each tag."""
        return ((self.examples + 0.5) / (self.weights.sum() + 1)).clip(max=0.99).astype(np.float32)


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
