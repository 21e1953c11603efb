"""One MSS-2K problem, and what a solver gives back.

minimise  ½|wa|² + ½|wb|²
        + Σi |yi| (Ca·max(0, |yi| − sgn(yi)·fa(i)) + Cb·max(0, |yi| − sgn(yi)·fb(i)))
        + Σi |yi| Σ(j in N(i)) Cij·|fa(i) − fb(j)|
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse

Features: TypeAlias = np.ndarray | sparse.csr_array

NEIGHBOUR_SHARE = 0.5
"""C*/C: the coupling to a neighbour with the same tags, against that of an image to itself."""


@dataclass(frozen=True)
class Coupling:
    """Both arrays are training rows × u."""

    neighbours: np.ndarray
    """N(i), as places among the training rows."""
    strengths: np.ndarray
    """Cij."""


@dataclass(frozen=True)
class Problem:
    a: Features
    b: Features
    """All images. Neither is copied if it is float32, and C-ordered or CSR."""
    rows: np.ndarray
    """The rows of `a` and `b` to train on. All that follows has one entry for each."""
    weights: np.ndarray
    """y, in [−1, 1]."""
    coupling: Coupling
    cost_a: float | np.ndarray = 1.0
    cost_b: float | np.ndarray = 1.0
    """A cost of 0 says that the image lacks the view, which then is not coupled either."""

    def costs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The factors of the hinges in view a, of those in view b, and of the pairs."""
        confidence = np.abs(self.weights)
        has_a, has_b = (np.broadcast_to(cost, confidence.shape) > 0 for cost in (self.cost_a, self.cost_b))
        pairs = (confidence * has_a)[:, None] * self.coupling.strengths * has_b[self.coupling.neighbours]
        return confidence * self.cost_a, confidence * self.cost_b, pairs

    def objective(self, a: "Plane", b: "Plane") -> float:
        """The value that the solvers minimise."""
        cost_a, cost_b, cost_pairs = self.costs()
        score_a, score_b = a.scores(self.a[self.rows]), b.scores(self.b[self.rows])
        value = np.sum(cost_pairs * np.abs(score_a[:, None] - score_b[self.coupling.neighbours]))
        for plane, score, cost in (a, score_a, cost_a), (b, score_b, cost_b):
            shortfall = np.abs(self.weights) - np.sign(self.weights) * score
            value += plane.normal @ plane.normal / 2 + cost @ np.maximum(shortfall, 0)
        return float(value)


@dataclass(frozen=True)
class Plane:
    normal: np.ndarray
    bias: float

    def scores(self, features: Features) -> np.ndarray:
        return features @ self.normal + self.bias


@dataclass(frozen=True)
class Solution:
    a: Plane
    b: Plane
    duals: np.ndarray
    """Training rows × (2 + u): each image's two hinges, then its pairs. Zeros suit a new image."""
    sweeps: int
    converged: bool


def couple(
    neighbours: np.ndarray, distances: np.ndarray, ratio: float, cost_a: float = 1.0, cost_b: float = 1.0
) -> Coupling:
    """Scale the strengths so that the paper's R equals `ratio`. Each image is its own first neighbour."""
    strengths = NEIGHBOUR_SHARE * np.exp(-distances)
    strengths[:, 0] = 1
    strengths *= ratio * len(strengths) * (cost_a + cost_b) / 2 / strengths.sum()
    return Coupling(neighbours, strengths)


def couple_to_self(count: int, ratio: float, cost_a: float = 1.0, cost_b: float = 1.0) -> Coupling:
    """The coupling of u = 1, as in SVM-2K."""
    return couple(np.arange(count)[:, None], np.zeros((count, 1), np.float32), ratio, cost_a, cost_b)
