"""The figures of each tag, from the pairs that may be errors."""

import numpy as np

from tagfix.learn.contract import WEIGHT_BINS, Model, Pairs, TagFigures
from tagfix.learn.mitl.labels import Tagging


def overruled(tagging: Tagging, columns: np.ndarray, views: int) -> Pairs:
    """The verdicts against the given state of tags that are not learned."""
    changed = (tagging.targets - tagging.given)[:, columns].tocoo()
    presence, unknown = (
        (changed.data > 0).astype(np.float32),
        np.full((changed.nnz, views), np.nan, np.float32),
    )
    return Pairs(changed.row.astype(np.int32), columns[changed.col].astype(np.int32), presence, unknown)


def describe(pairs: Pairs, earlier: Pairs | None, tagging: Tagging, model: Model, views: int) -> TagFigures:
    learned = model.per_tag["learned"]
    blank = np.where(learned, np.float32(0), np.float32(np.nan))
    missing, wrong = (model.per_tag.get(name, blank) + blank for name in ("missing", "wrong"))
    quality = model.per_tag.get("quality", np.zeros(views, np.float32)) + blank[:, None]
    flipped = _changes(pairs, tagging)
    if earlier is not None:
        flipped = np.setxor1d(flipped, _changes(earlier, tagging), assume_unique=True)
    flips = np.bincount(flipped // len(tagging.counts), minlength=len(learned))
    return TagFigures(learned, missing, wrong, quality, flips, _weight_histogram(pairs, tagging))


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
