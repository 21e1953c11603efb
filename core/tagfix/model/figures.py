"""Each tag's figures, once the verdicts and the rules have had their say."""

from dataclasses import replace

import numpy as np

from tagfix.keys import tags_of
from tagfix.model.contract import WEIGHT_BINS, Labels, Pairs, TagFigures
from tagfix.model.outcomes import decided
from tagfix.model.training import values_at


def error_sums(pairs: Pairs, labels: Labels, among: np.ndarray | bool = True) -> np.ndarray:
    """(2, tags): the expected missing tags among these pairs, and the expected wrong ones."""
    given, tags = values_at(labels.given, pairs.rows, pairs.columns), labels.given.shape[1]
    errors = np.abs(pairs.presence - given) * among
    return np.bincount(pairs.columns + tags * given, errors, 2 * tags).reshape(2, tags)


def final_figures(
    figures: TagFigures, first: Pairs, final: Pairs, earlier: Pairs, labels: Labels, new: np.ndarray
) -> TagFigures:
    """`figures` and `first` are the method's. `earlier` are the last iteration's pairs."""
    images, tags = labels.given.shape
    counts, verdicts = np.diff(labels.given_by_tag.indptr), labels.verdicts
    unkept = np.array([figures.expected_missing, figures.expected_wrong]) - error_sums(first, labels)
    unkept = np.where(new, 0, unkept.clip(0))
    expected = unkept + error_sums(final, labels, ~np.isin(final.keys, verdicts.keys))
    missing, wrong = unkept + error_sums(decided(final, verdicts, verdicts.seen), labels)
    rates = np.array([missing / np.maximum(counts - wrong + missing, 1), wrong / np.maximum(counts, 1)])
    rates = np.where(np.isnan(rates), [figures.missing_rate, figures.wrong_rate], rates)

    weights = decided(final, verdicts)
    given = values_at(labels.given, weights.rows, weights.columns)
    bins = np.minimum(weights.presence * WEIGHT_BINS, WEIGHT_BINS - 1).astype(np.int64)
    histogram = np.bincount(weights.columns * WEIGHT_BINS + bins, minlength=tags * WEIGHT_BINS).reshape(
        tags, -1
    )
    # A pair that was not kept falls into the first bin or the last.
    histogram[:, -1] += counts - np.bincount(weights.columns[given], minlength=tags)
    histogram[:, 0] += images - histogram.sum(axis=1)
    flipped = np.setxor1d(
        _changes(weights, labels), _changes(decided(earlier, verdicts), labels), assume_unique=True
    )
    return replace(
        figures,
        learned=figures.learned | new,
        missing_rate=rates[0].astype(np.float32),
        wrong_rate=rates[1].astype(np.float32),
        flips=np.bincount(tags_of(flipped), minlength=tags),
        weight_histogram=histogram,
        expected_missing=expected[0].astype(np.float32),
        expected_wrong=expected[1].astype(np.float32),
    )


def _changes(pairs: Pairs, labels: Labels) -> np.ndarray:
    """The keys of the pairs whose weight has another sign than was given."""
    return pairs.keys[(pairs.presence > 0.5) != values_at(labels.given, pairs.rows, pairs.columns)]
