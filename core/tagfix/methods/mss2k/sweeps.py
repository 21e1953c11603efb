"""The compiled loops of dual coordinate descent.

Every term of the loss is `max(low·r, high·r)` of a residual `r = target − fa(i) + fb(j)`, in which a
hinge lacks one of the two scores. Its dual variable lies in [low, high], and adds to wa what it takes
from wb. The free biases make the variables of each view sum to zero, which an augmented Lagrangian
enforces. They also let the rows be centred, which is done on the fly and speeds up the descent.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

DENSE, SPARSE, GRAM = range(3)
TOTAL, ALONG_MEAN, MULTIPLIER, PENALTY, MEAN_SQUARE = range(5)
"""The places in `Side.sums`."""
HINGE_B, HINGE_A, FIRST_PAIR = range(3)
"""The columns of `Terms`."""

PENALTY_SHARE = 0.1
"""The augmented Lagrangian's ρ, as a share of the rows' variance."""
LEAST_PENALTY = 0.003
"""Lets the bias move where the rows are short or all alike."""
MULTIPLIER_STEP = 0.5
BIAS_DOUBT = 0.25
"""How far a bias is taken to be from its optimum: the dual value is a bound only up to that."""

# Nothing here allocates, so reference counts would only slow the steps.
_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
compiled = njit(nogil=True, cache=True, **_OPTIONS)
inlined: Any = njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)  # type: ignore[call-overload]


class Side(NamedTuple):
    """One view. All three forms share one type, so that there is one function to compile."""

    form: int
    matrix: np.ndarray
    """The features (DENSE), or the training rows' inner products (GRAM)."""
    indptr: np.ndarray
    indices: np.ndarray
    data: np.ndarray
    rows: np.ndarray
    state: np.ndarray
    """The uncentred normal, or its product with each training row (GRAM)."""
    mean: np.ndarray
    """The mean training row, in the form of `state`."""
    along_mean: np.ndarray
    curvature: np.ndarray
    scores: np.ndarray
    sums: np.ndarray


class Terms(NamedTuple):
    """Training rows × (2 + u)."""

    row_b: np.ndarray
    target: np.ndarray
    low: np.ndarray
    high: np.ndarray
    dual: np.ndarray
    movable: np.ndarray
    working: np.ndarray
    """Begins with the images that have a movable term."""


@inlined
def _dot(side: Side, place: int, vector: np.ndarray) -> float:
    if side.form == GRAM:
        return vector[place]
    row, total = side.rows[place], np.float32(0)
    if side.form == DENSE:
        for column in range(len(vector)):
            total += side.matrix[row, column] * vector[column]
    else:
        for entry in range(side.indptr[row], side.indptr[row + 1]):
            total += side.data[entry] * vector[side.indices[entry]]
    return total  # type: ignore[return-value]


@inlined
def _add(side: Side, place: int, amount: float, vector: np.ndarray) -> None:
    row, factor = side.rows[place], np.float32(amount)
    if side.form == SPARSE:
        for entry in range(side.indptr[row], side.indptr[row + 1]):
            vector[side.indices[entry]] += factor * side.data[entry]
    else:
        for column in range(len(vector)):
            vector[column] += factor * side.matrix[row, column]


@inlined
def _square(side: Side, place: int) -> float:
    row, total = side.rows[place], np.float32(0)
    if side.form == GRAM:
        return side.matrix[row, row]
    if side.form == DENSE:
        for column in range(len(side.state)):
            total += side.matrix[row, column] * side.matrix[row, column]
    else:
        for entry in range(side.indptr[row], side.indptr[row + 1]):
            total += side.data[entry] * side.data[entry]
    return total  # type: ignore[return-value]


@inlined
def _bias(side: Side) -> float:
    return side.sums[MULTIPLIER] + side.sums[PENALTY] * side.sums[TOTAL]


@inlined
def _score(side: Side, place: int) -> float:
    centring = (side.sums[MEAN_SQUARE] - side.along_mean[place]) * side.sums[TOTAL] - side.sums[ALONG_MEAN]
    return _dot(side, place, side.state) + centring + _bias(side)


@inlined
def _push(side: Side, place: int, amount: float) -> None:
    _add(side, place, amount, side.state)
    side.sums[TOTAL] += amount
    side.sums[ALONG_MEAN] += amount * side.along_mean[place]


