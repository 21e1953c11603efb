"""Arrays in, arrays out, for people who bring their own features and keep their own files."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from tagfix.errors import TagfixError
from tagfix.methods import iteration_limit
from tagfix.model.contract import KEPT_ERROR, Answers, Labels, UserScores, Verdicts, View
from tagfix.model.learner import Learner
from tagfix.model.outcomes import decided
from tagfix.model.training import values_at
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.store.iterations import is_settled
from tagfix.workers import Workers

Matrix: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix
MEANINGS = {True: True, "yes": True, False: False, "no": False, "unsure": None}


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
    views: Mapping[str, Matrix] | None = None,
    given: Matrix | None = None,
    *,
    scores: ArrayLike | Mapping[str, ArrayLike] | None = None,
    verdicts: Mapping[tuple[int, int], bool | str] | None = None,
    albums: ArrayLike | None = None,
    iterations: int | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Findings:
    """Learn which of the given tags (images × tags, 0 or 1) are missing or wrong.

    views: a matrix each, with a row per image; a row of NaN where an image lacks the view. Sparse rows
        should have unit length, as TF-IDF's do.
    scores: your own model's held-out chances or log-odds (images × tags, NaN where it says nothing), or
        several models' by name. They suffice without views.
    verdicts: whether the tag is truly present, by (image, tag): True or "yes", False or "no".
    albums: each image's album, where tags belong to albums; needs `method="co-labeling"`.
    settings: fields of `Settings`, such as `method`, `mode` and `seed`.
    """
    models = {} if scores is None else scores if isinstance(scores, Mapping) else {"scores": scores}
    chosen = Settings(**settings, scores=dict.fromkeys(models, ""), bags=None if albums is None else "albums")
    tags = sparse.csr_array((0, 0) if given is None else given)
    if tags.ndim != 2 or not tags.shape[1] or not np.isin(tags.data, (0, 1)).all():
        raise TagfixError("`given` must be a matrix of images × tags that holds only 0 and 1")
    tags = sparse.csr_array(tags != 0)
    bags = None if albums is None else np.unique(np.asarray(albums), return_inverse=True)[1]
    if bags is not None and bags.shape != tags.shape[:1]:
        raise TagfixError(f"`albums` must name an album for each of the {tags.shape[0]} images")
    answers = _answers(verdicts or {}, tags.shape)
    labels = Labels(
        tags,
        Verdicts(answers.rows, answers.columns, answers.present, np.ones(len(answers.rows), bool)),
        answers,
        scores={name: _scores(name, each, tags.shape) for name, each in models.items()},
        bags=bags,
    )
    features = {name: _view(name, each, tags.shape[0]) for name, each in (views or {}).items()}
    learner, workers, progress = (
        Learner(features, tags.shape[0], chosen),
        Workers(jobs),
        progress or Progress(),
    )
    with workers.limit_cores():
        outcome = learner.iterate(labels, None, workers, progress)
        for _ in range(iteration_limit(chosen.method, iterations) - 1):
            if iterations is None and is_settled(int(outcome.figures.flips.sum()), tags.nnz):
                break
            outcome = learner.iterate(labels, outcome, workers, progress)
    pairs, figures = decided(outcome.pairs, labels.verdicts), outcome.figures
    error = np.abs(values_at(tags, pairs.rows, pairs.columns) - pairs.presence)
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


def _scores(name: str, matrix: ArrayLike, shape: tuple[int, int]) -> UserScores:
    if (values := np.asarray(matrix, np.float32)).shape != shape:
        raise TagfixError(f"the scores {name!r} must be a matrix of the {shape[0]} images × {shape[1]} tags")
    columns = np.flatnonzero(~np.isnan(values).all(axis=0))
    return UserScores.of(columns, values[:, columns])


def _answers(verdicts: Mapping[tuple[int, int], bool | str], shape: tuple[int, int]) -> Answers:
    for verdict in verdicts.values():
        if verdict not in MEANINGS:
            raise TagfixError(f"{verdict!r} is no verdict: give True or False, or yes, no or unsure")
    meant = {pair: MEANINGS[each] for pair, each in verdicts.items() if MEANINGS[each] is not None}
    cells, present = np.array(list(meant), np.int64).reshape(-1, 2), np.array(list(meant.values()), bool)
    if ((cells < 0) | (cells >= shape)).any():
        raise TagfixError(f"a verdict lies outside the {shape[0]} images × {shape[1]} tags")
    return Answers(cells[:, 0], cells[:, 1], present, np.full(len(cells), ""), np.zeros(len(cells), bool))
