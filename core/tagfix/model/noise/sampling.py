"""For each tag, a weighted sample of its images that is rich in the hard cases."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from tagfix.model.batch import Batch
from tagfix.model.evidence.base import Task
from tagfix.model.numerics import logit, sigmoid

MOST_POSITIVES = 1000
LEAST_NEGATIVES = 100
NEGATIVES = 400
"""Beside one for each positive. A tag with under 15 examples gets fewer, down to the least."""
SURVEYED_IMAGES = 512


@dataclass(frozen=True)
class Sample:
    """Pairs in the order of their tags. The last axis of each array is the pair."""

    tags: int
    slots: np.ndarray
    """Each pair's tag, by its place in the batch."""
    rows: np.ndarray
    scores: np.ndarray
    """(scores, pairs), NaN where lacking."""
    given: np.ndarray
    targets: np.ndarray
    annotators: np.ndarray
    reviewers: np.ndarray
    """This and the last are the sources' log-likelihood ratios."""
    inattention: np.ndarray
    weights: np.ndarray

    @cached_property
    def starts(self) -> np.ndarray:
        return np.searchsorted(self.slots, np.arange(self.tags + 1))

    @cached_property
    def spans(self) -> list[slice]:
        return list(map(slice, self.starts[:-1].tolist(), self.starts[1:].tolist()))

    def only(self, kept: np.ndarray) -> "Sample":
        return Sample(self.tags, *(getattr(self, each.name)[..., kept] for each in fields(self)[1:]))

    def total(self, values: np.ndarray) -> np.ndarray:
        """(..., pairs) to (..., tags)."""
        totals, filled = np.zeros((*values.shape[:-1], self.tags)), np.diff(self.starts) > 0
        totals[..., filled] = np.add.reduceat(values, self.starts[:-1][filled], axis=-1)
        return totals

    def mean(self, values: np.ndarray, among: np.ndarray | float = 1) -> np.ndarray:
        weights = self.weights * among
        return self.total(weights * values) / np.maximum(self.total(weights), 1e-9)

    def spread(self, per_tag: np.ndarray) -> np.ndarray:
        """(..., tags) to (..., pairs)."""
        return np.repeat(per_tag.astype(np.float32), np.diff(self.starts), axis=-1)

    def dot(self, weights: np.ndarray, features: np.ndarray) -> np.ndarray:
        """(pairs,) from each tag's `weights` (tags, d) and the `features` (d, pairs)."""
        own = weights.astype(np.float32)
        return np.concatenate([each @ features[:, span] for each, span in zip(own, self.spans, strict=True)])

    def gram(self, features: np.ndarray) -> np.ndarray:
        """(tags, d, d) from (d, pairs)."""
        return np.array([features[:, span] @ features[:, span].T for span in self.spans], float)


def draw(batch: Batch, task: Task) -> Sample:
    training = task.training
    examples, images = training.examples[task.columns], len(training.weights)
    positives = np.minimum(examples, MOST_POSITIVES)
    negatives = np.minimum(LEAST_NEGATIVES + 20 * positives, NEGATIVES) + positives
    surveyed = np.arange(0, images, 1 + images // SURVEYED_IMAGES)
    block = batch.block(surveyed)
    hardness = images * (_hardness(batch, block.scores, surveyed) * (1 - block.given)).mean(axis=0)
    # A small collection is taken whole.
    odds = (
        MOST_POSITIVES / np.maximum(examples, 1),
        np.where(images <= 2 * negatives, 1e9, negatives / hardness.clip(1e-6)),
    )
    tasks = batch.blocks()
    results = task.workers.map(_draw_block, (batch, *odds), tasks)
    parts = list(task.progress.track("Scoring", results, len(tasks)))
    arrays = [np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)]
    order = np.argsort(arrays[0], kind="stable")
    return Sample(len(task.columns), *(each.take(order, axis=-1) for each in arrays))


def _hardness(batch: Batch, scores: np.ndarray, rows: slice | np.ndarray) -> np.ndarray:
    """Roughly the chance that the tag is there. Every image keeps some chance of being drawn."""
    weights = np.array([each.weight * (not each.diligence) for each in batch.evidence.scores], np.float32)
    guess = sigmoid(logit(batch.rates) + np.tensordot(weights, np.nan_to_num(scores), 1))
    return (guess + batch.rates) * np.maximum(batch.attention[rows, None], 0.05)


def _draw_block(shared: tuple[Batch, np.ndarray, np.ndarray], rows: slice) -> tuple[np.ndarray, ...]:
    batch, of_positives, of_negatives = shared
    block = batch.block(rows)
    chances = np.where(
        block.given | (block.targets > 0.5), of_positives, of_negatives * _hardness(batch, block.scores, rows)
    )
    chances[block.reviewers != 0] = 1
    at = np.nonzero(batch.priorities[rows, None] < chances * batch.has_primary_view[rows, None])
    weights = (batch.shares[rows][at[0]] / np.minimum(chances[at], 1)).astype(np.float32)
    picked = (
        each[at]
        for each in (block.given, block.targets, block.annotators, block.reviewers, block.inattention)
    )
    return at[1].astype(np.int32), rows.start + at[0], block.scores[:, at[0], at[1]], *picked, weights