@compiled
def prepare(side: Side, coefficients: np.ndarray, bias: float) -> None:
    """Measure the rows, and start from the plane that `coefficients` and `bias` give."""
    count = len(side.rows)
    for place in range(count):
        _add(side, place, 1 / count, side.mean)
        side.curvature[place] = _square(side, place)
    mean_square, variance = 0.0, 0.0
    for place in range(count):
        side.along_mean[place] = _dot(side, place, side.mean)
        mean_square += side.along_mean[place] / count
        variance += (side.curvature[place] - side.along_mean[place]) / count
    penalty = max(PENALTY_SHARE * variance, LEAST_PENALTY * (1 + mean_square))
    for place in range(count):
        side.curvature[place] += mean_square - 2 * side.along_mean[place] + penalty
        if coefficients[place] != 0:
            _push(side, place, coefficients[place])
    side.sums[PENALTY], side.sums[MEAN_SQUARE] = penalty, mean_square
    side.sums[MULTIPLIER] = bias


@compiled
def sweep(a: Side, b: Side, terms: Terms, count: int, seed: int) -> float:
    """Step once on each movable term, the images in a new order. Gives the gap met on the way."""
    gap, random = 0.0, np.uint64(seed)
    for done in range(count):
        random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        pick = done + np.int64((random >> np.uint64(32)) * np.uint64(count - done) >> np.uint64(32))
        terms.working[done], terms.working[pick] = terms.working[pick], terms.working[done]
    for done in range(count):
        image = terms.working[done]
        # An image's terms share its row of view a, which is read once and added once.
        score_a, amount_a = _score(a, image), 0.0
        for term in range(terms.dual.shape[1]):
            if not terms.movable[image, term]:
                continue
            row_b, dual = terms.row_b[image, term], terms.dual[image, term]
            residual, curvature = terms.target[image, term], 0.0
            if term != HINGE_B:
                residual -= score_a + amount_a * a.curvature[image]
                curvature += a.curvature[image]
            if term != HINGE_A:
                residual += _score(b, row_b)
                curvature += b.curvature[row_b]
            low, high = terms.low[image, term], terms.high[image, term]
            moved = np.float32(min(max(dual + residual / curvature, low), high))
            if moved != dual:
                gap += max(low * residual, high * residual) - dual * residual
                terms.dual[image, term] = moved
                if term != HINGE_B:
                    amount_a += moved - dual
                if term != HINGE_A:
                    _push(b, row_b, np.float64(dual - moved))
        if amount_a != 0:
            _push(a, image, amount_a)
    a.sums[MULTIPLIER] += MULTIPLIER_STEP * a.sums[PENALTY] * a.sums[TOTAL]
    b.sums[MULTIPLIER] += MULTIPLIER_STEP * b.sums[PENALTY] * b.sums[TOTAL]
    return gap


@compiled
def survey(a: Side, b: Side, terms: Terms) -> tuple[float, float, int]:
    """The objective, its gap, and the size of a new working set.

    That leaves out the terms that their residual holds at a bound.
    """
    for image in range(len(a.rows)):
        b.scores[image] = _score(b, np.uint32(image))
    loss, paid, square, count = 0.0, 0.0, 0.0, 0
    for image in range(len(a.rows)):
        score_a, working = _score(a, np.uint32(image)), False
        for term in range(terms.dual.shape[1]):
            score = score_a * (term != HINGE_B) - b.scores[terms.row_b[image, term]] * (term != HINGE_A)
            residual = terms.target[image, term] - score
            low, high, dual = terms.low[image, term], terms.high[image, term], terms.dual[image, term]
            loss += max(low * residual, high * residual)
            paid += dual * residual
            square += dual * score
            movable = ((dual > low) & (residual <= 0)) | ((dual < high) & (residual >= 0))
            terms.movable[image, term] = movable
            working |= movable
        terms.working[count] = image
        count += working
    square -= _bias(a) * a.sums[TOTAL] + _bias(b) * b.sums[TOTAL]
    imbalance = abs(a.sums[TOTAL]) + abs(b.sums[TOTAL])
    return square / 2 + loss, loss - paid + BIAS_DOUBT * imbalance, count
