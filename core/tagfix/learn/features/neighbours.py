"""Each image's nearest images, whose tags vote on its own."""

from typing import Any

import numpy as np
from scipy import sparse

from tagfix.learn.features.projection import Encoded
from tagfix.learn.numerics import blocks, unit_rows
from tagfix.progress import Progress
from tagfix.workers import Workers

VOTERS = 30
VOTE_SHARPNESS = 10.0
EXACT_IMAGES = 20_000
EXACT_DIMENSIONS = 256
INDEX_DIMENSIONS = 96
CELL_IMAGES = 256
MOST_CELLS = 2048
SEARCHED_CELLS = 6
STAGE = "Finding similar images"


def find_voters(view: Encoded, seed: int, workers: Workers, progress: Progress) -> sparse.csr_array:
    """Images × images: the weights of the votes, of which the nearest has 1. No image votes on itself."""
    images, members = len(view.present), np.flatnonzero(view.present)
    exact = len(members) <= EXACT_IMAGES
    width = min(EXACT_DIMENSIONS if exact else INDEX_DIMENSIONS, view.reduced.shape[1])
    points = np.empty((len(members), width), np.float32)
    for rows in blocks(len(members)):
        points[rows] = unit_rows(view.reduced[members[rows], :width].astype(np.float32))
    count = min(VOTERS, len(members) - 1)
    if count < 1:
        return sparse.csr_array((images, images), dtype=np.float32)
    index = None if exact else _index(points, seed, progress)
    tasks = blocks(len(members), 512)
    results = progress.track(STAGE, workers.map(_nearest, (points, index, count), tasks), len(tasks))
    found, weights = (np.vstack(part) for part in zip(*results, strict=True))
    starts = np.concatenate([[0], np.cumsum(view.present)]) * count
    return sparse.csr_array(
        (weights.ravel(), members.astype(np.int32)[found.ravel()], starts), (images, images)
    )


def vote(voters: sparse.csr_array, targets: sparse.csr_array, weights: np.ndarray) -> np.ndarray:
    """The share of the votes for each tag; NaN where the voters count for nothing."""
    total = (voters @ weights)[:, None]
    return (voters @ targets).toarray() / np.where(total > 0.02, total, np.float32(np.nan))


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
        likeness = points[rows] @ points.T
        candidates = np.broadcast_to(np.arange(len(points)), likeness.shape)
        np.put_along_axis(likeness, own, -np.inf, axis=1)
    else:
        likeness, candidates = index.search(points[rows], count + 1)
        likeness[(candidates == own) | (candidates < 0)] = -np.inf
    best = np.argpartition(likeness, -count, axis=1)[:, -count:]
    likeness = np.take_along_axis(likeness, best, axis=1)
    weights = np.exp(VOTE_SHARPNESS * (likeness - likeness.max(axis=1, keepdims=True).clip(-1)))
    return np.take_along_axis(candidates, best, axis=1).clip(0).astype(np.int32), weights
