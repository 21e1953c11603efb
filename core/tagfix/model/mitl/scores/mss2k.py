"""MSS-2K for each tag, on MITL's weights, in three folds, so that every image is held out once."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tagfix.methods.mss2k.problem import Problem, couple
from tagfix.model.contract import Pairs
from tagfix.model.features.groups import Groups
from tagfix.model.features.projection import LINEAR_SHARE, DenseSpace, Encoded, Features, WordSpace
from tagfix.model.mitl.labels import Tagging
from tagfix.model.mitl.scores.content import Scored, Source, only_where
from tagfix.model.mitl.scores.kinds import TAGS, ScoreId
from tagfix.model.mitl.scores.ridge import along
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers

FOLDS = 3
DIMENSIONS = 128
MOST_POSITIVES = 800
LEAST_NEGATIVES = 400
LEAST_WEIGHT = 0.05
COST = 0.3
NEIGHBOURS = 4
COUPLING = 0.1


@dataclass(frozen=True)
class Training:
    views: dict[str, Encoded]
    """a, then b."""
    frequent: np.ndarray
    """The columns of the tags that count as an image's other tags."""
    others: sparse.csr_array
    attention: np.ndarray
    queue: np.ndarray
    """The images in the order in which they are taken into a sample."""
    folds: np.ndarray
    settings: Settings

    @classmethod
    def of(
        cls,
        views: Mapping[str, Encoded],
        tagging: Tagging,
        frequent: np.ndarray,
        held_out: Groups,
        priorities: np.ndarray,
        settings: Settings,
    ) -> "Training":
        """View a is the first. View b is the text, or else the next view, or else the other tags.

        Images that are `held_out` together share a fold.
        """
        first, *rest = views
        frequent = frequent[:0] if tagging.classes.any() else frequent
        others = tagging.targets[:, frequent]
        pair = {name: views[name] for name in [first, *sorted(rest, key=lambda n: _is_dense(views[n]))[:1]]}
        if not rest:
            pair[TAGS] = Encoded(WordSpace(np.arange(len(frequent))), np.diff(others.indptr) > 0, others)
        queue = np.argsort(priorities, kind="stable")
        places = np.empty(len(queue), np.int64)
        places[queue] = np.arange(len(queue))
        folds = (places[held_out.firsts] % FOLDS).astype(np.int8)
        return cls(pair, frequent, others, tagging.weights, queue, folds, settings)


@dataclass(frozen=True)
class Classified:
    """A source of scores, with the classifiers' added."""

    source: Source
    training: Training
    planes: dict[ScoreId, np.ndarray]
    """Folds × tags × lifted features."""

    @property
    def tagging(self) -> Tagging:
        return self.source.tagging

    def score(self, rows: slice) -> Scored:
        scored, folds = self.source.score(rows), self.training.folds[rows]
        scores = dict(scored.scores)
        for score_id, planes in self.planes.items():
            view = self.training.views[score_id.view]
            features, margins = (
                view.linear(rows, planes.shape[2]),
                np.empty(scored.labels.given.shape, np.float32),
            )
            for fold in range(FOLDS):
                margins[folds == fold] = along(features[folds == fold], planes[fold])
            if score_id.view == TAGS:
                scores[score_id] = np.where(scored.labels.others > 0, margins, np.nan)
            else:
                scores[score_id] = only_where(view.present[rows], margins)
        return scored._replace(scores=scores)


@dataclass(frozen=True)
class _Task:
    column: int
    trainable: bool
    given: np.ndarray
    doubted: np.ndarray
    presence: np.ndarray
    """Of the doubted images, in the last iteration."""
    reviewed: np.ndarray
    answers: np.ndarray


