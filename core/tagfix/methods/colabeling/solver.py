"""The fast solver: dual coordinate descent on β, with a multiplicative step on d after each sweep.

It keeps one weight vector a candidate, so its memory grows with the features and never with n × n.
Candidates mostly agree. Each vector is therefore held as the vector of the rows' usual labels plus a
correction, and a row costs time only for the candidates that depart from its usual label.
"""

import numpy as np
from numba import njit

from tagfix.methods.colabeling.problem import Matrix, Problem, Solution

LEAST_MIXTURE = 1e-4
"""A multiplicative step could never revive a candidate whose d had reached zero."""

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Values, columns and row starts, as in CSR. Dense rows have no columns."""


def solve(problem: Problem, start: Solution | None = None, gap: float = 1e-2, sweeps: int = 200) -> Solution:
    """Stop at a relative duality gap of `gap`. `start` solved the first candidates, on the same rows."""
    candidates, costs = problem.candidates, problem.costs.astype(np.float64)
    mixture = np.full(len(candidates), 1 / len(candidates))
    duals = np.zeros(len(costs))
    if start is not None:
        duals[costs > 0] = start.duals[costs > 0]
        if len(start.mixture) <= len(mixture):
            mixture[: len(start.mixture)] = start.mixture
            mixture /= mixture.sum()
    usual = 2 * candidates.sum(axis=0) > len(candidates)
    weights, value = _descend(
        _rows(problem.features),
        problem.features.shape[1] + 1,
        np.where(usual, 1.0, -1.0),
        candidates != usual,
        costs,
        duals,
        mixture,
        gap,
        sweeps,
    )
    return Solution(duals, mixture, weights, -1 / (4 * value) if value > 0 else 0.0)


def _rows(features: Matrix) -> Rows:
    if isinstance(features, np.ndarray):
        starts = np.arange(len(features) + 1) * features.shape[1]
        return np.ascontiguousarray(features, np.float32).ravel(), np.zeros(0, np.int32), starts
    values = features.data.astype(np.float32, copy=False)
    return values, features.indices.astype(np.int32, copy=False), features.indptr.astype(np.int64)


@njit(inline="always")
def _dot(values: np.ndarray, columns: np.ndarray, vector: np.ndarray) -> float:
    total = vector[-1]
    if len(columns):
        for k in range(len(values)):
            total += values[k] * vector[columns[k]]
    else:
        for k in range(len(values)):
            total += values[k] * vector[k]
    return total


@njit(inline="always")
def _add(values: np.ndarray, columns: np.ndarray, amount: float, vector: np.ndarray) -> None:
    times = np.float32(amount)
    vector[-1] += times
    if len(columns):
        for k in range(len(values)):
            vector[columns[k]] += times * values[k]
    else:
        for k in range(len(values)):
            vector[k] += times * values[k]


@njit(cache=True, nogil=True, fastmath=True)
def _descend(
    rows: Rows,
    width: int,
    usual: np.ndarray,
    departs: np.ndarray,
    costs: np.ndarray,
    duals: np.ndarray,
    mixture: np.ndarray,
    gap: float,
    sweeps: int,
) -> tuple[np.ndarray, float]:
    """Update `duals` and `mixture` in place, and return the classifier and the dual's value."""
    all_values, all_columns, starts = rows
    order = np.flatnonzero(costs > 0)
    common = np.zeros(width, np.float32)
    corrections = np.zeros((len(mixture), width), np.float32)
    mixed = np.zeros(width, np.float32)
    departing = np.empty(departs.sum(), np.int32)
    first, last = np.zeros(len(costs), np.int64), np.zeros(len(costs), np.int64)
    curvature = np.zeros(len(costs))
    filled = 0
    for i in order:
        values, columns = all_values[starts[i] : starts[i + 1]], all_columns[starts[i] : starts[i + 1]]
        curvature[i] = 1 + 1 / costs[i]
        for k in range(len(values)):
            curvature[i] += values[k] * values[k]
        _add(values, columns, duals[i] * usual[i], common)
        first[i] = filled
        for t in range(len(mixture)):
            if departs[t, i]:
                departing[filled] = t
                filled += 1
                _add(values, columns, -2 * duals[i] * usual[i], corrections[t])
        last[i] = filled

    np.random.seed(0)
    norms = np.zeros(len(mixture))
    value = 0.0
    for sweep in range(sweeps):
        mixed[:] = 0
        for t in range(len(mixture)):
            share = np.float32(mixture[t])
            for k in range(width):
                mixed[k] += share * corrections[t, k]
        if sweep % 4 == 0:
            np.random.shuffle(order)
        slack, value = 0.0, 0.0
        for i in order:
            values, columns = all_values[starts[i] : starts[i + 1]], all_columns[starts[i] : starts[i + 1]]
            against, score = 0.0, _dot(values, columns, mixed)
            for place in range(first[i], last[i]):
                t = departing[place]
                against += mixture[t]
                score -= 2 * mixture[t] * _dot(values, columns, corrections[t])
            shortfall = 1 - usual[i] * (score + (1 - 2 * against) * _dot(values, columns, common))
            ridge = duals[i] / costs[i]
            slack += costs[i] * max(shortfall, 0) ** 2 / 2 + duals[i] * (ridge / 2 - shortfall)
            step = max((shortfall - ridge) / curvature[i], -duals[i])
            if step != 0:
                duals[i] += step
                _add(values, columns, step * usual[i], common)
                if against > 0:
                    _add(values, columns, -2 * step * usual[i] * against, mixed)
                    for place in range(first[i], last[i]):
                        _add(values, columns, -2 * step * usual[i], corrections[departing[place]])
            value += duals[i] - duals[i] ** 2 / (2 * costs[i])

        for t in range(len(mixture)):
            total = np.float32(0)
            for k in range(width):
                total += (common[k] + corrections[t, k]) ** 2
            norms[t] = total
        typical = (mixture * norms).sum()
        value -= typical / 2
        if slack + (norms.max() - typical) / 2 <= gap * value or sweep == sweeps - 1:
            break
        if typical > 0:
            mixture[:] = np.maximum(mixture * np.sqrt(norms / typical), LEAST_MIXTURE * gap)
            mixture /= mixture.sum()
    return common + mixed, value
