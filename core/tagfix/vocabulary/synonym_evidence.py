"""Weighs whether two tags mean the same: by their names, the images they share, and how those look.

Each kind of evidence adds to the log odds. The numbers are rough by design: they order a list for a
person to decide, and are never shown as probabilities.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagfix.model.contract import View
from tagfix.model.numerics import principal_axes
from tagfix.vocabulary import spelling_variants

MEANING, LISTED = "similar meaning", "in the keyword list"
LOG_ODDS = {
    LISTED: 12.0,
    "same spelling": 12.0,
    "other spelling": 4.5,
    "plural": 2.0,
    "similar spelling": -1.0,
    "abbreviation": -1.5,
    MEANING: -5.0,
}
"""Of being synonyms, by how the names are related, before any image is looked at."""
LEAST_SHARED = 3
NEAR_MEANING = 0.6
MEANING_LOG_ODDS = 10.0
"""For each unit by which the names' cosine exceeds NEAR_MEANING."""
MEANINGS_COMPARED = 5
LOOK_WIDTH = 64
LOOK_SAMPLE = 3000
SAME_LOOK = (0.95, 0.1)
"""The mean and spread of the cosine between the average images of two synonyms."""
OTHER_LOOK = (0.15, 0.35)
LOOK_LIMITS = (-5.0, 2.0)
"""Pictures refute better than they confirm: sunrise looks like sunset."""
BLOCK = 4096


class Candidate(NamedTuple):
    one: int
    other: int
    relation: str
    shared: int
    """How many images hold both."""
    log_odds: float


def propose_synonyms(
    names: Sequence[str],
    held: sparse.csc_array,
    looks: Callable[[], np.ndarray | None],
    meanings: np.ndarray | None = None,
    listed: Sequence[tuple[int, int]] = (),
) -> list[Candidate]:
    """The pairs that are more likely synonyms than not: first the likely ones with many images.

    held: images × tags. looks: gives `whitened` features, or None, and is called only if there is a pair
    to judge. meanings: a row of unit length for each name. listed: pairs that are known to be synonyms.
    """
    held = sparse.csc_array(held, dtype=np.float32)
    counts = np.diff(held.indptr)
    relations = _abbreviations(names, held) | spelling_variants.related_names(names)
    if meanings is not None:
        relations = dict.fromkeys(_near_meanings(meanings), MEANING) | relations
    numbers = [spelling_variants.digits(name) for name in names]
    pairs = [(a, b) for a, b in relations if counts[a] and counts[b] and numbers[a] == numbers[b]]
    relations |= dict.fromkeys(listed, LISTED)
    pairs = list(dict.fromkeys([*pairs, *listed]))
    if not pairs:
        return []
    one, other = np.array(pairs).T
    both = sparse.csc_array(held[:, one].multiply(held[:, other]))
    shared, by_chance = both.sum(axis=0), counts[one] * counts[other].astype(float) / held.shape[0]
    # Sharing no image says nothing: a tagger who uses one spelling does not use the other.
    log_odds = np.log((shared + 1) / (by_chance + 1)).clip(min=0)
    log_odds += [LOG_ODDS[relations[pair]] for pair in pairs]
    if meanings is not None:
        nearness = np.einsum("ij,ij->i", meanings[one], meanings[other]) - NEAR_MEANING
        # Names that are spelled alike are near in any text model, which is no further evidence.
        log_odds += np.where([relations[pair] == MEANING for pair in pairs], MEANING_LOG_ODDS * nearness, 0)
    if (features := looks()) is not None:
        log_odds += _look_log_odds(features, held[:, one], held[:, other], both)
    worth = log_odds + np.log1p(np.minimum(counts[one], counts[other]))
    return [
        Candidate(
            int(one[place]),
            int(other[place]),
            relations[pairs[place]],
            int(shared[place]),
            float(log_odds[place]),
        )
        for place in np.argsort(-worth, kind="stable")
        if log_odds[place] > 0
    ]


