"""The small numerical tools that the methods share."""

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dtrtri

LOGISTIC_STEPS = 20
LOGISTIC_PENALTY = 0.01
SETTLED_GAIN = 0.02
"""Newton's method stops when a step promises less log-likelihood than this."""


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """The same as `scipy.special.expit`, which is several times slower on float32."""
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def logit(chance: np.ndarray) -> np.ndarray:
    """Finite at 0 and 1."""
    chance = np.clip(chance, 1e-6, 1 - 1e-6)
    return np.log(chance / (1 - chance))


def softplus(logits: np.ndarray) -> np.ndarray:
    return np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))


def ramp(values: np.ndarray | float, low: float, high: float) -> np.ndarray:
    """0 up to `low` and 1 from `high` on, with a straight line between."""
    return np.clip((values - low) / (high - low), 0, 1)


def blocks(count: int, size: int = 1024) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Along the last axis. A row of zeros stays as it is."""
    return rows / np.maximum(np.sqrt(np.einsum("...i,...i->...", rows, rows))[..., None], 1e-12)


def without_each(row: sparse.csr_array, columns: np.ndarray) -> sparse.csr_array:
    """The row as it is, and then once without each of those columns."""
    variants = row[np.zeros(len(columns) + 1, int)]
    variants.data[variants.indices == np.repeat([-1, *columns], row.nnz)] = 0
    variants.eliminate_zeros()
    return variants


def inverse_root(matrix: np.ndarray) -> np.ndarray:
    """The triangular R for which RᵀR is the inverse of a positive definite matrix."""
    return np.asarray(dtrtri(np.linalg.cholesky(matrix), lower=True)[0])


def principal_axes(rows: np.ndarray, span: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The sums of squares and the axes of centred rows, the largest first. `span` limits the search."""
    if span is not None:
        squares, axes = principal_axes(rows @ span)
        return squares, span @ axes
    squares, axes = np.linalg.eigh(rows.T @ rows)
    return np.maximum(squares[::-1], 0), axes[:, ::-1]


def roc_auc(scores: np.ndarray, targets: np.ndarray, weights: np.ndarray | float = 1.0) -> float:
    """NaN unless both classes occur."""
    levels = np.unique(scores, return_inverse=True)[1]
    positive, negative = np.bincount(levels, weights * targets), np.bincount(levels, weights * (1 - targets))
    pairs = positive.sum() * negative.sum()
    return float(positive @ (np.cumsum(negative) - negative / 2) / pairs) if pairs else np.nan


def fit_logistic(
    evidence: np.ndarray,
    chances: np.ndarray,
    weight: np.ndarray,
    strength: float = LOGISTIC_PENALTY,
    tolerance: float = SETTLED_GAIN,
) -> np.ndarray:
    """Logistic regression on soft targets. The evidence has a row for each coefficient."""
    evidence, penalty = evidence.astype(float), strength * np.eye(len(evidence))

    def loss(point: np.ndarray) -> float:
        logits = point @ evidence
        return weight @ (softplus(logits) - chances * logits) + point @ penalty @ point / 2

    # Least squares on the logits starts near the optimum.
    weighted = evidence * (weight * (0.002 + chances * (1 - chances)))
    at = np.linalg.solve(weighted @ evidence.T + penalty, weighted @ logit(chances))
    lowest = loss(at)
    for _ in range(LOGISTIC_STEPS):
        fitted = sigmoid(at @ evidence)
        slope = evidence @ (weight * (chances - fitted)) - penalty @ at
        step = np.linalg.solve((evidence * (weight * fitted * (1 - fitted))) @ evidence.T + penalty, slope)
        if step @ slope / 2 < tolerance:
            break
        while (reached := loss(at + step)) > lowest:
            step /= 3
        at, lowest = at + step, reached
    return at
