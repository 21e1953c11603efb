"""The images that may not belong in a collection."""

from typing import NamedTuple

import numpy as np

from tagfix.duplicates.finding import sketched
from tagfix.duplicates.sketch import SIZE, are_blank
from tagfix.learning.runner import Engine
from tagfix.model.contract import View
from tagfix.model.numerics import blocks, unit_rows
from tagfix.progress import Progress

TINY_SIDE = 32
NEIGHBOUR = 5
"""The distance to this neighbour counts, so that a few strays do not vouch for each other."""
REFERENCES = 3000
LEAST_IMAGES = 30
FENCE = 2
"""An outlier lies so many interquartile ranges beyond the upper quartile."""
LEAST_RATIO = 1.5
"""It also lies so many times as far as the median image, however alike the distances are."""


class ExclusionCandidate(NamedTuple):
    """An image that may not belong in the collection, and why."""

    image: str
    reason: str
    """unreadable, tiny, blank or outlier."""
    detail: str


def exclusion_candidates(engine: Engine, progress: Progress) -> list[ExclusionCandidate]:
    """The images that are unreadable, tiny, blank or unlike all the others, and not excluded yet."""
    store = engine.store
    state, images = store.state, store.state.catalog.images
    view, _, failures = sketched(store, images, progress)
    sketches, found = np.asarray(view.features), {}
    for row in np.flatnonzero(~view.present).tolist():
        found[row] = "unreadable", failures.get(row, "no such file")
    for rows in blocks(len(sketches)):
        # A sketch knows the size only of a picture that was not shrunk, which a tiny one never is.
        sizes, blank = sketches[rows, SIZE].astype(int), are_blank(sketches[rows])
        for place in np.flatnonzero((tiny := sizes.max(axis=1) <= TINY_SIDE) | blank).tolist():
            reason = (
                ("tiny", "{} × {} pixels".format(*sizes[place])) if tiny[place] else ("blank", "one colour")
            )
            found.setdefault(rows.start + place, reason)
    built = engine.features.at_hand(state, store.settings, progress) if store.iterations.all else None
    if built and "image" in built.views:
        for row in outliers(built.views["image"], progress).tolist():
            found.setdefault(row, ("outlier", "unlike all the others"))
    else:
        progress.note("images that are unlike all the others are listed only once something is learned")
    ids = images.in_order
    return [
        ExclusionCandidate(images.paths[ids[row]], *why)
        for row, why in found.items()
        if not state.excluded[ids[row]]
    ]


def outliers(view: View, progress: Progress) -> np.ndarray:
    """The rows that lie unusually far from their neighbours, the farthest first."""
    rows = np.flatnonzero(view.present)
    if len(rows) < LEAST_IMAGES or not isinstance(view.features, np.ndarray):
        return rows[:0]
    sample = np.sort(np.random.default_rng(0).permutation(rows)[:REFERENCES])
    distances = _distances(view.features, rows, sample, progress)
    low, median, high = np.quantile(distances, [0.25, 0.5, 0.75])
    fence = max(high + FENCE * (high - low), LEAST_RATIO * median)
    # What is far from the sample may still have neighbours among the rest.
    far = rows[distances > fence]
    distances = _distances(view.features, far, rows, progress)
    return far[np.argsort(-distances)[: (distances > fence).sum()]]


def _distances(features: np.ndarray, rows: np.ndarray, among: np.ndarray, progress: Progress) -> np.ndarray:
    nearest = np.full((len(rows), NEIGHBOUR), -1, np.float32)
    for others in (among[part] for part in blocks(len(among), REFERENCES)):
        references = unit_rows(features[others].astype(np.float32))
        for part in blocks(len(rows)):
            progress.step("Looking for outliers")
            cosines = unit_rows(features[rows[part]].astype(np.float32)) @ references.T
            cosines[rows[part, None] == others] = -1
            nearest[part] = np.partition(np.hstack([nearest[part], cosines]), -NEIGHBOUR)[:, -NEIGHBOUR:]
    return 1 - nearest.min(axis=1)
