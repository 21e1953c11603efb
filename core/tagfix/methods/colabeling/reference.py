"""The multiple-kernel problem stated in cvxpy, against which the fast solver is tested."""

import numpy as np
from scipy import sparse

from tagfix.errors import import_extra
from tagfix.methods.colabeling.problem import Problem, Solution


def solve_reference(problem: Problem, start: Solution | None = None) -> Solution:
    """Swap min and max: the best d then sits on the worst kernel, and is those constraints' multiplier."""
    cvxpy = import_extra("cvxpy", "reference", "Co-Labeling's reference solver")
    used = np.flatnonzero(problem.costs > 0)
    count = len(used)
    features = sparse.hstack([sparse.csr_array(problem.features[used]), np.ones((count, 1))], dtype=float)
    signs = np.where(problem.candidates[:, used], 1.0, -1.0)

    # α is scaled to sum to the number of rows, which keeps the objective well above the tolerances.
    alpha, worst = cvxpy.Variable(count, nonneg=True), cvxpy.Variable()
    kernels = [cvxpy.sum_squares(features.T @ cvxpy.multiply(y, alpha)) / 2 <= worst for y in signs]
    ridge = cvxpy.sum_squares(cvxpy.multiply(problem.costs[used] ** -0.5, alpha)) / 2
    least = cvxpy.Problem(cvxpy.Minimize(worst + ridge), [*kernels, cvxpy.sum(alpha) == count]).solve(
        "CLARABEL"
    )

    mixture = np.array([kernel.dual_value for kernel in kernels]).ravel()
    duals = np.zeros(len(problem.costs))
    duals[used] = alpha.value * count / (2 * least)
    weights = features.T @ (duals[used] * (mixture @ signs))
    return Solution(duals, mixture, weights, -least / count**2)
