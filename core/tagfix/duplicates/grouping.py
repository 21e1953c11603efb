"""From sketches to strict groups: propose pairs cheaply, verify them on the pixels, and join them."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tagfix.duplicates.alignment import likeness
from tagfix.duplicates.sketch import GREY, LAYOUT, PALETTE, are_blank
from tagfix.learn.features.neighbours import find_neighbours
from tagfix.learn.numerics import blocks
from tagfix.progress import Progress
from tagfix.workers import Workers

LEAST_DETAIL = 0.9
LEAST_OVERLAP = 0.5
MOST_COLOUR_GAP = 0.4
SAME_PIXELS = 0.1
"""A copy in another size or quality differs by less than this share of the picture's contrast."""
LAYOUT_WEIGHT = 0.25
PROPOSED = 10
"""Of each image's nearest neighbours."""
ROUND = 2048
LEAST_YIELD = 0.002
"""The search ends after a round of pairs in which a smaller share are copies."""
STAGE = "Comparing similar pictures"

Verify = Callable[[np.ndarray], np.ndarray]


def near_groups(sketches: np.ndarray, among: np.ndarray, workers: Workers, progress: Progress) -> np.ndarray:
    """For each row, the row at the centre of its group, which is itself if it is alone."""
    among = among & ~np.concatenate([are_blank(sketches[rows]) for rows in blocks(len(among))] or [among])
    verify = partial(_verified, sketches, workers, progress)
    links = _links(_proposed(sketches, among, workers, progress), len(among), verify)
    return _around_centres(links, len(among), verify)


def _proposed(sketches: np.ndarray, among: np.ndarray, workers: Workers, progress: Progress) -> np.ndarray:
    """Pairs of rows. Those that stand out the most from their other neighbours come first."""
    if among.sum() < 2:
        return np.zeros((0, 2), np.int64)
    palettes, layouts = (sketches[:, part].astype(np.float32) for part in (PALETTE, LAYOUT))
    keys, ratios = [], []
    # The palette alone finds turned and mirrored copies, and the layout alone those in other colours.
    for described in (np.hstack([palettes, LAYOUT_WEIGHT * layouts]), palettes, layouts):
        rows, cosines = find_neighbours(
            described - described[among].mean(axis=0), among, 0, workers, progress
        )
        farthest = 1 - np.min(cosines, axis=1, where=np.isfinite(cosines), initial=1)
        nearest = np.argsort(-cosines, axis=1)[:, :PROPOSED]
        # The median helps the members of a long burst, whose neighbours are all near.
        usual = (farthest + np.median(farthest[among]) + 1e-6)[:, None]
        ratio = (1 - np.take_along_axis(cosines, nearest, axis=1)) / usual
        one, place = np.nonzero(np.isfinite(ratio))
        other = rows[one, nearest[one, place]].astype(np.int64)
        keys.append(np.minimum(one, other) << 32 | np.maximum(one, other))
        # By rank, since each description has a scale of its own.
        ratios.append(np.argsort(np.argsort(ratio[one, place])))
    ordered = np.concatenate(keys)[np.argsort(np.concatenate(ratios), kind="stable")]
    ordered = ordered[np.sort(np.unique(ordered, return_index=True)[1])]
    return np.stack([ordered >> 32, ordered & 0xFFFFFFFF], axis=1)


def _links(proposed: np.ndarray, count: int, verify: Verify) -> np.ndarray:
    """The pairs that prove to be copies. Those that earlier links already join are not looked at."""
    links, fruitless = np.zeros((0, 2), np.int64), 0
    for rows in blocks(len(proposed), ROUND):
        joined = _components(links, count)[proposed[rows]]
        pairs = proposed[rows][joined[:, 0] != joined[:, 1]]
        found = pairs[verify(pairs)]
        links = np.concatenate([links, found])
        fruitless = fruitless + len(pairs) if len(found) <= LEAST_YIELD * len(pairs) else 0
        if fruitless >= ROUND:
            break
    return links


def _around_centres(links: np.ndarray, count: int, verify: Verify) -> np.ndarray:
    """Each member must match its group's centre, or a slow pan would chain unlike frames together."""
    owners = np.arange(count)
    links = np.concatenate([links, links[:, ::-1]])
    while len(links):
        components, degrees = _components(links, count), np.bincount(links[:, 0], minlength=count)
        order = np.lexsort([-degrees, components])
        centres = order[np.unique(components[order], return_index=True)[1]][components]
        taken = centres == np.arange(count)
        taken[links[taken[links[:, 0]], 1]] = True
        tried = taken.copy()
        while len(reached := np.unique(links[taken[links[:, 0]] & ~tried[links[:, 1]], 1])):
            tried[reached] = True
            taken[reached] = verify(np.stack([centres[reached], reached], axis=1))
        owners = np.where(taken & (degrees > 0), centres, owners)
        links = links[~taken[links].any(axis=1)]
    return owners


def _components(links: np.ndarray, count: int) -> np.ndarray:
    graph = sparse.coo_array((np.ones(len(links), bool), tuple(links.T)), (count, count))
    return connected_components(graph, directed=False)[1]


def _verified(sketches: np.ndarray, workers: Workers, progress: Progress, pairs: np.ndarray) -> np.ndarray:
    tasks = (sketches[pairs[rows].T] for rows in blocks(len(pairs), 64))
    results = progress.track(STAGE, workers.map(_are_copies, None, tasks), 0)
    return np.concatenate([np.zeros(0, bool), *results])


def _are_copies(_: None, sketches: np.ndarray) -> np.ndarray:
    first, second = sketches.astype(np.float32)
    detail, overlap, colour_gap = likeness(first, second)
    # A smooth picture has so little detail that recompression can drown it.
    same = np.abs(first - second)[:, GREY].max(axis=1) < SAME_PIXELS * np.ptp(first[:, GREY], axis=1)
    return ((detail > LEAST_DETAIL) | same) & (overlap > LEAST_OVERLAP) & (colour_gap < MOST_COLOUR_GAP)
