"""Co-Labeling beside its peers on five tasks, and its three strategies beside each other.

    python benchmarks/colabeling.py --data DIR [--tasks few bags] [--tables peers strategies]

It runs on one thread, and times are CPU seconds for one split. A peer is tried with every setting of a
grid, and each figure is that of the setting which scores best on the test rows.
"""

import argparse
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

import colabeling_peers as peers
import colabeling_tasks as tasks
from colabeling_tasks import Trial
from tagfix import CoLabeling
from tagfix.methods import iteration_limit
from tagfix.methods.colabeling.method import CoLabelingMethod
from tagfix.methods.colabeling.problem import Problem, Solution
from tagfix.methods.colabeling.rounds import Recipe
from tagfix.methods.colabeling.two_groups import split_in_two
from tagfix.model.contract import Labels, Method, Outcome
from tagfix.model.learner import Learner as TagLearner
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.store.iterations import is_settled
from tagfix.workers import Workers

COSTS = (0.1, 0.3, 1, 3)
SECOND_VIEW_WEIGHTS = (0.25, 0.5, 1, 2)
TALK_BREAK_EVEN = 95.1
RECIPES = {
    "Strategy 1": Recipe(strategy=1),
    "Strategy 2": Recipe(strategy=2),
    "Strategy 3 (default)": Recipe(),
    "Strategy 3, taught by the other views only": Recipe(teachers="others"),
}

Learner = Callable[[Trial, list[int]], np.ndarray]
"""Gives the scores of each view and, if it has them, the combined ones. It may append its rounds."""


@dataclass(frozen=True)
class Result:
    figures: np.ndarray
    """Each view's, then the combined one."""
    spread: float
    seconds: float
    rounds: list[int]


def estimator(trial: Trial, rounds: list[int], recipe: Recipe) -> np.ndarray:
    first, second = (view.features for view in trial.views.values())
    tags = []
    for column in trial.columns:
        model = CoLabeling(strategy=recipe.strategy, teachers=recipe.teachers)
        model.fit([first[trial.training], second[trial.training]], trial.known[trial.training, column])
        tags.append([model.decision_function(X) for X in ([first, None], [None, second], [first, second])])
        rounds.append(model.n_iter_)
    return np.stack(tags, axis=-1)


def co_labeling(trial: Trial, rounds: list[int], recipe: Recipe) -> np.ndarray:
    method, labels = CoLabelingMethod(trial.views, Settings(), recipe), Labels(_given(trial), bags=trial.bags)
    outcome = method.iterate(labels, None, Workers(1), Progress())
    rounds.extend(outcome.model.per_tag["rounds"][outcome.figures.learned].astype(int))
    return _chances(trial, method, outcome)


def mitl(trial: Trial, rounds: list[int]) -> np.ndarray:
    labels, outcome = Labels(_given(trial)), None
    mitl = TagLearner(trial.views, labels.given.shape[0], Settings())
    for _ in range(iteration_limit("mitl", None)):
        outcome = mitl.iterate(labels, outcome, Workers(1), Progress())
        if is_settled(int(outcome.figures.flips.sum()), labels.given.nnz):
            break
    return _chances(trial, mitl.method, outcome)


