"""Proposes rules from how often tags occur together."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

LEAST_SUPPORT = 5
LEAST_SHARE = 0.5
"""Of a tag's images that hold the tag it implies. Missing tags keep a true rule far below 1."""
SHARE_OF_KEPT = 0.75
"""The same, as a part of the implied tag's keep rate, where that is known to be low."""
NEAR_BEST = 0.95
NEAR_TYPICAL = 0.8
MOST_OF_CHANCE = 0.2
"""Tags that exclude each other meet at most this often, compared with independent ones."""
MOST_EXCLUSIVE_TAGS = 500
Z = 2.0
"""Every bound is this many standard errors wide."""


class Candidate(NamedTuple):
    tag: int
    other: int
    strength: float
    """From 0 to 1, and lower where the images are few."""


def implications(held: sparse.csc_array, keep_rates: np.ndarray) -> Iterator[Candidate]:
    """The strongest first. `held` is images × tags; a keep rate is 1 where it is unknown."""
    counts, tagged = np.diff(held.indptr), _tagged(held)
    common = np.flatnonzero(counts >= LEAST_SUPPORT)
    shared = sparse.coo_array(_shared(held, common))
    child, parent, both = common[shared.row], common[shared.col], shared.data
    least = np.minimum(LEAST_SHARE, SHARE_OF_KEPT * keep_rates[parent])
    # The direction must be clear: more images hold only the parent than only the child.
    one_only = counts[child] + counts[parent] - 2 * both
    fits = (counts[parent] - counts[child] > Z * np.sqrt(one_only)) & (both >= LEAST_SUPPORT)
    fits &= both >= least * counts[child]
    child, parent, both = child[fits], parent[fits], both[fits]
    low, high = _wilson(both, counts[child])
    # All true children of one parent lack it about equally often: as often as taggers forget it.
    best = np.zeros(len(counts))
    np.maximum.at(best, parent, low)
    beyond_chance = low > (counts[parent] - both) / np.maximum(tagged - counts[child], 1)
    fits = beyond_chance & (high >= NEAR_BEST * best[parent])
    if fits.any():  # Where taggers forget little, a rule that often fails is no rule.
        fits &= high >= NEAR_TYPICAL * np.quantile(best[np.unique(parent[fits])], 0.75) * keep_rates[parent]
    return _strongest_first(child[fits], parent[fits], low[fits])


def exclusions(held: sparse.csc_array) -> Iterator[Candidate]:
    """Pairs of common tags that hardly ever meet, the strongest first."""
    counts = np.diff(held.indptr)
    common = np.argsort(-counts, kind="stable")[:MOST_EXCLUSIVE_TAGS]
    common = common[counts[common] >= LEAST_SUPPORT]
    one, other = np.triu_indices(len(common), 1)
    both = _shared(held, common).toarray()[one, other]
    one, other = common[one], common[other]
    of_chance = _wilson(both, counts[other])[1] * _tagged(held) / counts[one]
    fits = of_chance <= MOST_OF_CHANCE
    return _strongest_first(other[fits], one[fits], 1 - of_chance[fits])


def _tagged(held: sparse.csc_array) -> int:
    """Images without any tag would make all tags seem to attract each other."""
    return int(np.count_nonzero(np.bincount(held.indices)))


def _shared(held: sparse.csc_array, columns: np.ndarray) -> sparse.csr_array:
    chosen = sparse.csc_array(held[:, columns], dtype=np.int32)
    return chosen.T @ chosen


def _wilson(hits: np.ndarray, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre = (hits + Z**2 / 2) / (trials + Z**2)
    reach = Z * np.sqrt(hits * (1 - hits / trials) + Z**2 / 4) / (trials + Z**2)
    return centre - reach, centre + reach


def _strongest_first(tags: np.ndarray, others: np.ndarray, strengths: np.ndarray) -> Iterator[Candidate]:
    for place in np.argsort(-strengths, kind="stable"):
        yield Candidate(int(tags[place]), int(others[place]), float(strengths[place]))
