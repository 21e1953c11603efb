"""Which images teach the most when they are finished."""

import numpy as np

from tagfix.likeness.space import Space

POOL = 2000
SHARPNESS = 2.5
"""How quickly an image's lesson fades on less similar ones."""
REACH = 0.2
"""The share of a lookalike's doubt that a finished image settles."""


def instructive_order(
    space: Space, doubt: np.ndarray, finished: np.ndarray, allowed: np.ndarray, count: int
) -> np.ndarray:
    """The ids of up to `count` of the allowed images, the best first. The arrays are by image id.

    An image settles its own doubt, and a share of that of the images for which it becomes the most similar
    finished one. Choosing greedily by that gain (facility location) spreads over the kinds of picture.
    """
    # Each image also holds errors that the model does not suspect.
    doubt = doubt[space.image_ids] + doubt[space.image_ids].mean() + 1e-6
    rows = np.flatnonzero(allowed[space.image_ids])
    if len(rows) > POOL:
        lots = np.random.default_rng(0).exponential(size=len(doubt))[rows] / doubt[rows]
        rows = rows[np.argpartition(lots, POOL)[:POOL]]
    pool, landmarks = space.points[rows], space.points[space.landmarks]
    weights = REACH * doubt[space.landmarks] * len(doubt) / len(landmarks)
    done = space.points[finished[space.image_ids]][-POOL:]
    pool_covered, covered = (_likeness(each, done).max(axis=1, initial=0) for each in (pool, landmarks))
    lessons = _likeness(pool, landmarks)

    chosen: list[int] = []
    gains = np.full(len(rows), np.inf)
    while len(chosen) < min(count, len(rows)):
        # A gain only ever falls, so one that is still the best after its update is the best of all.
        best = int(gains.argmax())
        own = doubt[rows[best]] * (1 - pool_covered[best])
        gains[best] = own + (lessons[best] - covered).clip(min=0) @ weights
        if gains[best] >= gains.max():
            chosen.append(best)
            gains[best] = -np.inf
            covered = np.maximum(covered, lessons[best])
            pool_covered = np.maximum(pool_covered, _likeness(pool, pool[best]))
    return np.asarray(space.image_ids[rows[chosen]])


def _likeness(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(SHARPNESS * (points @ others.T - 1)))
