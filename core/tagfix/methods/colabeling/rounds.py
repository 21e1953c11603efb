"""The Co-Labeling loop: train each view on its candidate labelings, then make new ones from the scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from tagfix.methods.colabeling.feasible import OPEN, FeasibleSet
from tagfix.methods.colabeling.problem import Matrix, Problem, Solution, held_out_scores, linear_scores
from tagfix.methods.colabeling.solver import solve
from tagfix.methods.colabeling.weighting import fill_gaps, rescale_weights, view_evidence, weigh_views

BIASES = (0.0, -0.3, 0.3)
"""Strategy 3's shifts of the log odds of the share. Under a fixed share, a bias would change nothing."""
OPEN_COST, OPEN_TOTAL = 0.2, 200
"""An open row costs this part of a known one, and all together no more than so many known ones."""
FOLDS = 5

Solver = Callable[[Problem, Solution | None], Solution]


@dataclass(frozen=True)
class Recipe:
    """The estimator's docstring describes these."""

    strategy: int = 3
    teachers: str = "all"
    cost: float = 1.0
    max_rounds: int = 10
    tolerance: float = 0.01
    solver: Solver = solve


@dataclass(frozen=True)
class Fit:
    classifiers: list[np.ndarray]
    """Each view's weights, with the bias last."""
    scores: np.ndarray
    """Rows × views, held out; NaN where a row lacks the view."""
    first_scores: np.ndarray
    """The same from the first classifiers, which learned no candidate."""
    evidence: np.ndarray
    """What `view_evidence` made of the first scores."""
    view_weights: np.ndarray
    share: float
    objectives: list[float]
    """For each round, the sum of the views' optima."""


def colabel(
    views: Sequence[Matrix],
    present: np.ndarray,
    feasible: FeasibleSet,
    recipe: Recipe,
    random: np.random.Generator,
) -> Fit:
    """`present` is rows × views."""
    guess, trust = feasible.guess(views, random)
    folds = _folds(guess, trust == 1, random)
    problems = [
        Problem(view, guess[None], recipe.cost * trust * present[:, v]) for v, view in enumerate(views)
    ]
    first_scores = np.column_stack([_first_scores(problem, folds, recipe.solver) for problem in problems])
    first_scores[~present] = np.nan
    evidence = view_evidence(first_scores, guess, trust)
    first_weights = weigh_views(evidence)
    share = feasible.open_share(guess, fill_gaps(first_scores) @ first_weights)

    shares = expit(logit(share) + np.array(BIASES if recipe.strategy == 3 else BIASES[:1]))
    is_open = feasible.known == OPEN
    costs = recipe.cost * np.where(is_open, min(OPEN_COST, OPEN_TOTAL / max(is_open.sum(), 1)), 1)
    scores, weights = first_scores, first_weights
    sets: list[dict[bytes, np.ndarray]] = [{} for _ in views]
    solved: list[Solution] = []
    objectives: list[float] = []
    while len(objectives) < recipe.max_rounds and not _settled(objectives, recipe.tolerance):
        for v, rankings in enumerate(_rankings(fill_gaps(scores), weights, recipe.teachers)):
            labelings = [feasible.project(ranking, each) for ranking in rankings for each in shares]
            new = {labeling.tobytes(): labeling for labeling in labelings}
            sets[v] = new if recipe.strategy == 1 else sets[v] | new
            problems[v] = Problem(views[v], np.array(list(sets[v].values())), costs * present[:, v])
        solved = [recipe.solver(problem, solved[v] if solved else None) for v, problem in enumerate(problems)]
        scores = np.where(present, np.column_stack(list(map(held_out_scores, problems, solved))), np.nan)
        weights = rescale_weights(first_weights, first_scores, scores)
        objectives.append(sum(solution.objective for solution in solved))
    classifiers = [solution.weights for solution in solved]
    return Fit(classifiers, scores, first_scores, evidence, weights, share, objectives)


def _folds(labels: np.ndarray, chosen: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Deal the chosen rows into folds, each class evenly. Any other row gets -1."""
    rows = random.permutation(np.flatnonzero(chosen))
    folds = np.full(len(labels), -1)
    folds[rows[np.argsort(labels[rows], kind="stable")]] = np.arange(len(rows)) % FOLDS
    return folds


def _first_scores(problem: Problem, folds: np.ndarray, solver: Solver) -> np.ndarray:
    """A few known rows each pull too hard for `held_out_scores`, so those are cross-validated."""
    solution = solver(problem, None)
    scores = held_out_scores(problem, solution)
    for fold in range(folds.max() + 1):
        rows = np.flatnonzero(folds == fold)
        without = solver(replace(problem, costs=problem.costs * (folds != fold)), solution)
        scores[rows] = linear_scores(problem.features[rows], without.weights)
    return scores


def _rankings(scores: np.ndarray, weights: np.ndarray, teachers: str) -> list[list[np.ndarray]]:
    """For each view, the scores from which its next candidates are made."""
    views = range(len(weights))
    if teachers == "all" or len(views) == 1:
        return [[scores @ weights]] * len(views)
    return [[scores[:, other] for other in views if other != view] for view in views]


def _settled(objectives: list[float], tolerance: float) -> bool:
    return len(objectives) > 1 and abs(objectives[-1] - objectives[-2]) <= tolerance * abs(objectives[-1])
