"""MSS-2K for each tag, on MITL's weights y = 2P − 1, in three folds so that every image is held out once."""

from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from tagfix.model.contract import NewImages
from tagfix.model.evidence.base import TAGS, Evidence, Score, Task, only_where
from tagfix.model.evidence.other_tags import LEAST_EXAMPLES, frequent_tags
from tagfix.model.features.groups import Groups
from tagfix.model.features.projection import Matrix, Projected, WordSpace
from tagfix.model.features.regions import Rows
from tagfix.model.training import Training
from tagfix.settings import Settings

FOLDS = 3
DIMENSIONS = 128
MOST_POSITIVES = 500
LEAST_NEGATIVES = 250
LEAST_WEIGHT = 0.05
COST = 0.3
NEIGHBOURS, COUPLING = 4, 0.1
"""The paper's u and R, unless the settings give them."""
MARGIN = Score("margin", weight=0.15, doubt=0.03, echoes=True)
"""Its weights echo each image's own tag, which a free fit would take for evidence."""


@dataclass(frozen=True)
class _Setup:
    """What all the tags' classifiers share."""

    views: dict[str, Projected]
    """a, then b. View b is the text, or else the next view, or else the other tags."""
    frequent: np.ndarray
    others: sparse.csr_array
    """(images, frequent tags)"""
    attention: np.ndarray
    queue: np.ndarray
    """The images in the order in which they are taken into a sample."""
    folds: np.ndarray
    settings: Settings

    @classmethod
    def of(cls, training: Training) -> "_Setup":
        prepared, frequent = training.prepared, frequent_tags(training)
        others = sparse.csr_array(training.targets[:, frequent] > 0.5, dtype=np.float32)
        first, *rest = prepared.views
        rest.sort(key=lambda name: not sparse.issparse(prepared.views[name].reduced))
        views = {name: prepared.views[name] for name in [first, *rest[:1]]}
        if not rest:
            views[TAGS] = Projected(WordSpace(np.arange(len(frequent))), np.diff(others.indptr) > 0, others)
        queue = np.argsort(prepared.priorities, kind="stable")
        together = reduce(Groups.joined, [training.twins, *prepared.copies.values()])
        folds = np.argsort(queue)[together.firsts] % FOLDS
        return cls(views, frequent, others, training.weights, queue, folds, training.settings)


class _Tag(NamedTuple):
    column: int
    rows: np.ndarray
    presence: np.ndarray
    """Of the `rows`. Every other image has 0."""
    answered: np.ndarray


@dataclass(frozen=True)
class Mss2k(Evidence):
    view: str
    scores: tuple[Score, ...]
    features: Projected
    folds: np.ndarray
    planes: np.ndarray
    """(folds, dimensions, tags). They have no bias, which would only repeat how rare the tag is."""

    @classmethod
    def fit(cls, task: Task) -> list[Self]:
        training = task.training
        if not training.prepared.views:
            return []
        setup = training.prepared.keep(cls, training.generation, partial(_Setup.of, training))
        presence = training.with_answers(training.presence)[:, task.columns].tocsc()
        answered = training.answered[:, task.columns]
        tags = (
            _Tag(column, *_entries(presence, slot), _entries(answered, slot)[0])
            for slot, column in enumerate(task.columns.tolist())
        )
        results = task.workers.map(_train, setup, tags)
        sides = zip(*task.progress.track("Training the classifiers", results, len(task.columns)), strict=True)
        return [
            cls(
                name,
                (MARGIN._replace(written=name == "text" and place > 0),),
                view,
                setup.folds,
                np.stack(side, 2),
            )
            for place, ((name, view), side) in enumerate(zip(setup.views.items(), sides, strict=True))
            if name != TAGS
        ]

    def held_out(self, rows: Rows) -> np.ndarray:
        features, folds = _leading(self.features.reduced, rows), self.folds[rows]
        margins = np.empty((1, len(folds), self.planes.shape[2]), np.float32)
        for fold, planes in enumerate(self.planes):
            margins[0, folds == fold] = features[folds == fold] @ planes
        return only_where(self.features.present[rows], margins)

    def predict(self, images: NewImages) -> np.ndarray | None:
        if (view := images.views.get(self.view)) is None:
            return None
        features = _leading(self.features.space.reduce(view.features), slice(None))
        return only_where(view.present, (features @ self.planes.mean(axis=0))[None])


def _entries(matrix: sparse.csc_array, column: int) -> tuple[np.ndarray, np.ndarray]:
    span = slice(matrix.indptr[column], matrix.indptr[column + 1])
    return matrix.indices[span], matrix.data[span]


def _leading(features: Matrix, rows: Rows) -> Matrix:
    return (
        features[rows, :DIMENSIONS].astype(np.float32) if isinstance(features, np.ndarray) else features[rows]
    )


def _train(setup: _Setup, tag: _Tag) -> list[np.ndarray]:
    """For each view, (folds, dimensions)."""
    # Imported here, since numba takes long to load.
    from tagfix.methods.mss2k.descent import solve
    from tagfix.methods.mss2k.problem import Problem, couple
    from tagfix.methods.mss2k.tag_neighbours import nearest_by_tags

    rows, weights = _sample(setup, tag)
    settings, others = setup.settings, setup.others[rows]
    others.data[setup.frequent[others.indices] == tag.column] = 0
    others.eliminate_zeros()
    (a, has_a), (b, has_b) = (
        (others, np.diff(others.indptr) > 0)
        if name == TAGS
        else (_leading(view.reduced, rows), view.present[rows])
        for name, view in setup.views.items()
    )
    planes = [np.zeros((FOLDS, side.shape[1]), np.float32) for side in (a, b)]
    if min(np.sum(weights > 0), np.sum(weights < 0)) < LEAST_EXAMPLES:
        return planes
    near = nearest_by_tags(others, settings.neighbours or NEIGHBOURS, settings.seed)
    coupling = couple(*near, COUPLING if settings.coupling is None else settings.coupling, COST, COST)
    for fold in range(FOLDS):
        # An image of weight 0 still lends its features to its neighbours, but not its label.
        seen = weights * (setup.folds[rows] != fold)
        if seen.min() < 0 < seen.max():
            problem = Problem(a, b, np.arange(len(rows)), seen, coupling, COST * has_a, COST * has_b)
            solution = solve(problem, tolerance=0.1, max_sweeps=8, seed=settings.seed)
            planes[0][fold], planes[1][fold] = solution.a.normal, solution.b.normal
    return planes


def _sample(setup: _Setup, tag: _Tag) -> tuple[np.ndarray, np.ndarray]:
    """The images that a reviewer saw, the positives, and some of the negatives, with their weights."""
    queue, attention = setup.queue, setup.attention.copy()
    weights = np.full(len(queue), -1, np.float32)
    weights[tag.rows], attention[tag.answered] = 2 * tag.presence - 1, 1
    weights *= attention
    positives = queue[weights[queue] > LEAST_WEIGHT][:MOST_POSITIVES]
    negatives = queue[weights[queue] < -LEAST_WEIGHT][: max(LEAST_NEGATIVES, len(positives))]
    rows = np.unique(np.concatenate([queue[:1], positives, negatives, tag.answered]))
    return rows, weights[rows]
