"""Arrays in, arrays out, for people who bring their own features and keep their own files."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from tagfix.errors import TagfixError
from tagfix.methods import iteration_limit, method_class
from tagfix.model.contract import KEPT_ERROR, Labels, Verdicts, View
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.store.iterations import is_settled
from tagfix.workers import Workers

Matrix: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix


@dataclass(frozen=True)
class Findings:
    errors: sparse.csr_array
    """Images × tags: the chance that the given state is wrong, where that is 0.01 or more."""
    cleaned: sparse.csr_array
    """The given tags, with every change above 0.5 made."""
    learned: np.ndarray
    """Per tag: false if it has too few examples."""
    missing_rate: np.ndarray
    wrong_rate: np.ndarray


def find_errors(
    views: Mapping[str, Matrix],
    given: Matrix,
    *,
    verdicts: Mapping[tuple[int, int], bool] | None = None,
    albums: ArrayLike | None = None,
    iterations: int | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Findings:
    """Learn which of the given tags (images × tags, 0 or 1) are missing or wrong.

    views: a matrix each, with a row per image; a row of NaN where an image lacks the view. Sparse rows
        should have unit length, as TF-IDF's do.
    verdicts: whether the tag is truly present, by (image, tag).
    albums: each image's album, where tags belong to albums; needs `method="co-labeling"`.
    settings: fields of `Settings`, such as `method`, `mode` and `seed`.
    """
    chosen = Settings(**settings, bags=None if albums is None else "albums")
    tags = sparse.csr_array(given)
    if tags.ndim != 2 or not tags.shape[1] or not np.isin(tags.data, (0, 1)).all():
        raise TagfixError("`given` must be a matrix of images × tags that holds only 0 and 1")
    tags = sparse.csr_array(tags != 0)
    bags = None if albums is None else np.unique(np.asarray(albums), return_inverse=True)[1]
    if bags is not None and bags.shape != tags.shape[:1]:
        raise TagfixError(f"`albums` must name an album for each of the {tags.shape[0]} images")
    labels = Labels(tags, _verdicts(verdicts or {}, tags.shape), bags=bags)
    method = method_class(chosen.method)({n: _view(n, v, tags.shape[0]) for n, v in views.items()}, chosen)
    workers, progress = Workers(jobs), progress or Progress()
    with workers.limit_cores():
        outcome = method.iterate(labels, None, workers, progress)
        for _ in range(iteration_limit(chosen.method, iterations) - 1):
            if iterations is None and is_settled(int(outcome.figures.flips.sum()), tags.nnz):
                break
            outcome = method.iterate(labels, outcome, workers, progress)
    pairs, figures = outcome.pairs, outcome.figures
    was_given = tags[pairs.rows, pairs.columns] if len(pairs.rows) else np.zeros(0, bool)
    error = np.where(was_given, 1 - pairs.presence, pairs.presence)
    kept = error >= KEPT_ERROR
    errors = sparse.csr_array((error[kept], (pairs.rows[kept], pairs.columns[kept])), tags.shape)
    return Findings(errors, tags != (errors > 0.5), figures.learned, figures.missing_rate, figures.wrong_rate)


def _view(name: str, matrix: Matrix, count: int) -> View:
    features = (
        sparse.csr_array(matrix, dtype=np.float32)
        if sparse.issparse(matrix)
        else np.asarray(matrix, np.float32)
    )
    if features.ndim != 2 or features.shape[0] != count:
        raise TagfixError(f"the view {name!r} must be a matrix with a row for each of the {count} images")
    if isinstance(features, sparse.csr_array):
        return View(features, np.diff(features.indptr) > 0)
    present = np.asarray(np.isfinite(features).all(1))
    return View(features if present.all() else np.where(present[:, None], features, np.float32(0)), present)


def _verdicts(verdicts: Mapping[tuple[int, int], bool], shape: tuple[int, int]) -> Verdicts:
    cells = np.array(list(verdicts), np.int64).reshape(-1, 2)
    if ((cells < 0) | (cells >= shape)).any():
        raise TagfixError(f"a verdict lies outside the {shape[0]} images × {shape[1]} tags")
    return Verdicts(
        cells[:, 0], cells[:, 1], np.array(list(verdicts.values()), bool), np.ones(len(cells), bool)
    )