def whitened(view: View) -> np.ndarray:
    """The view's main directions, each with unit variance. An image that lacks the view has zeros."""
    rows = np.flatnonzero(view.present)
    sample = np.asarray(view.features[rows[:: -(-len(rows) // LOOK_SAMPLE)]], np.float32)
    mean = sample.mean(axis=0)
    sample -= mean
    width = max(1, min(LOOK_WIDTH, sample.shape[1], len(sample) // 4))
    axes = np.random.default_rng(0).standard_normal((sample.shape[1], width), np.float32)
    for _ in range(3):
        axes = np.linalg.qr(sample.T @ (sample @ axes))[0]
    squares, axes = principal_axes(sample, axes)
    axes = axes / np.sqrt(squares.clip(min=1e-6 * squares[0] + 1e-12) / len(sample))
    result = np.zeros((len(view.present), width), np.float32)
    for block in np.split(rows, range(BLOCK, len(rows), BLOCK)):
        result[block] = (np.asarray(view.features[block], np.float32) - mean) @ axes
    return result


def _abbreviations(names: Sequence[str], held: sparse.csc_array) -> dict[tuple[int, int], str]:
    """Letters in the right order are weak evidence, so only tags that share images are tried."""
    folded = [name.casefold() for name in names]
    starts = np.array([name[:1] if name.isalnum() else "" for name in folded])
    found = {}
    for start in set(starts.tolist()) - {""}:
        columns = np.flatnonzero(starts == start)
        shared = sparse.coo_array(sparse.triu(held[:, columns].T @ held[:, columns], 1))
        often = shared.data >= LEAST_SHARED
        for a, b in zip(
            columns[shared.row[often]].tolist(), columns[shared.col[often]].tolist(), strict=True
        ):
            if spelling_variants.may_abbreviate(folded[a], folded[b]):
                found[a, b] = "abbreviation"
    return found


def _near_meanings(meanings: np.ndarray) -> list[tuple[int, int]]:
    pairs: list[tuple[int, int]] = []
    count = min(MEANINGS_COMPARED + 1, len(meanings))
    for start in range(0, len(meanings), BLOCK // 8):
        cosines = meanings[start : start + BLOCK // 8] @ meanings.T
        nearest = np.argpartition(-cosines, count - 1)[:, :count]
        rows, places = np.nonzero(np.take_along_axis(cosines, nearest, 1) > NEAR_MEANING)
        pairs += zip((rows + start).tolist(), nearest[rows, places].tolist(), strict=True)
    return [(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]]


def _look_log_odds(
    features: np.ndarray, one: sparse.csc_array, other: sparse.csc_array, both: sparse.csc_array
) -> np.ndarray:
    """From the cosine of the two tags' average images, and from how well so few images fix it."""
    squares, present, width = (features**2).sum(axis=1), features.any(axis=1), features.shape[1]

    def product(a: sparse.csc_array, b: sparse.csc_array, shared: sparse.csc_array) -> np.ndarray:
        """The mean inner product of an image of `a` with another image of `b`."""
        total = np.einsum("ij,ij->i", a.T @ features, b.T @ features) - shared.T @ squares
        return total / ((a.T @ present) * (b.T @ present) - shared.T @ present).clip(min=1)

    sizes = (one.T @ present).clip(min=1), (other.T @ present).clip(min=1)
    # A tag's own strength counts only as far as it exceeds its standard error.
    own = [
        (product(tag, tag, tag) - np.sqrt(2 * width) / size).clip(min=1e-3)
        for tag, size in zip((one, other), sizes, strict=True)
    ]
    cosine = (product(one, other, both) / np.sqrt(own[0] * own[1])).clip(-1, 1)
    variance = (own[0] / sizes[1] + own[1] / sizes[0] + width / (sizes[0] * sizes[1])) / (own[0] * own[1])

    def log_density(mean: float, spread: float) -> np.ndarray:
        return -0.5 * ((cosine - mean) ** 2 / (variance + spread**2) + np.log(variance + spread**2))

    return (log_density(*SAME_LOOK) - log_density(*OTHER_LOOK)).clip(*LOOK_LIMITS)
