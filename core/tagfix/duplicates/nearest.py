"""Each point's nearest points: exactly in a small set, and in a large one among the nearest clusters.

It does without faiss, whose OpenMP library aborts on macOS beside that of scikit-learn or PyTorch.
"""

import numpy as np

from tagfix.duplicates.warps import compiled
from tagfix.model.numerics import blocks
from tagfix.progress import Progress
from tagfix.workers import Workers

NEIGHBOURS = 12
EXACT_POINTS = 5000
SEARCHED_CLUSTERS = 6
CLUSTERING_STEPS = 5
SAMPLED_PER_CLUSTER = 40
PAIRS_AT_ONCE = 2**22
LARGEST = np.finfo(np.float32).max


def nearest(
    points: np.ndarray, stage: str, workers: Workers, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The squared distances and the places, points × NEIGHBOURS; 0 and −1 where there are too few."""
    count = len(points)
    if count <= EXACT_POINTS:
        searched = np.zeros((count, 1), np.int64)
    else:
        with workers.limit_cores():
            centres = _cluster_centres(points, int(2 * count**0.5))
            parts = progress.track(stage, blocks(count), 0)
            searched = np.vstack([_closest(points[rows], centres, SEARCHED_CLUSTERS)[1] for rows in parts])
    members, seekers = _by_value(searched[:, 0]), _by_value(searched.ravel())
    tasks = [
        (seekers[cluster][part], own)
        for cluster, own in members.items()
        for part in blocks(len(seekers[cluster]), max(PAIRS_AT_ONCE // len(own), 1))
    ]
    width = searched.shape[1]
    distances = np.full((count * width, NEIGHBOURS), np.inf, np.float32)
    places = np.full(distances.shape, -1, np.int32)
    results = workers.map(_search, points, ((searches // width, own) for searches, own in tasks))
    for (searches, own), (found, where) in zip(tasks, progress.track(stage, results, 0), strict=True):
        distances[searches, : found.shape[1]], places[searches, : found.shape[1]] = found, own[where]
    best = np.argsort(distances.reshape(count, -1), axis=1)[:, :NEIGHBOURS]
    least, others = (
        np.take_along_axis(each.reshape(count, -1), best, axis=1) for each in (distances, places)
    )
    return np.where(others >= 0, least, 0), others.astype(np.int64)


def _search(points: np.ndarray, task: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    return _closest(points[task[0]], points[task[1]], NEIGHBOURS)


def _closest(points: np.ndarray, among: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The nearest first."""
    shape = len(points), min(count, len(among))
    distances, places = np.full(shape, LARGEST, np.float32), np.zeros(shape, np.int64)
    _keep_least(points @ among.T, np.square(among).sum(axis=1), distances, places)
    return (distances + np.square(points).sum(axis=1, keepdims=True)).clip(min=0), places


@compiled
def _keep_least(products: np.ndarray, squares: np.ndarray, least: np.ndarray, places: np.ndarray) -> None:
    """Sort each row's least values of `squares − 2 products` into `least`. `argpartition` is slower."""
    last = least.shape[1] - 1
    for row in range(len(products)):
        for column in range(len(squares)):
            value = squares[column] - products[row, column] - products[row, column]
            if value < least[row, last]:
                rank = last
                while rank and least[row, rank - 1] > value:
                    least[row, rank], places[row, rank] = least[row, rank - 1], places[row, rank - 1]
                    rank -= 1
                least[row, rank], places[row, rank] = value, column


def _cluster_centres(points: np.ndarray, count: int) -> np.ndarray:
    """A few steps of k-means on a sample."""
    sample = points[np.random.default_rng(0).permutation(len(points))[: SAMPLED_PER_CLUSTER * count]]
    centres = sample[:count].copy()
    for _ in range(CLUSTERING_STEPS):
        owners = np.concatenate([_closest(sample[rows], centres, 1)[1][:, 0] for rows in blocks(len(sample))])
        for cluster, own in _by_value(owners).items():
            centres[cluster] = sample[own].mean(axis=0)
    return centres


def _by_value(values: np.ndarray) -> dict[int, np.ndarray]:
    """The places of each value."""
    order = np.argsort(values, kind="stable")
    distinct, starts = np.unique(values[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=True))
