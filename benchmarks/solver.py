"""The fast MSS-2K solver against cvxpy at the paper's size: 200 images, 500 + 1,000 features, u = 4."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from tagfix.methods.mss2k.descent import solve
from tagfix.methods.mss2k.problem import Problem, couple
from tagfix.methods.mss2k.reference import solve_with_cvxpy
from tagfix.methods.mss2k.tag_neighbours import nearest_by_tags

FAST_REPEATS = 25


class Figures(NamedTuple):
    cvxpy_seconds: float
    descent_seconds: float
    ratio: float
    objective_excess: float
    """The most by which the descent's objective lay above cvxpy's, as a share."""


def paper_sized(seed: int, images: int = 200, widths: tuple[int, int] = (500, 1000)) -> Problem:
    """Two dense, overlapping Gaussian classes a view, 20% of the labels flipped, and 74 other tags."""
    random = np.random.default_rng(seed)
    labels = random.choice([-1.0, 1.0], images)
    views = [random.normal(size=(images, width)) + 2 * labels[:, None] / width**0.5 for width in widths]
    a, b = ((view / np.linalg.norm(view, axis=1, keepdims=True)).astype(np.float32) for view in views)
    labels[: images // 5] *= -1
    tags = sparse.csr_array(random.random((images, 74)) < 0.04)
    return Problem(a, b, np.arange(images), labels, couple(*nearest_by_tags(tags, 4, seed), 1.2))


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(problems: int = 3) -> Figures:
    """Medians over the problems, on one thread, after both solvers have been loaded."""
    small = paper_sized(0, 20, (5, 5))
    solve(small), solve_with_cvxpy(small)
    slow, fast, excess = [], [], []
    with threadpool_limits(1):
        for problem in map(paper_sized, range(problems)):
            start = time.perf_counter()
            planes = solve_with_cvxpy(problem)
            slow.append(time.perf_counter() - start)
            fast.append(median(_seconds(partial(solve, problem)) for _ in range(FAST_REPEATS)))
            solution = solve(problem)
            excess.append(problem.objective(solution.a, solution.b) / problem.objective(*planes) - 1)
    return Figures(median(slow), median(fast), median(slow) / median(fast), max(excess))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=3, help="how many synthetic problems to solve")
    figures = measure(parser.parse_args().problems)
    print("| cvxpy with Clarabel | Coordinate descent | Ratio | Objective above cvxpy's |")
    print("|---|---|---|---|")
    print(
        f"| {figures.cvxpy_seconds:.2f} s | {1000 * figures.descent_seconds:.2f} ms "
        f"| {figures.ratio:,.0f} | {figures.objective_excess:.3%} |"
    )


if __name__ == "__main__":
    main()
