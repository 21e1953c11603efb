"""The figures of each tag, from the pairs that may be errors."""

import numpy as np

from tagfix.model.contract import WEIGHT_BINS, Pairs, TagFigures
from tagfix.model.mitl.labels import Tagging
from tagfix.model.mitl.posterior import TagSums


def overruled(tagging: Tagging, columns: np.ndarray, views: int) -> Pairs:
    """The verdicts against the given state of tags that are not learned."""
    decided = (tagging.given + tagging.answers + tagging.unseen > 0).astype(np.float32)
    changed = (decided - tagging.given)[:, columns].tocoo()
    presence, unknown = (
        (changed.data > 0).astype(np.float32),
        np.full((changed.nnz, views), np.nan, np.float32),
    )
    return Pairs(changed.row.astype(np.int32), columns[changed.col].astype(np.int32), presence, unknown)


def describe(
    pairs: Pairs,
    earlier: Pairs | None,
    tagging: Tagging,
    learned: np.ndarray,
    sums: TagSums,
    quality: np.ndarray,
) -> TagFigures:
    blank, given = np.where(learned, np.float32(0), np.float32(np.nan)), tagging.given_examples
    missing, wrong, expected_missing, expected_wrong = (
        values.astype(np.float32) + blank
        for values in (
            (sums.true - sums.right) / np.maximum(sums.true, 1),
            (given - sums.right) / np.maximum(given, 1),
            sums.missing,
            sums.wrong,
        )
    )
    flipped = _changes(pairs, tagging)
    if earlier is not None:
        flipped = np.setxor1d(flipped, _changes(earlier, tagging), assume_unique=True)
    flips = np.bincount(flipped // len(tagging.counts), minlength=len(learned))
    histogram, quality = _weight_histogram(pairs, tagging), quality + blank[:, None]
    return TagFigures(learned, missing, wrong, quality, flips, histogram, expected_missing, expected_wrong)


def _changes(pairs: Pairs, tagging: Tagging) -> np.ndarray:
    changed = (pairs.presence > 0.5) != _given(pairs, tagging)
    return pairs.columns[changed].astype(np.int64) * len(tagging.counts) + pairs.rows[changed]


def _weight_histogram(pairs: Pairs, tagging: Tagging) -> np.ndarray:
    """A pair that was not kept falls into the first bin or the last."""
    images, tags = tagging.given.shape
    bins = np.minimum(pairs.presence * WEIGHT_BINS, WEIGHT_BINS - 1).astype(np.int64)
    counts = np.bincount(pairs.columns.astype(np.int64) * WEIGHT_BINS + bins, minlength=tags * WEIGHT_BINS)
    histogram = counts.reshape(tags, WEIGHT_BINS)
    histogram[:, -1] += tagging.given_examples - np.bincount(
        pairs.columns[_given(pairs, tagging)], minlength=tags
    )
    histogram[:, 0] += images - histogram.sum(axis=1)
    return histogram


def _given(pairs: Pairs, tagging: Tagging) -> np.ndarray:
    return tagging.given[pairs.rows, pairs.columns] > 0 if len(pairs.rows) else np.zeros(0, bool)