def splitter(trial: Trial, rounds: list[int], recipe: Recipe, told: bool = True) -> np.ndarray:
    share = float(trial.truth.mean()) if told else None
    solved = []

    def counting(problem: Problem, start: Solution | None) -> Solution:
        solved.append(start)
        return recipe.solver(problem, start)

    second = split_in_two(
        trial.views, np.arange(len(trial.truth)), 0, share, replace(recipe, solver=counting)
    )
    # Each view is solved once for the first cut, and once a round.
    rounds.append(len(solved) // len(trial.views) - 1)
    return np.array([*second.view_presence.values(), second.presence])


def _given(trial: Trial) -> sparse.csr_array:
    return sparse.csr_array(trial.known == 1 if trial.bags is None else trial.known != 0)


def _chances(trial: Trial, method: Method, outcome: Outcome) -> np.ndarray:
    """What a reviewer would see. An image that lacks a view gets that view's mean chance."""
    rows, slots = np.indices((_given(trial).shape[0], len(trial.columns))).reshape(2, -1)
    scorer = method.scorer(Labels(_given(trial), bags=trial.bags), outcome, Workers(1), Progress())
    chances = np.full((len(trial.views) + 1, *_given(trial).shape), np.nan)
    places = [outcome.views.index(name) for name in trial.views]
    for pairs in (scorer.pairs(rows, np.asarray(trial.columns)[slots]), outcome.pairs):
        chances[:, pairs.rows, pairs.columns] = [*pairs.view_presence[:, places].T, pairs.presence]
    chances = np.ma.masked_invalid(chances[:, :, trial.columns])
    return np.where(chances.mask, chances.mean(axis=1, keepdims=True).filled(0), chances.data)


def grid(peer: Callable[..., np.ndarray], **settings: Iterable[object]) -> list[Learner]:
    choices: list[dict[str, object]] = [{}]
    for name, values in settings.items():
        choices = [choice | {name: value} for choice in choices for value in values]
    return [lambda trial, _, choice=choice: peer(trial, **choice) for choice in choices]


SVM = {"SVM": grid(peers.svm, cost=(0.03, *COSTS))}
PLAIN_SVM = {"SVM, features not reduced": grid(peers.svm, cost=COSTS, plain=[True])}
CO_TRAINING = {"Co-training": grid(peers.co_training, cost=(0.3, 1), growth=(0.005, 0.03))}
MI_SVM = {"mi-SVM": grid(peers.mi_svm, cost=COSTS)}
MITL = {"MITL": [mitl]}
NO_SHARE = {
    "k-means": grid(peers.k_means, plain=(True, False)),
    "Co-Labeling, not told the share": [partial(splitter, recipe=Recipe(), told=False)],
}
TASKS = {
    "bbcsport": ("BBCSport, MAP", tasks.bbcsport, estimator, SVM | CO_TRAINING),
    "webkb": ("WebKB, break-even point", tasks.webkb, estimator, SVM | CO_TRAINING),
    "few": ("mirflickr-few, MAP", tasks.few, co_labeling, SVM | PLAIN_SVM | CO_TRAINING | MITL),
    "bags": ("MIRFLICKR in bags, MAP", tasks.bags, co_labeling, MI_SVM | SVM | CO_TRAINING | MITL),
    "split": ("Split, accuracy", tasks.split, splitter, NO_SHARE),
    "uneven": ("Split of 200 and 50, accuracy", partial(tasks.split, second_size=50), splitter, NO_SHARE),
}
"""Each with its title, its trials, Co-Labeling's form for it, and its peers, the main one first."""


def measure(learners: list[Learner], splits: list[list[Trial]]) -> Result:
    """The best of the learners, which are one method's settings, for each view and combined."""
    tables, seconds = [], []
    rounds: list[int] = []
    for learner in learners:
        learner(splits[0][0], [])  # Compiling and importing stay out of the time.
        start = time.process_time()
        scores = [[learner(trial, rounds) for trial in trials] for trials in splits]
        seconds.append((time.process_time() - start) / len(splits))
        tables.append(
            [np.mean(list(map(_figures, *each)), axis=0) for each in zip(splits, scores, strict=True)]
        )
    means = np.mean(tables, axis=1)
    setting, mix = np.unravel_index(means[:, 2:].argmax(), means[:, 2:].shape)
    figures = np.array([*means[:, :2].max(axis=0), means[setting, 2 + mix]])
    return Result(figures, float(np.array(tables)[setting, :, 2 + mix].std()), seconds[setting], rounds)


def _figures(trial: Trial, scores: np.ndarray) -> list[float]:
    mixes = [scores[0] + weight * scores[1] for weight in SECOND_VIEW_WEIGHTS] if len(scores) == 2 else []
    return [trial.judge(each) for each in (*scores, *mixes)]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def print_peers(name: str, splits: list[list[Trial]], ours: Result) -> None:
    title, _, _, others = TASKS[name]
    results = {peer: measure(learners, splits) for peer, learners in others.items()}
    print_header(title, *splits[0][0].views, "combined", "seconds")
    for method, result in (results | {"Co-Labeling": ours}).items():
        *views, combined = (f"{figure:.1f}" for figure in result.figures)
        print_row(method, *views, f"{combined} ± {result.spread:.1f}", f"{result.seconds:.2f}")
    rival = next(iter(results))
    print(f"\nLead over {rival}: {ours.figures[2] - results[rival].figures[2]:+.1f}.")
    if name == "webkb":
        print(f"Distance to the talk's {TALK_BREAK_EVEN}: {ours.figures[2] - TALK_BREAK_EVEN:+.1f}.")
    if name == "few":
        print(f"Time against MITL's: {ours.seconds / results['MITL'].seconds:.2f}.")
    if ours.rounds:
        print(f"Rounds to settle: {np.mean(ours.rounds):.1f} on average, {max(ours.rounds)} at most.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument(
        "--tables", nargs="+", choices=["peers", "strategies"], default=["peers", "strategies"]
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3, 4, 5])
    args = parser.parse_args()
    strategies: dict[str, list[str]] = {label: [] for label in RECIPES}
    for name in args.tasks:
        _, make_trials, form, _ = TASKS[name]
        splits = [list(make_trials(args.data, seed)) for seed in args.seeds]
        ours = measure([partial(form, recipe=Recipe())], splits)
        if "peers" in args.tables:
            print_peers(name, splits, ours)
        if "strategies" in args.tables:
            for label, recipe in RECIPES.items():
                result = ours if recipe == Recipe() else measure([partial(form, recipe=recipe)], splits)
                strategies[label].append(f"{result.figures[2]:.1f}")
    if "strategies" in args.tables:
        print_header("Combined", *args.tasks)
        for label, figures in strategies.items():
            print_row(label, *figures)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
