"""A view's features, in the form that the learner works on."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse

from tagfix.model.contract import View
from tagfix.model.features.groups import Groups
from tagfix.model.numerics import blocks, principal_axes, unit_rows
from tagfix.progress import Progress
from tagfix.workers import Workers

DIMENSIONS = 512
FITTED_IMAGES = 8192
LANDMARKS = 1024
KERNEL_DIMENSIONS = 256
KERNEL_SHARPNESS = 2.5
LINEAR_SHARE = 0.6
WORD_COLUMNS = 1536
SHARED_WORD_COLUMNS = 384
"""Of the word columns, so many are shared by the rarer words of a larger vocabulary."""
KEPT_BYTES = 200e6
"""Lifted features beyond this size are computed again for each use."""

Features: TypeAlias = np.ndarray | sparse.csr_array


@dataclass(frozen=True)
class DenseSpace:
    """Principal axes, and a Gaussian kernel to some landmark images (Nyström's approximation)."""

    centre: np.ndarray
    axes: np.ndarray
    landmarks: np.ndarray

    @classmethod
    def fit(cls, view: View, seed: int, kernel: bool) -> "DenseSpace":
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
        axes = principal_axes(standard, span)[1][:, :DIMENSIONS]
        landmarks = unit_rows(
            random.permutation(standard)[: LANDMARKS * kernel] @ axes[:, :KERNEL_DIMENSIONS]
        )
        return cls(centre, axes * scale[:, None], landmarks)

    @property
    def linear_width(self) -> int:
        return 1 + self.axes.shape[1]

    def reduce(self, features: Features) -> Features:
        return unit_rows((np.asarray(features, np.float32) - self.centre) @ self.axes).astype(np.float16)

    def lift(self, reduced: Features) -> Features:
        """A constant, the linear features, then the kernel's."""
        rows = np.asarray(reduced, np.float32)
        kernel = self._kernel(unit_rows(rows[:, :KERNEL_DIMENSIONS]))
        return _with_constant(LINEAR_SHARE * rows, kernel)

    def penalty(self) -> np.ndarray:
        """The matrix of a lifted plane's squared length."""
        penalty = np.eye(self.linear_width + len(self.landmarks))
        kernel = penalty[self.linear_width :, self.linear_width :]
        kernel[:] = 0.02 * kernel + self._kernel(self.landmarks)
        return penalty

    def _kernel(self, rows: np.ndarray) -> np.ndarray:
        return np.exp(KERNEL_SHARPNESS * (rows @ self.landmarks.T - 1))


@dataclass(frozen=True)
class WordSpace:
    """A column for each frequent word."""

    places: np.ndarray

    @classmethod
    def fit(cls, view: View) -> "WordSpace":
        uses = np.bincount(sparse.csr_array(view.features).indices, minlength=view.features.shape[1])
        rank = np.argsort(np.argsort(-uses, kind="stable"))
        sharing = WORD_COLUMNS - SHARED_WORD_COLUMNS + rank % SHARED_WORD_COLUMNS
        return cls(np.where(rank < WORD_COLUMNS, rank, sharing).astype(np.int32))

    @property
    def linear_width(self) -> int:
        return 1 + min(len(self.places), WORD_COLUMNS)

    def reduce(self, features: Features) -> Features:
        words = sparse.csr_array(features, dtype=np.float32, copy=True)
        shape = words.shape[0], self.linear_width - 1
        reduced = sparse.csr_array((words.data, self.places[words.indices], words.indptr), shape=shape)
        reduced.sum_duplicates()
        return reduced

    def lift(self, reduced: Features) -> Features:
        constant = sparse.csr_array(np.ones((reduced.shape[0], 1), np.float32))
        return sparse.hstack([constant, reduced], format="csr")

    def penalty(self) -> np.ndarray:
        return np.eye(self.linear_width)


Space = DenseSpace | WordSpace


@dataclass(frozen=True)
class Encoded:
    """A view of all the images."""

    space: Space
    present: np.ndarray
    reduced: Features
    kept: Features | None = None

    def lifted(self, rows: slice | np.ndarray) -> Features:
        return self.space.lift(self.reduced[rows]) if self.kept is None else self.kept[rows]

    def pooled(self, groups: Groups) -> "Encoded":
        """The view in which every image has the mean features of its group."""
        rows = groups.grouped[self.present[groups.grouped]]
        if not len(rows):
            return self
        if not isinstance(self.reduced, np.ndarray):
            words = sparse.csr_array(
                groups.means(self.reduced, self.present) * self.present[:, None].astype(np.float32)
            )
            return Encoded(self.space, self.present, words, self.space.lift(words))
        members = Groups(np.unique(groups.ids[rows], return_inverse=True)[1])
        means = unit_rows(members.summing(np.ones(len(rows))) @ self.reduced[rows].astype(np.float32))
        reduced, kept = self.reduced.copy(), None if self.kept is None else self.kept.copy()
        reduced[rows] = means.astype(np.float16)[members.ids]
        if kept is not None:
            kept[rows] = self.space.lift(reduced[rows])
        return Encoded(self.space, self.present, reduced, kept)

    def linear(self, rows: slice, width: int) -> Features:
        """The first lifted features, which need no kernel."""
        if self.kept is None and isinstance(self.space, DenseSpace):
            return _with_constant(LINEAR_SHARE * self.reduced[rows, : width - 1].astype(np.float32))
        return self.lifted(rows)[:, :width]


def encode(view: View, seed: int, kernel: bool, workers: Workers, progress: Progress) -> Encoded:
    stage, images = "Preparing the features", len(view.present)
    progress.step(stage)
    if not isinstance(view.features, np.ndarray):
        words = WordSpace.fit(view)
        counts = words.reduce(view.features)
        return Encoded(words, view.present, counts, words.lift(counts))
    space = DenseSpace.fit(view, seed, kernel)
    width = space.linear_width + len(space.landmarks)
    reduced = np.empty((images, space.axes.shape[1]), np.float16)
    kept = np.empty((images, width), np.float32) if 4 * images * width <= KEPT_BYTES else None
    tasks = blocks(images)
    results = workers.map(_encode_block, (space, view.features, kept is not None), tasks)
    for rows, (short, lifted) in zip(tasks, progress.track(stage, results, len(tasks)), strict=True):
        reduced[rows] = short
        if kept is not None:
            kept[rows] = lifted
    return Encoded(space, view.present, reduced, kept)


def _encode_block(
    shared: tuple[DenseSpace, np.ndarray, bool], rows: slice
) -> tuple[Features, Features | None]:
    space, features, lift = shared
    reduced = space.reduce(features[rows])
    return reduced, space.lift(reduced) if lift else None


def _with_constant(*parts: np.ndarray) -> np.ndarray:
    return np.hstack([np.ones((len(parts[0]), 1), np.float32), *parts])
