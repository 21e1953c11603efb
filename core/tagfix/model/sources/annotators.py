"""Several annotators, each with a keep rate and a false rate for each tag."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from tagfix.model.contract import Annotations
from tagfix.model.features.regions import Rows
from tagfix.model.numerics import logit, sigmoid
from tagfix.model.sources.tagger import log_ratio

MISLED_ALIKE, AGREEMENTS = (0.03, 0.25), (0.3, 0.55)
"""The correlation c between two people's errors on one image: n answers count as n / (1 + (n − 1)·c).

Only the content can show that all were misled. Where it is weak, the discount would merely blur the
people's rates, so c rises with the agreement between neighbouring images."""
USUAL_PAIRS = 10.0
"""A rate shrinks towards that of the level above it as if that had so many pairs behind it."""
USUAL_KEEP, USUAL_FALSE = 0.8, 0.1
"""The false rate is a share of the tag's own rate."""


@dataclass(frozen=True)
class Crowd:
    """Who said what of which image."""

    annotators: np.ndarray
    tags: sparse.csr_array
    """(annotations, tags), as 0 and 1."""
    of_images: sparse.csr_array
    """(images, annotations): 1 where the annotation is of that image."""
    correlation: float

    @classmethod
    def of(cls, annotations: Annotations | None, given: sparse.csr_array, agreement: float) -> Self:
        """A tagged image without an annotation counts as the work of one more person: the file's tagger."""
        known = annotations or Annotations(np.zeros(0, int), np.zeros(0, int), given[:0])
        others = np.setdiff1d(np.flatnonzero(np.diff(given.indptr)), known.rows)
        rows = np.concatenate([known.rows, others])
        annotators = np.append(known.annotators, np.full(len(others), known.annotators.max(initial=-1) + 1))
        tags = sparse.csr_array(sparse.vstack([known.tags, given[others]]), dtype=np.float32)
        marks = np.ones(len(rows), np.float32), (rows, np.arange(len(rows)))
        of_images = sparse.csr_array(marks, (given.shape[0], len(rows)))
        return cls(annotators, tags, of_images, float(np.interp(agreement, AGREEMENTS, MISLED_ALIKE)))

    @cached_property
    def counts(self) -> np.ndarray:
        """(images,): how many people answered each."""
        return np.diff(self.of_images.indptr)

    @cached_property
    def discounts(self) -> np.ndarray:
        """(images,): how much each answer on an image counts, since people are misled alike."""
        return (1 / (1 + self.correlation * np.maximum(self.counts - 1, 0))).astype(np.float32)

    @property
    def vote_shares(self) -> sparse.csr_array:
        """(images, tags)"""
        return sparse.csr_array(self.of_images @ self.tags / np.maximum(self.counts, 1)[:, None], dtype="f")

    @cached_property
    def of_annotators(self) -> sparse.csr_array:
        """(annotators, annotations)"""
        places = self.annotators, np.arange(len(self.annotators))
        return sparse.csr_array((np.ones(len(self.annotators), np.float32), places))


@dataclass(frozen=True)
class AnnotatorRates:
    """For some tags. The logits are (annotators, tags)."""

    crowd: Crowd
    said: sparse.csr_array
    """(annotations, tags)"""
    keep_logits: np.ndarray
    false_logits: np.ndarray

    @classmethod
    def fit(cls, crowd: Crowd, presence: sparse.csr_array, columns: np.ndarray) -> Self:
        """`presence` is (images, all tags): the chances so far. A person's habits show in all the tags."""
        truth, by_person = crowd.of_images.T @ presence, crowd.of_annotators
        true, given, kept = (by_person @ each for each in (truth, crowd.tags, truth.multiply(crowd.tags)))
        answered = by_person.sum(axis=1)
        rates = (true.sum(axis=0) + 1) / (answered.sum() + 2)
        keep = _rates(kept, true.toarray(), np.full(len(rates), USUAL_KEEP))
        false = _rates(given - kept, answered[:, None] - true.toarray(), USUAL_FALSE * rates)
        # Nobody counts as worse than a guess, so that a few answers cannot turn a person's word around.
        return cls(crowd, crowd.tags[:, columns], np.maximum(keep, false)[:, columns], false[:, columns])

    def log_ratios(self, rows: Rows) -> np.ndarray:
        """(rows, tags)"""
        of_images = self.crowd.of_images[rows]
        annotations = of_images.indices
        people = self.crowd.annotators[annotations]
        each = log_ratio(
            self.said[annotations].toarray(), self.keep_logits[people], self.false_logits[people]
        )
        return self.crowd.discounts[rows, None] * (of_images[:, annotations] @ each)


def _rates(hits: sparse.csr_array, trials: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """(annotators, tags), as logits. From the top: everyone, each tag, each person, and both together."""
    counted = hits.toarray()

    def refined(expected: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
        total = trials.sum(axis, keepdims=True) + 1e-6
        foreseen = (trials * sigmoid(expected)).sum(axis, keepdims=True) / total
        # For a rare event, the level above weighs as much as if it had been seen once.
        weight = np.maximum(USUAL_PAIRS, 1 / foreseen.clip(1e-6))
        observed = (counted.sum(axis, keepdims=True) + weight * foreseen) / (total + weight)
        return expected + logit(observed) - logit(foreseen)

    logits = np.broadcast_to(logit(usual), trials.shape)
    for axis in ((0, 1), 0, 1, ()):
        logits = refined(logits, axis)
    return logits.astype(np.float32)