def classify(
    source: Source,
    training: Training,
    columns: np.ndarray,
    pairs: Pairs | None,
    centred: bool,
    workers: Workers,
    progress: Progress,
) -> Classified:
    """Train on the weights 2P − 1 of the last iteration's `pairs`, and ±1 elsewhere.

    A `centred` margin has no bias, which would only repeat how rare the tag is.
    """
    last = sparse.csc_array(source.tagging.given.shape, dtype=np.float32)
    if pairs is not None:
        kept = np.isin(pairs.columns, columns)
        if source.tagging.unseen.nnz and kept.any():
            slots = np.searchsorted(columns, pairs.columns[kept])
            kept[kept] = source.tagging.unseen[pairs.rows[kept], slots] == 0
        places = pairs.rows[kept], np.searchsorted(columns, pairs.columns[kept])
        last = sparse.csc_array((pairs.presence[kept], places), last.shape)
    given, answers = source.tagging.given.tocsc(), source.tagging.answers.tocsc()
    trainable = source.tagging.trainable
    tasks = (
        _Task(
            column, trainable[slot], _entries(given, slot)[0], *_entries(last, slot), *_entries(answers, slot)
        )
        for slot, column in enumerate(columns.tolist())
    )
    results = progress.track("Training the classifiers", workers.map(_train, training, tasks), len(columns))
    sides = (np.stack(side, axis=1) for side in zip(*results, strict=True))
    planes = {ScoreId(name, "margin"): side for name, side in zip(training.views, sides, strict=True)}
    for side in planes.values():
        side[:, :, 0] *= not centred
    if len(training.frequent) < 2:
        planes.pop(ScoreId(TAGS, "margin"), None)
    return Classified(source, training, planes)


def _is_dense(view: Encoded) -> bool:
    return isinstance(view.space, DenseSpace)


def _entries(matrix: sparse.csc_array, column: int) -> tuple[np.ndarray, np.ndarray]:
    span = slice(matrix.indptr[column], matrix.indptr[column + 1])
    return matrix.indices[span], matrix.data[span]


def _train(training: Training, task: _Task) -> list[np.ndarray]:
    # Imported here, so that explaining and predicting need not load numba.
    from tagfix.methods.mss2k.descent import solve
    from tagfix.methods.mss2k.tag_neighbours import nearest_by_tags

    if not task.trainable:
        return [np.zeros((FOLDS, 1 + _width(view)), np.float32) for view in training.views.values()]
    rows, weights = _sample(training, task)
    settings, others = training.settings, training.others[rows]
    others.data[training.frequent[others.indices] == task.column] = 0
    others.eliminate_zeros()
    (a, has_a), (b, has_b) = (
        (others, np.diff(others.indptr) > 0) if name == TAGS else (_features(view, rows), view.present[rows])
        for name, view in training.views.items()
    )
    planes = [np.zeros((FOLDS, 1 + side.shape[1]), np.float32) for side in (a, b)]
    near = nearest_by_tags(others, settings.neighbours or NEIGHBOURS, settings.seed)
    coupling = couple(*near, COUPLING if settings.coupling is None else settings.coupling, COST, COST)
    for fold in range(FOLDS):
        # An image of weight 0 still lends its features to its neighbours, but not its label.
        seen = weights * (training.folds[rows] != fold)
        if seen.min() < 0 < seen.max():
            problem = Problem(a, b, np.arange(len(rows)), seen, coupling, COST * has_a, COST * has_b)
            solution = solve(problem, tolerance=0.1, max_sweeps=8, seed=settings.seed)
            for side, plane, view in zip(
                planes, (solution.a, solution.b), training.views.values(), strict=True
            ):
                side[fold] = np.append(plane.bias, plane.normal / (LINEAR_SHARE if _is_dense(view) else 1))
    return planes


def _sample(training: Training, task: _Task) -> tuple[np.ndarray, np.ndarray]:
    """The images that a reviewer saw, the positives, and some of the negatives that somebody looked at."""
    queue = training.queue
    weights = np.full(len(queue), -1, np.float32)
    weights[task.given] = 1
    weights[task.doubted] = 2 * task.presence - 1
    weights *= training.attention
    weights[task.reviewed] = task.answers
    positives = queue[weights[queue] > LEAST_WEIGHT][:MOST_POSITIVES]
    negatives = queue[weights[queue] < -LEAST_WEIGHT][: max(LEAST_NEGATIVES, len(positives))]
    rows = np.unique(np.concatenate([queue[:1], positives, negatives, task.reviewed]))
    return rows, weights[rows]


def _width(view: Encoded) -> int:
    return min(view.reduced.shape[1], DIMENSIONS) if _is_dense(view) else view.reduced.shape[1]


def _features(view: Encoded, rows: np.ndarray) -> Features:
    return view.reduced[rows, :DIMENSIONS].astype(np.float32) if _is_dense(view) else view.reduced[rows]
