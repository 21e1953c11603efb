"""The reference solver: the problem as it is written, handed to cvxpy."""

import numpy as np

from tagfix.errors import TagfixError, import_extra
from tagfix.methods.mss2k.problem import Plane, Problem


def solve_with_cvxpy(problem: Problem) -> tuple[Plane, Plane]:
    cvxpy = import_extra("cvxpy", "reference", "the cvxpy solver")
    *hinge_costs, pair_costs = problem.costs()
    signs, confidence = np.sign(problem.weights), np.abs(problem.weights)
    objective, variables, scores, constraints = 0, [], [], []
    for features, costs in zip((problem.a, problem.b), hinge_costs, strict=True):
        normal, bias = cvxpy.Variable(features.shape[1]), cvxpy.Variable()
        # As variables of their own, the scores keep the features from being repeated in every term.
        score = cvxpy.Variable(len(signs))
        constraints.append(score == features[problem.rows].astype(float) @ normal + bias)
        objective += cvxpy.sum_squares(normal) / 2 + costs @ cvxpy.pos(
            confidence - cvxpy.multiply(signs, score)
        )
        variables.append((normal, bias))
        scores.append(score)
    for costs, neighbours in zip(pair_costs.T, problem.coupling.neighbours.T, strict=True):
        objective += costs @ cvxpy.abs(scores[0] - scores[1][neighbours])
    program = cvxpy.Problem(cvxpy.Minimize(objective), constraints)
    program.solve(solver=cvxpy.CLARABEL)
    if program.status not in (cvxpy.OPTIMAL, cvxpy.OPTIMAL_INACCURATE):
        raise TagfixError(f"cvxpy found no solution ({program.status}): scale each row to unit length")
    a, b = (Plane(normal.value, float(bias.value)) for normal, bias in variables)
    return a, b
