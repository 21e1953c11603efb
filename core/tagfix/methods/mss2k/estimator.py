"""MSS-2K with scikit-learn's conventions."""

import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from tagfix.methods.mss2k.descent import solve
from tagfix.methods.mss2k.problem import Features, Plane, Problem, couple, couple_to_self
from tagfix.methods.mss2k.reference import solve_with_cvxpy
from tagfix.methods.mss2k.tag_neighbours import nearest_by_tags

SOLVERS = ("descent", "cvxpy")


class MSS2K(ClassifierMixin, BaseEstimator):
    """A linear classifier for one tag, learned from two views and soft labels (Qi et al., 2012).

    `X` is a pair of matrices, dense or sparse, with a row for each image. Rows of about unit length suit
    the default costs. To predict from one view alone, pass None for the other.

    Args:
        cost_a, cost_b: The SVM's C for each view.
        coupling: The paper's R, the weight of the views' agreement against that of the labels.
        neighbours: The paper's u. Each image's view a should agree with view b of so many images, itself
            included, the nearest by `other_tags`.
        solver: "descent", or "cvxpy" for the slow reference, which needs the `reference` extra.
        tol: The duality gap at which the descent stops, as a share of the objective.
        max_iter: The most sweeps that the descent makes.
        random_state: Decides the order of the steps, and ties between neighbours.

    Attributes:
        coef_, intercept_: A pair each, for view a and view b.
        objective_: The value reached.
        n_iter_: The sweeps made, 0 with cvxpy.
    """

    def __init__(
        self,
        *,
        cost_a: float = 1.0,
        cost_b: float = 1.0,
        coupling: float = 1.2,
        neighbours: int = 4,
        solver: str = "descent",
        tol: float = 5e-4,
        max_iter: int = 10_000,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.cost_a = cost_a
        self.cost_b = cost_b
        self.coupling = coupling
        self.neighbours = neighbours
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Sequence[Any], y: ArrayLike, other_tags: Any = None) -> Self:
        """Learn from weights `y` in [−1, 1]: the sign is the label, and the size is the confidence.

        A boolean `y` stands for ±1. `other_tags` is images × tags, without the tag that is learned, and
        nonzero where an image has a tag. Without it, each image is coupled only to itself.
        """
        self._check_parameters()
        a, b = _views(X)
        if a is None or b is None:
            raise ValueError("fit needs both views; one alone will do for predicting")
        count = a.shape[0]
        weights = _weights(y, count)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        scale = self.coupling, self.cost_a, self.cost_b
        if other_tags is None:
            coupling = couple_to_self(count, *scale)
        else:
            tags = check_array(
                other_tags, accept_sparse="csr", ensure_min_features=0, input_name="other_tags"
            )
            if tags.shape[0] != count:
                raise ValueError(f"other_tags has {tags.shape[0]} rows, and the views have {count}")
            coupling = couple(*nearest_by_tags(sparse.csr_array(tags != 0), self.neighbours, seed), *scale)
        problem = Problem(a, b, np.arange(count), weights, coupling, self.cost_a, self.cost_b)
        if self.solver == "cvxpy":
            planes, self.n_iter_ = solve_with_cvxpy(problem), 0
        else:
            solution = solve(problem, tolerance=self.tol, max_sweeps=self.max_iter, seed=seed)
            planes, self.n_iter_ = (solution.a, solution.b), solution.sweeps
            if not solution.converged:
                advice = "raise max_iter, lower the costs, or scale each row to unit length"
                warnings.warn(f"MSS2K stopped after {self.n_iter_} sweeps: {advice}", ConvergenceWarning, 2)
        self.classes_ = np.array([False, True] if np.asarray(y).dtype == bool else [-1, 1])
        self.coef_ = tuple(plane.normal for plane in planes)
        self.intercept_ = tuple(plane.bias for plane in planes)
        self.objective_ = problem.objective(*planes)
        return self

    def decision_function(self, X: Sequence[Any]) -> np.ndarray:
        """The mean score of the views that are passed. Above 0 means that the tag is there."""
        check_is_fitted(self)
        scores = []
        for name, view, normal, bias in zip("ab", _views(X), self.coef_, self.intercept_, strict=True):
            if view is None:
                continue
            if view.shape[1] != len(normal):
                raise ValueError(f"view {name} has {view.shape[1]} features, and fit saw {len(normal)}")
            scores.append(Plane(normal, bias).scores(view))
        return np.mean(scores, axis=0)

    def predict(self, X: Sequence[Any]) -> np.ndarray:
        """±1, or booleans if `fit` was given booleans."""
        present = self.decision_function(X) > 0
        return self.classes_[present.astype(int)]

    def _check_parameters(self) -> None:
        if self.solver not in SOLVERS:
            raise ValueError(f"there is no solver {self.solver!r}: choose one of {', '.join(SOLVERS)}")
        for name in "cost_a", "cost_b", "tol":
            if not (isinstance(value := getattr(self, name), Real) and 0 < float(value) < np.inf):
                raise ValueError(f"{name} must be a number above 0, not {value!r}")
        for name in "neighbours", "max_iter":
            if not (isinstance(value := getattr(self, name), Integral) and int(value) >= 1):
                raise ValueError(f"{name} must be a whole number from 1 up, not {value!r}")
        if not (isinstance(self.coupling, Real) and 0 <= self.coupling < np.inf):
            raise ValueError(f"coupling must be a number from 0 up, not {self.coupling!r}")


def _views(pair: Sequence[Any]) -> tuple[Features | None, Features | None]:
    if not isinstance(pair, list | tuple) or len(pair) != 2 or all(view is None for view in pair):
        raise ValueError("X must be a pair of matrices, (view_a, view_b); to predict, one may be None")
    a, b = (_matrix(view, f"view {name}") for name, view in zip("ab", pair, strict=True))
    if a is not None and b is not None and a.shape[0] != b.shape[0]:
        raise ValueError(f"view a has {a.shape[0]} rows, and view b has {b.shape[0]}")
    return a, b


def _matrix(view: Any, name: str) -> Features | None:
    if view is None:
        return None
    matrix = check_array(view, accept_sparse="csr", dtype=np.float32, order="C", input_name=name)
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix, copy=not matrix.has_canonical_format)
        matrix.sum_duplicates()
    return matrix


def _weights(y: Any, count: int) -> np.ndarray:
    weights = check_array(y, ensure_2d=False, input_name="y")
    if weights.shape != (count,):
        raise ValueError(f"y must hold one weight for each of the {count} images, not {weights.shape}")
    weights = np.where(weights, 1.0, -1.0) if weights.dtype == bool else weights.astype(float)
    if np.abs(weights).max() > 1:
        raise ValueError("the weights y must lie between -1 and 1")
    if not weights.min() < 0 < weights.max():
        raise ValueError(
            "y needs positive and negative weights: 0 means unknown, so pass 0/1 labels as booleans"
        )
    return weights
