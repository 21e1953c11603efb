"""Finds copies, bursts, video neighbours and augmentations, generously.

Twins often carry the same tags, errors included. An image that its twin predicts makes the whole
collection look clean, so a missed twin does far more harm than two strangers joined.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betaincinv

from tagfix.model.contract import View
from tagfix.model.features.groups import Groups
from tagfix.model.features.neighbours import Neighbours, find_neighbours
from tagfix.model.features.projection import project
from tagfix.model.numerics import blocks, unit_rows
from tagfix.progress import Progress
from tagfix.workers import Workers

NEARNESS = 0.4
"""Twins lie within this share of the distance (1 − cosine) that their other neighbours keep."""
SURROUNDINGS = 0.3, 0.8
"""The limits of that distance: a long burst is its own surroundings, and a tiny collection has none."""
STRETCH = 1.5
"""Two groups join only if their mean distance is within so many limits. This cuts up a long video."""
CHANCE_TWINS = 0.1
"""An image may expect at most so many twins among random directions. Features of few dimensions have many."""
SAMPLE = 8192


@dataclass(frozen=True, eq=False)
class Twins(Groups):
    closeness: np.ndarray
    """For each image: 1 among exact copies, about ½ among the loosest twins, and 0 alone."""

    @classmethod
    def singles(cls, images: int) -> Self:
        return cls(np.arange(images), np.zeros(images, np.float32))


def twins_in(view: View, seed: int, workers: Workers, progress: Progress) -> Twins:
    """For a method that has no other use for the neighbours."""
    reduced = project(view, seed, workers, progress).reduced if view.present.sum() > 1 else None
    if not isinstance(reduced, np.ndarray):
        return Twins.singles(len(view.present))
    return find_twins(reduced, find_neighbours(reduced, view.present, seed, workers, progress))


def find_twins(reduced: np.ndarray, neighbours: Neighbours) -> Twins:
    """`reduced` holds the centred features on their principal axes, at unit length."""
    images, found = len(reduced), np.isfinite(neighbours.cosines)
    farthest = np.min(neighbours.cosines, axis=1, where=found, initial=1)
    surroundings = np.clip(1 - farthest, *SURROUNDINGS)
    limits = NEARNESS / 2 * (surroundings[:, None] + surroundings[neighbours.rows])
    one, place = np.nonzero(1 - neighbours.cosines < limits)
    if not len(one):
        return Twins.singles(images)
    other = neighbours.rows[one, place]
    links = np.flatnonzero(_beyond_chance(reduced, found.any(axis=1), one, other))
    links = links[np.argsort(-neighbours.cosines[one, place][links], kind="stable")]
    ids, spreads = _join(reduced, one[links], other[links], STRETCH * limits[one, place][links])
    groups = Groups(np.unique(ids, return_inverse=True)[1])
    closeness = np.where(groups.sizes > 1, np.clip(1 - spreads[ids] / surroundings, 0, 1), 0)
    return Twins(groups.ids, closeness.astype(np.float32))


def _beyond_chance(
    reduced: np.ndarray, present: np.ndarray, one: np.ndarray, other: np.ndarray
) -> np.ndarray:
    """Whether each pair also agrees on the small axes, more than random directions would.

    Images of one subject agree on the few large axes only.
    """
    rows = np.flatnonzero(present)
    variances = np.square(reduced[rows[:: 1 + len(rows) // SAMPLE]].astype(np.float32)).mean(axis=0)
    variances += 1e-12
    scales = (variances + variances @ variances / variances.sum()) ** -0.5
    evened = variances * scales**2
    dimensions = max(evened.sum() ** 2 / (evened @ evened), 1.01)
    # Between random directions, (1 − cosine) / 2 follows a symmetric beta law.
    limit = 2 * betaincinv((dimensions - 1) / 2, (dimensions - 1) / 2, CHANCE_TWINS / len(rows))
    distances = [
        1 - np.einsum("ij,ij->i", *(unit_rows(reduced[ends[part]] * scales) for ends in (one, other)))
        for part in blocks(len(one), SAMPLE)
    ]
    return np.concatenate(distances) < limit


def _join(
    reduced: np.ndarray, one: np.ndarray, other: np.ndarray, limits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Average linkage along the links. Returns each image's root, and each root's mean inner distance."""
    parents = list(range(len(reduced)))
    sums: dict[int, tuple[np.ndarray, int]] = {}

    def root(image: int) -> int:
        while parents[image] != image:
            parents[image] = parents[parents[image]]
            image = parents[image]
        return image

    for first, second, limit in zip(one.tolist(), other.tolist(), limits.tolist(), strict=True):
        first, second = root(first), root(second)
        if first != second:
            (a, size_a), (b, size_b) = (
                sums.get(each) or (reduced[each].astype(np.float32), 1) for each in (first, second)
            )
            if 1 - a @ b / (size_a * size_b) < limit:
                parents[second], sums[first] = first, (a + b, size_a + size_b)
                sums.pop(second, None)
    spreads = np.zeros(len(reduced))
    for group, (total, size) in sums.items():
        spreads[group] = 1 - (total @ total - size) / (size * (size - 1))
    return np.array([root(image) for image in range(len(reduced))]), spreads
