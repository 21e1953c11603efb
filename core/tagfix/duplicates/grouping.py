"""From sketches to strict groups: propose pairs cheaply, verify them on the pixels, and join them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tagfix.duplicates.alignment import likeness
from tagfix.duplicates.close_up import agree_close_up, are_mostly_ground
from tagfix.duplicates.nearest import nearest
from tagfix.duplicates.sketch import LAYOUT, PALETTE, are_blank
from tagfix.model.numerics import blocks
from tagfix.progress import Progress
from tagfix.workers import Workers

LEAST_DETAIL = 0.9
LEAST_OVERLAP = 0.5
MOST_COLOUR_GAP = 0.4
LAYOUT_WEIGHT = 0.25
ROUND = 2048
LEAST_YIELD = 0.002
"""The search ends after a round of pairs in which a smaller share are copies."""
STAGE = "Comparing similar pictures"

Verify = Callable[[np.ndarray], np.ndarray]


def near_groups(
    sketches: np.ndarray,
    among: np.ndarray,
    file_at: Callable[[int], Path],
    workers: Workers,
    progress: Progress,
) -> np.ndarray:
    """For each row, the row at the centre of its group, which is itself if it is alone."""
    among = among & ~np.concatenate([are_blank(sketches[rows]) for rows in blocks(len(among))] or [among])
    verify = partial(_verified, sketches, file_at, workers, progress)
    proposed = _proposed(sketches, np.flatnonzero(among), workers, progress)
    links = _links(proposed, len(among), verify)
    return _around_centres(links, len(among), verify)


def _proposed(sketches: np.ndarray, rows: np.ndarray, workers: Workers, progress: Progress) -> np.ndarray:
    """Pairs of those rows. The pairs that stand out the most from their other neighbours come first."""
    if len(rows) < 2:
        return np.zeros((0, 2), np.int64)
    palettes, layouts = (sketches[rows, part].astype(np.float32) for part in (PALETTE, LAYOUT))
    keys, ranks = [], []
    # The palette alone finds turned and mirrored copies, and the layout alone those in other colours.
    for points in (np.hstack([palettes, LAYOUT_WEIGHT * layouts]), palettes, layouts):
        distances, others = nearest(points, STAGE, workers, progress)
        # The median helps the members of a long burst, whose neighbours are all near.
        farthest = distances.max(axis=1)
        ratios = distances / (farthest + np.median(farthest) + 1e-6)[:, None]
        one, place = np.nonzero((others >= 0) & (others != np.arange(len(rows))[:, None]))
        ends = np.sort(rows[[one, others[one, place]]], axis=0)
        keys.append(ends[0] << 32 | ends[1])
        # By rank, since each description has a scale of its own.
        ranks.append(np.argsort(np.argsort(ratios[one, place], kind="stable")))
    ordered = np.concatenate(keys)[np.argsort(np.concatenate(ranks), kind="stable")]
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


def _verified(
    sketches: np.ndarray,
    file_at: Callable[[int], Path],
    workers: Workers,
    progress: Progress,
    pairs: np.ndarray,
) -> np.ndarray:
    tasks = (sketches[pairs[rows].T] for rows in blocks(len(pairs), 256))
    results = list(progress.track(STAGE, workers.map(_are_copies, None, tasks), 0))
    if not results:
        return np.zeros(0, bool)
    are_copies, warps = map(np.concatenate, zip(*results, strict=True))
    passed = np.flatnonzero(are_copies)
    doubtful = passed[are_mostly_ground(sketches[pairs[passed, 0]])]
    close_ups = ((*map(file_at, pairs[place].tolist()), warps[place]) for place in doubtful)
    are_copies[doubtful] = list(progress.track(STAGE, workers.map(_agree_close_up, None, close_ups), 0))
    return are_copies


def _are_copies(_: None, sketches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    detail, overlap, colour_gap, warps = likeness(*sketches)
    return (detail > LEAST_DETAIL) & (overlap > LEAST_OVERLAP) & (colour_gap < MOST_COLOUR_GAP), warps


def _agree_close_up(_: None, task: tuple[Any, ...]) -> bool:
    return agree_close_up(*task)
