from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from tagfix.methods.mss2k.descent import solve
from tagfix.methods.mss2k.problem import Coupling, Plane, Problem, couple, couple_to_self
from tagfix.methods.mss2k.reference import solve_with_cvxpy
from tagfix.methods.mss2k.tag_neighbours import nearest_by_tags


def random_problem(seed, u=4, weights="soft"):
    """Sizes, costs, offsets and forms all vary, so that the dense, sparse and Gram steps are each taken."""
    random = np.random.default_rng([seed, u])
    images = random.integers(30, 120)
    labels = np.where(random.random(images) < random.uniform(0.15, 0.6), 1.0, -1.0)
    labels[:2] = 1, -1
    views = []
    for width in random.choice([3, 20, 150], 2):
        view = random.normal(size=(images, width)) + np.outer(labels, random.normal(size=width)) / 3
        view += random.choice([0, 2])
        views.append((view / np.linalg.norm(view, axis=1, keepdims=True)).astype(np.float32))
    if seed % 2:
        views[1] = sparse.csr_array(views[1] * (random.random(views[1].shape) < 0.3))
    rows = np.concatenate([[0, 1], 2 + random.permutation(images - 2)[: images * 2 // 3]])
    y = labels[rows]
    if weights != "hard":
        y *= random.uniform(0.05, 1, len(y))
    if weights == "zeros":
        y[2:] *= random.random(len(y) - 2) < 0.6
    costs = 10 ** random.uniform(-1, 0.7, 2)
    near = nearest_by_tags(sparse.csr_array(random.random((len(y), 6)) < 0.3), u, seed)
    return Problem(*views, rows, y, couple(*near, random.choice([0, 0.1, 1.2, 2]), *costs), *costs)


def value(problem, **options):
    solution = solve(problem, **options)
    assert solution.converged
    return problem.objective(solution.a, solution.b)


def optimum(problem):
    pytest.importorskip("cvxpy")
    return problem.objective(*solve_with_cvxpy(problem))


@pytest.mark.parametrize("weights", ["hard", "soft", "zeros"])
@pytest.mark.parametrize("u", [1, 2, 3, 4])
def test_the_solvers_agree_within_a_thousandth(u, weights):
    for seed in range(8):
        problem = random_problem(seed, u, weights)
        assert value(problem, seed=seed) == pytest.approx(optimum(problem), rel=1e-3), seed


def test_the_objective_of_a_worked_example():
    coupling = Coupling(np.array([[0, 1], [1, 0]]), np.array([[1, 0.25], [1, 0.25]]))
    features = np.array([[1.0], [-1.0]])
    problem = Problem(features, features, np.arange(2), np.array([1, -0.5]), coupling, 2.0, 3.0)
    # fa = (0.5, −0.5) and fb = (1.75, −0.25).
    norms, hinges = 0.125 + 0.5, 2 * 1 * 0.5 + 3 * 0.5 * 0.25
    pairs = 1 * (1.25 + 0.25 * 0.75) + 0.5 * (0.25 + 0.25 * 2.25)
    assert (
        problem.objective(Plane(np.array([0.5]), 0), Plane(np.array([1.0]), 0.75)) == norms + hinges + pairs
    )


def test_the_strengths_give_the_papers_ratio():
    coupling = couple(np.array([[0, 1], [1, 0]]), np.array([[0.0, 0], [0, 2]]), 1.2, 1, 3)
    assert coupling.strengths.sum() / (2 / 2 * (1 + 3)) == pytest.approx(1.2)
    assert coupling.strengths[:, 1] / coupling.strengths[:, 0] == pytest.approx([0.5, 0.5 * np.exp(-2)])


@pytest.mark.parametrize("seed", range(4))
def test_an_image_that_lacks_a_view_has_no_say_in_it(seed):
    problem = random_problem(2 * seed)
    lacking = np.arange(len(problem.rows)) % 3 == 2
    problem = replace(problem, cost_b=problem.cost_b * ~lacking)
    changed = problem.b.copy()
    changed[problem.rows[lacking]] = 0
    assert value(replace(problem, b=changed)) == pytest.approx(optimum(problem), rel=1e-3)


@pytest.mark.parametrize("fill", [0, 1])
def test_a_view_whose_rows_are_all_alike(fill):
    problem = random_problem(2)
    problem = replace(problem, b=np.full_like(problem.b, fill))
    assert value(problem) == pytest.approx(optimum(problem), rel=1e-3)


@pytest.mark.parametrize("seed", [2, 4, 6])
def test_a_view_of_very_short_rows(seed):
    problem = random_problem(seed)
    problem = replace(problem, a=problem.a / 100)
    assert value(problem) == pytest.approx(optimum(problem), rel=1e-3)


@pytest.mark.parametrize("weight", [0, 1, -1])
def test_one_class_alone_costs_nothing(weight):
    problem = random_problem(0)
    count = len(problem.rows)
    problem = replace(problem, weights=np.full(count, weight), coupling=couple_to_self(count, 1.2))
    assert value(problem) == pytest.approx(0, abs=1e-3)


def test_a_warm_start_reaches_the_same_value_sooner():
    cold_sweeps = warm_sweeps = 0
    for seed in range(8):
        before = random_problem(seed)
        weights = before.weights.copy()
        weights[5] *= -1
        after = replace(before, weights=weights)
        cold, warm = solve(after, tolerance=0.01), solve(after, tolerance=0.01, start=solve(before))
        assert after.objective(warm.a, warm.b) == pytest.approx(after.objective(cold.a, cold.b), rel=0.01)
        cold_sweeps, warm_sweeps = cold_sweeps + cold.sweeps, warm_sweeps + warm.sweeps
    assert warm_sweeps < 0.8 * cold_sweeps


def test_the_seed_decides_the_result():
    problem = random_problem(1)
    first, again, other = (solve(problem, seed=seed).duals for seed in (3, 3, 4))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_sweep_limit_holds():
    solution = solve(random_problem(1), max_sweeps=2)
    assert (solution.sweeps, solution.converged) == (2, False)


def test_rows_outside_the_features_are_refused():
    problem = random_problem(0)
    with pytest.raises(IndexError, match="training row"):
        solve(replace(problem, rows=problem.rows + 1000))
