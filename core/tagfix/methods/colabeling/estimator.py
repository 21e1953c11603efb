"""Co-Labeling with scikit-learn's conventions."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from tagfix.methods.colabeling.components import fit_components, reduce
from tagfix.methods.colabeling.feasible import OPEN, Clustering, FeasibleSet, MultiInstance, SemiSupervised
from tagfix.methods.colabeling.problem import view_scores
from tagfix.methods.colabeling.reference import solve_reference
from tagfix.methods.colabeling.rounds import Recipe, Solver, colabel
from tagfix.methods.colabeling.solver import solve
from tagfix.methods.colabeling.weighting import fill_gaps, neutral_scores
from tagfix.model.contract import View

SOLVERS: dict[str, Solver] = {"descent": solve, "cvxpy": solve_reference}


class CoLabeling(ClassifierMixin, BaseEstimator):
    """A linear classifier for one tag, learned from several views and ambiguous labels (Li et al., 2012).

    `X` is a list of matrices, one for each view, with a row for each image. A dense view is centred and
    reduced to its main components. A sparse one is used as it is, and should have rows of unit length.
    A row of zeros lacks that view. To predict without a view, pass None in its place.

    Args:
        strategy: 1 replaces the candidate labelings in each round, 2 accumulates them, and 3
            accumulates several made with different biases.
        teachers: Whose scores make a view's candidates: "all" the views, weighted and held out, or each
            of the "others", as published.
        share: The share of positives among the rows whose label is open. By default it is estimated.
        cost: The SVM's C for a known label. An open one costs a fifth of it, or less if there are many.
        solver: "descent", or "cvxpy" for the slow reference, which needs the `reference` extra.
        tol: The rounds stop once the objective moves by less than this share.
        max_iter: The most rounds.
        random_state: Decides the samples, the folds and the first cut.

    Attributes:
        labels_: The labeling found for the training rows, 0 or 1.
        scores_: Their held-out scores, rows × views; NaN where a row lacks the view.
        view_weights_: How much each view's score counts. They sum to 1.
        share_: The share that was given or estimated.
        objectives_: The objective after each round.
        n_iter_: The rounds made.
    """

    def __init__(
        self,
        *,
        strategy: int = 3,
        teachers: str = "all",
        share: float | None = None,
        cost: float = 1.0,
        solver: str = "descent",
        tol: float = 0.01,
        max_iter: int = 10,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.strategy = strategy
        self.teachers = teachers
        self.share = share
        self.cost = cost
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Sequence[Any], y: ArrayLike | None = None, bags: ArrayLike | None = None) -> Self:
        """Learn from a few labels, from bags, or from none.

        `y` holds 1, 0, or −1 for an unlabelled row. With `bags`, which names each row's bag, `y` is 1
        for the rows of a bag that holds a positive, else 0. Without `y`, the rows are clustered.
        """
        recipe, views = self._recipe(), _views(X)
        if len(views) < len(X) or not all(view.present.any() for view in views.values()):
            raise ValueError("fit needs features in every view: leave an empty one out of X")
        present = np.column_stack([view.present for view in views.values()])
        feasible = self._feasible_set(len(present), y, bags)
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        self._components = [fit_components(view, np.arange(len(present)), random) for view in views.values()]
        self._widths = [view.features.shape[1] for view in views.values()]
        fit = colabel(list(map(reduce, views.values(), self._components)), present, feasible, recipe, random)
        self._classifiers, self._neutral = fit.classifiers, neutral_scores(fit.scores)
        self.classes_ = np.array([0, 1])
        self.labels_ = feasible.project(fill_gaps(fit.scores) @ fit.view_weights, fit.share).astype(int)
        self.scores_, self.view_weights_, self.share_ = fit.scores, fit.view_weights, fit.share
        self.objectives_, self.n_iter_ = np.array(fit.objectives), len(fit.objectives)
        return self

    def fit_predict(
        self, X: Sequence[Any], y: ArrayLike | None = None, bags: ArrayLike | None = None
    ) -> np.ndarray:
        return self.fit(X, y, bags).labels_

    def decision_function(self, X: Sequence[Any]) -> np.ndarray:
        """The weighted mean score of the views that are passed. Above 0 means that the tag is there."""
        check_is_fitted(self)
        views = _views(X)
        if len(X) != len(self._widths):
            raise ValueError(f"X has {len(X)} views, and fit saw {len(self._widths)}")
        for v, view in views.items():
            if view.features.shape[1] != self._widths[v]:
                raise ValueError(
                    f"view {v} has {view.features.shape[1]} features, and fit saw {self._widths[v]}"
                )
        passed = list(views)
        features = [reduce(view, self._components[v]) for v, view in views.items()]
        present = np.column_stack([view.present for view in views.values()])
        scores = view_scores(features, present, [self._classifiers[v] for v in passed])
        return np.average(np.where(present, scores, self._neutral[passed]), 1, self.view_weights_[passed])

    def predict(self, X: Sequence[Any]) -> np.ndarray:
        """0 or 1."""
        return (self.decision_function(X) > 0).astype(int)

    def _recipe(self) -> Recipe:
        for name, choices in (
            ("strategy", (1, 2, 3)),
            ("teachers", ("all", "others")),
            ("solver", (*SOLVERS,)),
        ):
            if (value := getattr(self, name)) not in choices:
                raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
        for name, top in ("cost", np.inf), ("tol", np.inf), ("share", 1):
            value = getattr(self, name)
            if not (isinstance(value, Real) and 0 < float(value) < top) and (name, value) != ("share", None):
                raise ValueError(f"{name} must lie between 0 and {top}, not {value!r}")
        if not (isinstance(self.max_iter, Integral) and self.max_iter >= 1):
            raise ValueError(f"max_iter must be a whole number from 1 up, not {self.max_iter!r}")
        return Recipe(self.strategy, self.teachers, self.cost, self.max_iter, self.tol, SOLVERS[self.solver])

    def _feasible_set(self, count: int, y: ArrayLike | None, bags: ArrayLike | None) -> FeasibleSet:
        if count < 2:
            raise ValueError("fit needs two rows or more")
        if y is None and bags is None:
            return Clustering(np.full(count, OPEN), self.share)
        labels = np.asarray(y)
        allowed = (1, 0, OPEN) if bags is None else (1, 0)
        if labels.shape != (count,) or not np.isin(labels, allowed).all():
            raise ValueError(f"y must hold one of {allowed} for each of the {count} rows")
        if not 0 < (labels == 1).sum() < count:
            raise ValueError("y needs a positive, and a row that is not one")
        if bags is None:
            return SemiSupervised(labels.astype(int), self.share, picked=not (labels == 0).any())
        if np.shape(bags) != (count,):
            raise ValueError(f"bags must name a bag for each of the {count} rows")
        numbers = np.unique(np.asarray(bags), return_inverse=True)[1]
        if np.intersect1d(numbers[labels == 1], numbers[labels == 0]).size:
            raise ValueError("y must be the same for all the rows of a bag")
        return MultiInstance(np.where(labels == 1, OPEN, 0), numbers, self.share)


def _views(matrices: Sequence[Any]) -> dict[int, View]:
    """The views that are not None, by their place."""
    if not isinstance(matrices, list | tuple) or all(matrix is None for matrix in matrices):
        raise ValueError("X must be a list of matrices, one for each view")
    views = {}
    for v, matrix in enumerate(matrices):
        if matrix is not None:
            checked = check_array(matrix, accept_sparse="csr", dtype=np.float32, input_name=f"view {v}")
            features = sparse.csr_array(checked, copy=True) if sparse.issparse(checked) else checked
            views[v] = View(features, (features != 0).sum(axis=1) > 0)
    if len(counts := {len(view.present) for view in views.values()}) > 1:
        raise ValueError(f"the views differ in their numbers of rows: {sorted(counts)}")
    return views
