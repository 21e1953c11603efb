"""A view's features, reduced to the form that the model works on."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse

from tagfix.model.contract import View
from tagfix.model.numerics import blocks, principal_axes, unit_rows
from tagfix.progress import Progress
from tagfix.workers import Workers

DIMENSIONS = 512
FITTED_IMAGES = 8192
WORD_COLUMNS = 1536
SHARED_WORD_COLUMNS = 384
"""Of the word columns, so many are shared by the rarer words of a larger vocabulary."""
FLOAT32_IMAGES = 50_000
"""More images are kept in half the memory, which is slower to compute with."""

Matrix: TypeAlias = np.ndarray | sparse.csr_array


@dataclass(frozen=True)
class DenseSpace:
    """Centred features on their principal axes, the largest first, at unit length."""

    centre: np.ndarray
    axes: np.ndarray
    """(features, dimensions)"""

    @classmethod
    def fit(cls, view: View, seed: int) -> "DenseSpace":
        random = np.random.default_rng(seed)
        chosen = np.sort(random.permutation(np.flatnonzero(view.present))[:FITTED_IMAGES])
        rows = np.asarray(view.features[chosen], np.float32)
        centre, spread = rows.mean(0, dtype=float).astype(np.float32), rows.std(0, dtype=float)
        # Full standardising would blow up the noise in features that hardly vary.
        scale = (1 / (spread + (0.3 * spread.mean() or 1))).astype(np.float32)
        standard = unit_rows((rows - centre) * scale)
        span = None
        if standard.shape[1] > 4 * DIMENSIONS:
            probe = random.standard_normal((len(standard), 2 * DIMENSIONS), np.float32)
            span = np.linalg.qr(standard.T @ (standard @ (standard.T @ probe)))[0]
        return cls(centre, principal_axes(standard, span)[1][:, :DIMENSIONS] * scale[:, None])

    def reduce(self, features: Matrix) -> Matrix:
        return unit_rows((np.asarray(features, np.float32) - self.centre) @ self.axes)


@dataclass(frozen=True)
class WordSpace:
    """A column for each frequent word."""

    places: np.ndarray
    """(words,): each word's column."""

    @classmethod
    def fit(cls, view: View) -> "WordSpace":
        uses = np.bincount(sparse.csr_array(view.features).indices, minlength=view.features.shape[1])
        rank = np.argsort(np.argsort(-uses, kind="stable"))
        sharing = WORD_COLUMNS - SHARED_WORD_COLUMNS + rank % SHARED_WORD_COLUMNS
        return cls(np.where(rank < WORD_COLUMNS, rank, sharing).astype(np.int32))

    def reduce(self, features: Matrix) -> Matrix:
        words = sparse.csr_array(features, dtype=np.float32, copy=True)
        shape = words.shape[0], min(len(self.places), WORD_COLUMNS)
        reduced = sparse.csr_array((words.data, self.places[words.indices], words.indptr), shape=shape)
        reduced.sum_duplicates()
        return reduced


@dataclass(frozen=True)
class Projected:
    """A view of all the images."""

    space: DenseSpace | WordSpace
    present: np.ndarray
    reduced: Matrix
    """(images, dimensions)"""

    def rows(self, rows: slice | np.ndarray) -> Matrix:
        return self.reduced[rows].astype(np.float32, copy=False)


def project(view: View, seed: int, workers: Workers, progress: Progress) -> Projected:
    stage, images = "Preparing the features", len(view.present)
    progress.step(stage)
    if not isinstance(view.features, np.ndarray):
        words = WordSpace.fit(view)
        return Projected(words, view.present, words.reduce(view.features))
    space, tasks = DenseSpace.fit(view, seed), blocks(images)
    reduced = np.empty((images, space.axes.shape[1]), np.float32 if images <= FLOAT32_IMAGES else np.float16)
    results = workers.map(_reduce, (space, view.features), tasks)
    for rows, block in zip(tasks, progress.track(stage, results, len(tasks)), strict=True):
        reduced[rows] = block
    return Projected(space, view.present, reduced)


def _reduce(shared: tuple[DenseSpace, np.ndarray], rows: slice) -> Matrix:
    space, features = shared
    return space.reduce(features[rows])
