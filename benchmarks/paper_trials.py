"""The paper's protocol: a balanced split for each tag, noise in its training set, and tuning on that."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from datasets import f1
from tagfix.methods.paper.step import Rules
from tagfix.model.contract import View

TRAINING, TEST, EXTRA = np.split(np.arange(700), [300, 500])
"""A trial's rows. Half of each part is positive, and only co-training sees the extra ones, untagged."""
LEAST_POSITIVES = 350
COSTS = (0.03, 0.1, 0.3, 1.0, 3.0)
FOLDS = 3


@dataclass(frozen=True)
class Trial:
    a: View
    b: View
    other_tags: sparse.csr_array
    given: np.ndarray
    """False outside the training set."""
    seed: tuple[int, ...]


class Stage(NamedTuple):
    """One of the models that a method offers, such as that of one round."""

    scores: np.ndarray
    """Rows × the two views."""
    weights: np.ndarray | None = None


Learner = Callable[[Trial, np.ndarray, Rules, np.random.Generator], Iterator[Stage]]
"""Learns from the given tags of some rows. `Rules.keeps_given` says that the task is missing tags."""


def draw_trials(
    a: View, b: View, truth: np.ndarray, task: str, percent: int, seed: int, noisy_others: bool = True
) -> tuple[list[Trial], np.ndarray]:
    """A trial for each tag with enough positives, and their truth as rows × trials."""
    random = np.random.default_rng([seed, percent])
    others = _spoiled(truth, task, percent, random) if noisy_others else truth
    trials, truths = [], []
    for column in np.flatnonzero(truth.sum(0) >= LEAST_POSITIVES).tolist():
        random = np.random.default_rng([seed, column])
        classes = [
            random.permutation(np.flatnonzero(truth[:, column] == state))[:350] for state in (True, False)
        ]
        rows = np.column_stack(classes).ravel()
        given = np.zeros(len(rows), bool)
        given[TRAINING] = _spoiled(truth[rows[TRAINING]][:, [column]], task, percent, random)[:, 0]
        views = (View(view.features[rows], np.ones(len(rows), bool)) for view in (a, b))
        other_tags = sparse.csr_array(np.delete(others[rows], column, axis=1))
        trials.append(Trial(*views, other_tags, given, (seed, column)))
        truths.append(truth[rows, column])
    return trials, np.transpose(truths)


def _spoiled(truth: np.ndarray, task: str, percent: int, random: np.random.Generator) -> np.ndarray:
    """Drop a share of each tag's positives and, for wrong tags, add as many false ones."""
    given = truth.copy()
    for states, true in zip(given.T, truth.T, strict=True):
        count = round(true.sum() * percent / 100)
        states[random.permutation(np.flatnonzero(true))[:count]] = False
        if task == "wrong":
            states[random.permutation(np.flatnonzero(~true))[:count]] = True
    return given


def run(learner: Learner, trial: Trial, rules: Rules, rows: np.ndarray = TRAINING) -> list[Stage]:
    return list(learner(trial, rows, rules, np.random.default_rng([*trial.seed, rows.sum()])))


def validate(learner: Learner, trials: list[Trial], rules: Rules) -> np.ndarray:
    """Each stage's cross-validated balanced accuracy on the noisy tags, which rises with the true one."""
    accuracies = []
    for trial in trials:
        by_class = np.argsort(trial.given[TRAINING], kind="stable")
        for fold in range(FOLDS):
            held_out = by_class[fold::FOLDS]
            stages = run(learner, trial, rules, np.setdiff1d(TRAINING, held_out))
            predicted = np.array([stage.scores[held_out].mean(1) > 0 for stage in stages])
            given = trial.given[held_out]
            accuracies.append((predicted[:, given].mean(1) + 1 - predicted[:, ~given].mean(1)) / 2)
    return np.mean(accuracies, axis=0)


def f1_of_views(stages: list[Stage], truth: np.ndarray) -> np.ndarray:
    """On the test sets, from one stage a trial: view a, view b and both × macro and micro."""
    scores = np.stack([stage.scores[TEST] for stage in stages], axis=1)
    views = scores[..., 0], scores[..., 1], scores.mean(-1)
    return np.array([[f1(view > 0, truth[TEST], per_tag) for per_tag in (True, False)] for view in views])
