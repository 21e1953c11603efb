"""From sketches to strict groups: propose pairs cheaply, verify them on the pixels, and join them."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tagfix.duplicates.alignment import likeness
from tagfix.duplicates.sketch import GREY, LAYOUT, PALETTE, are_blank
from tagfix.learn.numerics import blocks
from tagfix.progress import Progress
from tagfix.workers import Workers

LEAST_DETAIL = 0.9
LEAST_OVERLAP = 0.5
MOST_COLOUR_GAP = 0.4
SAME_PIXELS = 0.1
"""A copy in another size or quality differs by less than this share of the picture's contrast."""
LAYOUT_WEIGHT = 0.25
NEIGHBOURS = 12
EXACT_IMAGES = 5000
SEARCHED_CELLS = 6
ROUND = 2048
LEAST_YIELD = 0.002
"""The search ends after a round of pairs in which a smaller share are copies."""
STAGE = "Comparing similar pictures"

Verify = Callable[[np.ndarray], np.ndarray]


def near_groups(sketches: np.ndarray, among: np.ndarray, workers: Workers, progress: Progress) -> np.ndarray:
    """For each row, the row at the centre of its group, which is itself if it is alone."""
    among = among & ~np.concatenate([are_blank(sketches[rows]) for rows in blocks(len(among))] or [among])
    verify = partial(_verified, sketches, workers, progress)
    with workers.limit_cores():
        proposed = _proposed(sketches, np.flatnonzero(among), progress)
    links = _links(proposed, len(among), verify)
    return _around_centres(links, len(among), verify)


def _proposed(sketches: np.ndarray, rows: np.ndarray, progress: Progress) -> np.ndarray:
    """Pairs of those rows. The pairs that stand out the most from their other neighbours come first."""
    if len(rows) < 2:
        return np.zeros((0, 2), np.int64)
    palettes, layouts = (sketches[rows, part].astype(np.float32) for part in (PALETTE, LAYOUT))
    keys, ranks = [], []
    # The palette alone finds turned and mirrored copies, and the layout alone those in other colours.
    for points in (np.hstack([palettes, LAYOUT_WEIGHT * layouts]), palettes, layouts):
        distances, nearest = _neighbours(points, progress)
        # The median helps the members of a long burst, whose neighbours are all near.
        farthest = distances.max(axis=1)
        ratios = distances / (farthest + np.median(farthest) + 1e-6)[:, None]
        one, place = np.nonzero((nearest >= 0) & (nearest != np.arange(len(rows))[:, None]))
        ends = np.sort(rows[[one, nearest[one, place]]], axis=0)
        keys.append(ends[0] << 32 | ends[1])
        # By rank, since each description has a scale of its own.
        ranks.append(np.argsort(np.argsort(ratios[one, place], kind="stable")))
    ordered = np.concatenate(keys)[np.argsort(np.concatenate(ranks), kind="stable")]
    ordered = ordered[np.sort(np.unique(ordered, return_index=True)[1])]
    return np.stack([ordered >> 32, ordered & 0xFFFFFFFF], axis=1)


def _neighbours(points: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """The squared distances and the places of the nearest points; 0 and −1 where there are too few."""
    import faiss

    cells = 1 if len(points) <= EXACT_IMAGES else int(2 * len(points) ** 0.5)
    index = faiss.IndexIVFFlat(faiss.IndexFlatL2(points.shape[1]), points.shape[1], cells)
    index.nprobe, index.cp.niter = SEARCHED_CELLS, 5
    index.cp.min_points_per_centroid, index.cp.max_points_per_centroid = 1, 40
    progress.step(STAGE)
    index.train(points)
    index.add(points)
    parts = progress.track(STAGE, blocks(len(points), 8192), 0)
    distances, nearest = map(
        np.vstack, zip(*(index.search(points[p], NEIGHBOURS) for p in parts), strict=True)
    )
    return np.where(nearest >= 0, distances, 0), nearest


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
