"""The fast solver: dual coordinate descent on a working set."""

from random import Random

import numpy as np
from scipy import sparse

from tagfix.methods.mss2k import sweeps
from tagfix.methods.mss2k.problem import Features, Plane, Problem, Solution

ROUND_SWEEPS = 4
ROUND_GAIN = 0.5
"""The working set is chosen anew after so many sweeps, or when its gap has fallen to this share."""
GRAM_ROWS = 2000
"""Up to this many rows, a view with more features than rows is solved through its inner products."""


def solve(
    problem: Problem,
    *,
    tolerance: float = 5e-4,
    max_sweeps: int = 10_000,
    seed: int = 0,
    start: Solution | None = None,
) -> Solution:
    """Solve until the duality gap is within `tolerance` of the optimum.

    `start` is an earlier solution whose `duals` are in the order of this problem's rows.
    """
    count = len(problem.rows)
    if not count == len(problem.coupling.neighbours) == len(problem.weights):
        raise ValueError("the rows, the weights and the coupling differ in length")
    terms = _terms(problem)
    views = _View(problem.a, problem.rows), _View(problem.b, problem.rows)
    if start is None:
        for view in views:
            view.begin(np.zeros(count), None)
    else:
        np.clip(start.duals, terms.low, terms.high, out=terms.dual)
        for view, coefficients, plane in zip(views, _coefficients(terms), (start.a, start.b), strict=True):
            view.begin(coefficients, plane)
    done, converged = _descend(views[0].side, views[1].side, terms, tolerance, max_sweeps, seed)
    a, b = (view.plane(amounts) for view, amounts in zip(views, _coefficients(terms), strict=True))
    return Solution(a, b, terms.dual, done, converged)


def _descend(
    a: sweeps.Side, b: sweeps.Side, terms: sweeps.Terms, tolerance: float, max_sweeps: int, seed: int
) -> tuple[int, bool]:
    random, done = Random(int(seed)), 0
    rounding = float(np.finfo(np.float32).eps * np.sum(terms.high - terms.low))
    while True:
        objective, gap, working = sweeps.survey(a, b, terms)
        enough = tolerance * (objective - gap) + rounding
        if gap <= enough or done >= max_sweeps:
            return done, gap <= enough
        for _ in range(min(ROUND_SWEEPS, 1 + done, max_sweeps - done)):
            done += 1
            if sweeps.sweep(a, b, terms, working, random.getrandbits(62)) <= max(ROUND_GAIN * gap, enough):
                break


def _terms(problem: Problem) -> sweeps.Terms:
    count, width = problem.coupling.neighbours.shape
    shape, pairs = (count, sweeps.FIRST_PAIR + width), np.s_[:, sweeps.FIRST_PAIR :]
    cost_a, cost_b, cost_pairs = problem.costs()
    images = np.arange(count, dtype=np.uint32)
    row_b = np.repeat(images[:, None], shape[1], axis=1)
    row_b[pairs] = images[problem.coupling.neighbours]
    target, low, high, dual = np.zeros((4, *shape), np.float32)
    for column, cost, sign in (sweeps.HINGE_A, cost_a, 1), (sweeps.HINGE_B, cost_b, -1):
        target[:, column] = signed = sign * problem.weights
        low[:, column], high[:, column] = -cost * (signed < 0), cost * (signed > 0)
    low[pairs], high[pairs] = -cost_pairs, cost_pairs
    return sweeps.Terms(row_b, target, low, high, dual, np.empty(shape, bool), images)


def _coefficients(terms: sweeps.Terms) -> tuple[np.ndarray, np.ndarray]:
    """How much of each training row is in each view's normal."""
    dual = terms.dual.astype(float)
    in_b = np.bincount(terms.row_b.ravel(), dual.ravel()) - dual[:, sweeps.HINGE_A]
    return dual @ (np.arange(dual.shape[1]) != sweeps.HINGE_B), -in_b


def _shared(array: np.ndarray, dtype: type) -> np.ndarray:
    """Read-only whatever it was, since numba would compile once for each."""
    view: np.ndarray = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


class _View:
    """One view's features, in the form in which a step costs least."""

    def __init__(self, features: Features, rows: np.ndarray) -> None:
        count, width = len(rows), features.shape[1]
        if rows.min() < 0 or rows.max() >= features.shape[0]:
            raise IndexError("a training row is not among the features")
        matrix: np.ndarray
        matrix, stored = np.empty((0, 0)), (np.empty(0),) * 3
        self.training = None
        if not isinstance(features, np.ndarray):
            form, features = sweeps.SPARSE, sparse.csr_array(features)
            stored = features.indptr, features.indices, features.data
        elif count <= min(width, GRAM_ROWS):
            whole = count == len(features) and np.array_equal(rows, np.arange(count))
            self.training = np.ascontiguousarray(features if whole else features[rows], np.float32)
            form, matrix, rows, width = sweeps.GRAM, self.training @ self.training.T, np.arange(count), count
        else:
            form, matrix = sweeps.DENSE, features
        self.side = sweeps.Side(
            form,
            _shared(matrix, np.float32),
            _shared(stored[0], np.int32).view(np.uint32),
            _shared(stored[1], np.int32).view(np.uint32),
            _shared(stored[2], np.float32),
            _shared(rows, np.uint32),
            state=np.zeros(width, np.float32),
            mean=np.zeros(width, np.float32),
            along_mean=np.empty(count, np.float32),
            curvature=np.empty(count, np.float32),
            scores=np.empty(count, np.float32),
            sums=np.zeros(5),
        )

    def begin(self, coefficients: np.ndarray, plane: Plane | None) -> None:
        sweeps.prepare(self.side, coefficients, 0.0)
        if plane is not None:
            self.side.sums[sweeps.MULTIPLIER] = plane.bias + self._mean() @ plane.normal

    def plane(self, coefficients: np.ndarray) -> Plane:
        sums, mean = self.side.sums, self._mean()
        normal = self.side.state if self.training is None else coefficients.astype(np.float32) @ self.training
        normal = normal - np.float32(sums[sweeps.TOTAL]) * mean
        bias = sums[sweeps.MULTIPLIER] + sums[sweeps.PENALTY] * sums[sweeps.TOTAL]
        return Plane(normal, float(bias - normal @ mean))

    def _mean(self) -> np.ndarray:
        if self.training is None:
            return self.side.mean
        return np.full(len(self.training), 1 / len(self.training), np.float32) @ self.training
