"""A first division of rows that have no label, into two groups with few neighbours across the cut."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from tagfix.methods.colabeling.problem import Matrix

NEIGHBOURS = 15
ANCHORS = 2000
"""Neighbours are sought among at most this many rows, so that time grows linearly."""
BLOCK = 256
CONTRASTS = 3
DIRECTIONS = 64
POWER_STEPS = 20
EVENNESS = 0.05
"""A slight preference for even groups: a small tight clump is seldom the meaning sought."""


def cleanest_cut(views: Sequence[Matrix], shares: Sequence[float], random: np.random.Generator) -> np.ndarray:
    """Cut along many mixtures of the main contrasts, at each share, and keep the least normalised cut.

    The first contrast alone would halve a large group rather than find a small one.
    """
    graph = _neighbour_graph(views, random)
    contrasts = _main_contrasts(views, graph, random)
    count = len(contrasts)
    ranks = (contrasts @ random.standard_normal((contrasts.shape[1], DIRECTIONS))).argsort(0).argsort(0)
    sizes = np.clip(np.round(np.array(shares) * count), 1, count - 1)

    def cleanness(cuts: np.ndarray) -> np.ndarray:
        centred = cuts - cuts.mean(axis=0)
        return (centred * (graph @ centred)).sum(axis=0) / (centred**2).sum(axis=0)

    table = np.array([cleanness(ranks < size) * (size * (count - size)) ** EVENNESS for size in sizes])
    size, direction = np.unravel_index(table.argmax(), table.shape)
    return ranks[:, direction] < sizes[size]


def _main_contrasts(
    views: Sequence[Matrix], graph: sparse.csr_array, random: np.random.Generator
) -> np.ndarray:
    """The first principal components of the joined views, after averaging each row with its neighbours.

    The averaging keeps what whole regions share, and drops what merely varies within a group.
    """
    contrasts = random.standard_normal((graph.shape[0], CONTRASTS)).astype(np.float32)
    for _ in range(POWER_STEPS):
        spread = graph.T @ (graph.T @ contrasts)
        contrasts = graph @ (graph @ sum(view @ (view.T @ spread) for view in views))
        contrasts = np.linalg.qr(contrasts - contrasts.mean(axis=0))[0]
    return contrasts


def _neighbour_graph(views: Sequence[Matrix], random: np.random.Generator) -> sparse.csr_array:
    """Row i averages i's neighbours, and the rows whose neighbour it is."""
    # A few shared words make poor neighbours, so sparse views count only where there are no others.
    views = [view for view in views if isinstance(view, np.ndarray)] or views
    count = views[0].shape[0]
    anchors = random.permutation(count)[:ANCHORS]
    each = min(NEIGHBOURS, 1 + count // 8)
    nearest = np.empty((count, each), np.int64)
    transposed = [view[anchors].T for view in views]
    for start in range(0, count, BLOCK):
        block = slice(start, start + BLOCK)
        products = [view[block] @ other for view, other in zip(views, transposed, strict=True)]
        alike = np.sum(
            [part if isinstance(part, np.ndarray) else part.toarray() for part in products], axis=0
        )
        nearest[block] = anchors[np.argpartition(-alike, each - 1, axis=1)[:, :each]]
    links = (np.ones(nearest.size, np.float32), nearest.ravel(), np.arange(count + 1) * each)
    graph = sparse.csr_array(links, shape=(count, count))
    graph = graph + graph.T
    return sparse.csr_array(sparse.diags_array(1 / graph.sum(axis=1)) @ graph)
