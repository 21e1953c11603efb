"""One view's multiple-kernel problem, as both solvers see it.

    min over d, max over α of  −½ αᵀ(Σt dt·K∘yt·ytᵀ + I/C)α,   d and α on simplices, K = XXᵀ + 1

The objective is homogeneous in α, so β = α/ρ maximises Σβ − ½ βᵀ(…)β over β ≥ 0, with no equality
left. In terms of β the classifier is already divided by its ρ.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array


@dataclass(frozen=True)
class Problem:
    features: Matrix
    candidates: np.ndarray
    """Labelings × rows, True for a positive."""
    costs: np.ndarray
    """Each row's C. A row with a cost of 0 is left out."""


@dataclass(frozen=True)
class Solution:
    duals: np.ndarray
    """β, one a row."""
    mixture: np.ndarray
    """d, one a candidate."""
    weights: np.ndarray
    """The classifier, with its bias last."""
    objective: float


def linear_scores(features: Matrix, weights: np.ndarray) -> np.ndarray:
    return features @ weights[:-1] + weights[-1]


def view_scores(
    views: Sequence[Matrix], present: np.ndarray, classifiers: Sequence[np.ndarray]
) -> np.ndarray:
    """Rows × views, NaN where a row lacks the view."""
    return np.where(present, np.column_stack(list(map(linear_scores, views, classifiers))), np.nan)


def held_out_scores(problem: Problem, solution: Solution) -> np.ndarray:
    """Each row's score with its own pull on the classifier taken back.

    This is one Newton step towards the leave-one-out score, on the diagonal of the Hessian. That
    diagonal is most of it for principal components and for sparse words.
    """
    features = problem.features
    costs = np.where(solution.duals > 0, problem.costs, 0).astype(np.float32)
    squares = features * features
    stiffness = costs @ squares
    if isinstance(squares, np.ndarray):
        squares /= 1 + np.maximum(stiffness - costs[:, None] * squares, 0)
    else:
        own = np.repeat(costs, np.diff(squares.indptr)) * squares.data
        squares.data /= 1 + np.maximum(stiffness[squares.indices] - own, 0)
    reach = squares.sum(axis=1) + 1 / (1 + costs.sum() - costs)
    pull = solution.duals * (2 * (solution.mixture @ problem.candidates) - 1)
    return linear_scores(features, solution.weights) - pull * reach
