"""Ridge regression of all the tags at once, scored as if each image and its twins were left out."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tagfix.model.features.groups import Groups
from tagfix.model.features.projection import Encoded, Features
from tagfix.model.numerics import blocks, inverse_root
from tagfix.progress import Progress
from tagfix.workers import Workers

SHARP_PENALTY = 4.0
SMOOTH_PENALTY = 0.005
"""For each image, so that the smooth plane is as blunt in a large collection as in a small one."""
SHARP_GROWTH = 0.33
"""The sharp penalty is that of 5,000 images, and grows with this power of their number."""
FREE_CONSTANT = 1e-4
EXACT_LEVERAGE_IMAGES = 40_000
"""Among more images, each has so little leverage that an error of a tenth in it does no harm."""
SKETCH_ROWS = 128


@dataclass(frozen=True)
class Ridge:
    """What does not depend on the targets, on the first `len(inverse)` lifted features of a view."""

    inverse: np.ndarray
    leverage: np.ndarray
    """Of each image's whole group."""

    def planes(self, moments: np.ndarray) -> np.ndarray:
        """Tags × features."""
        return (moments[:, : len(self.inverse)] @ self.inverse).astype(np.float32)


@dataclass(frozen=True)
class Pooled:
    """A view in which a group is one example, with the mean of its features and of its tags."""

    view: Encoded
    groups: Groups
    weights: np.ndarray
    ridges: dict[str, Ridge]


def held_out(fitted: np.ndarray, targets: np.ndarray, leverage: np.ndarray) -> np.ndarray:
    """What the regression would have said of each image without it."""
    return (fitted - leverage * targets) / np.maximum(1 - leverage, 1e-3)


def along(features: Features, planes: np.ndarray) -> np.ndarray:
    """Images × tags, from planes on the first of the features."""
    width = planes.shape[1]
    return (features if width == features.shape[1] else features[:, :width]) @ planes.T


def prepare(
    view: Encoded, groups: Groups, attention: np.ndarray, workers: Workers, progress: Progress
) -> Pooled:
    """A sharp regression follows the examples closely. A smooth one is surer of what is far from them all."""
    stage, tasks, view = "Preparing the regressions", blocks(len(attention)), view.pooled(groups)
    weights = attention * view.present * groups.shares(attention * view.present)
    gram = np.zeros(())
    for part in progress.track(stage, workers.map(_gram, (view, weights), tasks), len(tasks)):
        gram = gram + part
    penalty, linear = view.space.penalty(), np.s_[: view.space.linear_width, : view.space.linear_width]
    penalty[0, 0] = FREE_CONSTANT
    images = max(weights.sum(), 20)
    sharp, blunt = SHARP_PENALTY * (images / 5000) ** SHARP_GROWTH, SMOOTH_PENALTY * images
    systems = [gram + sharp * penalty, gram[linear] + blunt * penalty[linear]]
    inverses, roots = zip(*workers.map(_invert, images > EXACT_LEVERAGE_IMAGES, systems), strict=True)
    parts = workers.map(_leverages, (view, roots), tasks)
    leverages = np.hstack(list(progress.track(stage, parts, len(tasks)))) * groups.totals(weights)
    ridges = dict(zip(("sharp", "smooth"), map(Ridge, inverses, leverages), strict=True))
    return Pooled(view, groups, weights, ridges)


def moments(
    view: Encoded, targets: sparse.csr_array, weights: np.ndarray, workers: Workers, progress: Progress
) -> np.ndarray:
    """Tags × lifted features: the weighted sum of each tag's examples."""
    weighted = sparse.csr_array(targets * (weights * view.present)[:, None])
    tasks = blocks(len(weights), 8192)
    total = np.zeros(())
    for part in progress.track("Learning", workers.map(_moments, (view, weighted), tasks), len(tasks)):
        total = total + part
    return total


def emphasise(ridge: Ridge, planes: np.ndarray, pooled: Pooled, extra: sparse.csc_array) -> sparse.csr_array:
    """Refit the planes with `extra` weights, signed by the target, and return what those leverages gain.

    This is Woodbury's identity. The other images' leverages fall too, but by too little to matter.
    """
    gains, view, weights = extra.copy(), pooled.view, pooled.groups.totals(pooled.weights)
    for slot in np.flatnonzero(np.diff(extra.indptr)):
        span = slice(extra.indptr[slot], extra.indptr[slot + 1])
        rows, signed = extra.indices[span], extra.data[span]
        added = np.abs(signed) * view.present[rows] + 1e-6
        features = _dense(view.lifted(rows))[:, : len(ridge.inverse)]
        reach = features @ ridge.inverse
        overlap = reach @ features.T
        shares = np.linalg.inv(overlap + np.diag(1 / added))
        planes[slot] += (shares @ ((signed > 0) - features @ planes[slot])) @ reach
        variances = np.diag(overlap) - ((overlap @ shares) * overlap).sum(axis=1)
        gains.data[span] = variances * (weights[rows] + added) - ridge.leverage[rows]
    return gains.tocsr()


def _dense(matrix: Features) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _gram(shared: tuple[Encoded, np.ndarray], rows: slice) -> np.ndarray:
    view, weights = shared
    scaled = view.lifted(rows) * np.sqrt(weights[rows, None])
    return _dense(scaled.T @ scaled).astype(float)


def _invert(sketch: bool, system: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverse, and a matrix R with RᵀR equal to it or, as a sketch, near it."""
    root = inverse_root(system)
    inverse = root.T @ root
    if sketch:
        root = np.random.default_rng(0).standard_normal((SKETCH_ROWS, len(root))) @ root / SKETCH_ROWS**0.5
    return inverse, root.astype(np.float32, order="F")


def _leverages(shared: tuple[Encoded, tuple[np.ndarray, ...]], rows: slice) -> np.ndarray:
    view, roots = shared
    lifted = view.lifted(rows)
    return np.array([np.square(along(lifted, root)).sum(axis=1) for root in roots])


def _moments(shared: tuple[Encoded, sparse.csr_array], rows: slice) -> np.ndarray:
    view, weighted = shared
    return _dense(weighted[rows].T @ view.lifted(rows)).astype(float)
