import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from tagfix.methods.colabeling.problem import Problem, held_out_scores, linear_scores
from tagfix.methods.colabeling.reference import solve_reference
from tagfix.methods.colabeling.solver import solve


def make_problem(seed, rows=60, width=10, candidates=5, cost=1.0, words=False):
    random = np.random.default_rng(seed)
    features = random.standard_normal((rows, width)) / np.sqrt(width)
    labelings = features[:, 0] + 0.15 * random.standard_normal((candidates, rows)) > 0.05
    costs = cost * random.choice([0, 0.2, 1], rows, p=[0.1, 0.6, 0.3])
    if words:
        features = sparse.csr_array(features * (random.random(features.shape) < 0.25))
    return Problem(features, labelings, costs)


@pytest.mark.parametrize("words", [False, True])
@pytest.mark.parametrize("cost", [0.1, 1, 10])
@pytest.mark.parametrize("candidates", [1, 2, 9])
def test_the_fast_solver_agrees_with_cvxpy(words, cost, candidates):
    pytest.importorskip("cvxpy")
    problem = make_problem(candidates, candidates=candidates, cost=cost, words=words)
    fast, exact = solve(problem, gap=1e-5, sweeps=20_000), solve_reference(problem)
    assert fast.objective == pytest.approx(exact.objective, rel=1e-3)
    assert np.linalg.norm(fast.weights - exact.weights) < 0.02 * np.linalg.norm(exact.weights)
    assert solve(problem).objective == pytest.approx(exact.objective, rel=0.02)


def test_the_solution_is_a_saddle_point_of_the_kernel_form():
    problem = replace(make_problem(0), costs=np.full(60, 2.0))
    solution = solve(problem, gap=1e-6, sweeps=20_000)
    kernel = problem.features @ problem.features.T + 1
    each = np.array([kernel * np.outer(y, y) + np.eye(60) / 2 for y in 2.0 * problem.candidates - 1])
    alpha, mixed = solution.duals / solution.duals.sum(), np.tensordot(solution.mixture, each, 1)
    value = alpha @ mixed @ alpha
    assert solution.objective == pytest.approx(-value / 2, rel=1e-3)
    assert (each @ alpha @ alpha).max() == pytest.approx(value, rel=1e-3)
    assert (mixed @ alpha).min() == pytest.approx(value, rel=1e-2)


def test_a_warm_start_with_fewer_candidates_reaches_the_same_optimum():
    problem = make_problem(3)
    start = solve(replace(problem, candidates=problem.candidates[:2]))
    warm, cold = (solve(problem, each, gap=1e-5, sweeps=20_000) for each in (start, None))
    assert warm.objective == pytest.approx(cold.objective, rel=1e-3)


def test_memory_stays_far_below_a_kernel_matrix():
    problem = make_problem(0, rows=20_000, cost=0.05)
    solve(make_problem(0))
    tracemalloc.start()
    solve(problem, sweeps=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000**2 / 20


@pytest.mark.parametrize("words", [False, True])
def test_held_out_scores_are_near_those_of_really_leaving_a_row_out(words):
    problem = make_problem(2, rows=150, width=20, candidates=1, words=words)
    solution = solve(problem, gap=1e-6)
    left_out = []
    for row in range(150):
        without = solve(replace(problem, costs=problem.costs * (np.arange(150) != row)), gap=1e-6)
        left_out.append(linear_scores(problem.features, without.weights)[row])
    fitted = linear_scores(problem.features, solution.weights)
    assert np.abs(held_out_scores(problem, solution) - left_out).sum() < 0.3 * np.abs(fitted - left_out).sum()
