"""Each image's nearest images."""

from typing import Any, NamedTuple

import numpy as np

from tagfix.model.numerics import blocks, unit_rows
from tagfix.progress import Progress
from tagfix.workers import Workers

NEAREST = 30
EXACT_IMAGES = 20_000
EXACT_DIMENSIONS = 256
INDEX_DIMENSIONS = 96
CELL_IMAGES = 256
MOST_CELLS = 2048
SEARCHED_CELLS = 6
STAGE = "Finding similar images"


class Neighbours(NamedTuple):
    """Both are images × neighbours, in no order. No image is its own neighbour."""

    rows: np.ndarray
    cosines: np.ndarray
    """−inf where there is no neighbour."""


def find_neighbours(
    reduced: np.ndarray, present: np.ndarray, seed: int, workers: Workers, progress: Progress
) -> Neighbours:
    """`reduced` holds the centred features on their principal axes, the largest first."""
    members = np.flatnonzero(present)
    exact, count = len(members) <= EXACT_IMAGES, max(min(NEAREST, len(members) - 1), 0)
    found = Neighbours(
        np.zeros((len(present), count), np.int32), np.full((len(present), count), -np.inf, np.float32)
    )
    if not count:
        return found
    width = min(EXACT_DIMENSIONS if exact else INDEX_DIMENSIONS, reduced.shape[1])
    points = np.empty((len(members), width), np.float32)
    for rows in blocks(len(members)):
        points[rows] = unit_rows(reduced[members[rows], :width].astype(np.float32))
    index = None if exact else _index(points, seed, progress)
    tasks = blocks(len(members), 512)
    results = progress.track(STAGE, workers.map(_nearest, (points, index, count), tasks), len(tasks))
    for rows, (places, cosines) in zip(tasks, results, strict=True):
        found.rows[members[rows]], found.cosines[members[rows]] = members[places], cosines
    return found


def _index(points: np.ndarray, seed: int, progress: Progress) -> Any:
    import faiss

    width, cells = points.shape[1], min(len(points) // CELL_IMAGES, MOST_CELLS)
    index = faiss.IndexIVFFlat(faiss.IndexFlatIP(width), width, cells, faiss.METRIC_INNER_PRODUCT)
    index.nprobe, index.cp.niter = SEARCHED_CELLS, 6
    progress.step(STAGE)
    index.train(points[np.random.default_rng(seed).permutation(len(points))[: 40 * cells]])
    tasks = blocks(len(points), 16_384)
    for rows in progress.track(STAGE, tasks, len(tasks)):
        index.add(points[rows])
    return index


def _nearest(shared: tuple[np.ndarray, Any, int], rows: slice) -> tuple[np.ndarray, np.ndarray]:
    points, index, count = shared
    own = np.arange(rows.start, rows.stop)[:, None]
    if index is None:
        cosines = points[rows] @ points.T
        candidates = np.broadcast_to(np.arange(len(points)), cosines.shape)
        np.put_along_axis(cosines, own, -np.inf, axis=1)
    else:
        cosines, candidates = index.search(points[rows], count + 1)
        cosines[(candidates == own) | (candidates < 0)] = -np.inf
    best = np.argpartition(cosines, -count, axis=1)[:, -count:]
    return np.take_along_axis(candidates, best, axis=1).clip(0), np.take_along_axis(cosines, best, axis=1)


def neighbours_among(reduced: np.ndarray, present: np.ndarray, points: np.ndarray) -> Neighbours:
    """The nearest images of the collection to each of some new `points`, which are reduced alike."""
    points = unit_rows(points[:, :EXACT_DIMENSIONS])
    rows, cosines = np.zeros((len(points), 0), np.int64), np.zeros((len(points), 0), np.float32)
    members = np.flatnonzero(present)
    for block in blocks(len(members), 4096):
        known = unit_rows(reduced[members[block], :EXACT_DIMENSIONS].astype(np.float32))
        cosines = np.hstack([cosines, points @ known.T])
        rows = np.hstack([rows, np.broadcast_to(members[block], (len(points), len(known)))])
        best = np.argpartition(-cosines, min(NEAREST, cosines.shape[1]) - 1, axis=1)[:, :NEAREST]
        rows, cosines = np.take_along_axis(rows, best, axis=1), np.take_along_axis(cosines, best, axis=1)
    return Neighbours(rows, cosines)
