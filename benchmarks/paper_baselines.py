"""The methods that the paper compares, on one solver: without coupling, MSS-2K is an SVM for each view."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.stats import rankdata

from paper_trials import EXTRA, Learner, Stage, Trial
from tagfix.methods.mss2k.descent import solve
from tagfix.methods.mss2k.problem import Problem, couple
from tagfix.methods.mss2k.tag_neighbours import nearest_by_tags
from tagfix.methods.paper.reweighting import joint_opinion
from tagfix.methods.paper.step import TOLERANCE, Classifier, Rules, learn_step

ROUNDS = 5
LEAST_MEMBERSHIPS = (0.0, 0.1, 0.25, 0.5, 0.75)
COTRAINING_PICKS = 10
"""Of each class, by each view, in each round."""


def first_weights(trial: Trial, rows: np.ndarray, rules: Rules, random: np.random.Generator) -> np.ndarray:
    """±1 on `rows`. With missing tags, only as many untagged rows as there are positives begin at −1."""
    weights = np.zeros(len(trial.given))
    positives, untagged = rows[trial.given[rows]], random.permutation(rows[~trial.given[rows]])
    weights[positives] = 1
    weights[untagged[: len(positives)] if rules.keeps_given else untagged] = -1
    return weights


def _fit(trial: Trial, weights: np.ndarray, rules: Rules, memberships: np.ndarray | None = None) -> Stage:
    """`memberships` scales the costs, as rows × views."""
    rows = np.flatnonzero(weights)
    near = nearest_by_tags(trial.other_tags[rows], rules.neighbours, trial.seed[0])
    coupling = couple(*near, rules.coupling, rules.cost, rules.cost)
    costs = (rules.cost,) * 2 if memberships is None else rules.cost * memberships[rows].T
    a, b = trial.a.features, trial.b.features
    solution = solve(Problem(a, b, rows, weights[rows], coupling, *costs), tolerance=TOLERANCE)
    return Stage(np.column_stack([solution.a.scores(a), solution.b.scores(b)]))


def _svms(trial: Trial, weights: np.ndarray, rules: Rules, memberships: np.ndarray | None = None) -> Stage:
    return _fit(trial, weights, replace(rules, neighbours=1, coupling=0), memberships)


def _alignments(trial: Trial, weights: np.ndarray) -> np.ndarray:
    """Rows × views: the mean product with the positives, less that with the negatives, itself left out."""
    shares = np.where(weights > 0, weights / np.sum(weights > 0), weights / np.sum(weights < 0))
    views = trial.a.features, trial.b.features
    return np.column_stack([view @ (shares @ view) - shares * (view * view).sum(1) for view in views])


def svm(trial: Trial, rows: np.ndarray, rules: Rules, random: np.random.Generator) -> Iterator[Stage]:
    yield _svms(trial, first_weights(trial, rows, rules, random), rules)


def iter_svm(trial: Trial, rows: np.ndarray, rules: Rules, random: np.random.Generator) -> Iterator[Stage]:
    """The negatives begin as the untagged rows that lean away from the positives' mean, and each round
    adds those that the SVM rejects."""
    weights = first_weights(trial, rows, replace(rules, keeps_given=False), random)
    scores = _alignments(trial, weights)
    scores -= (scores[weights > 0].mean(0) + scores[weights < 0].mean(0)) / 2
    members = np.repeat(trial.given[:, None], 2, axis=1)
    for _ in range(ROUNDS):
        members |= scores < 0
        scores = _svms(trial, weights, rules, members).scores
        yield Stage(scores)


def fuzzy_svm(trial: Trial, rows: np.ndarray, rules: Rules, random: np.random.Generator) -> Iterator[Stage]:
    """A row's membership rises with its rank, within its class, in agreeing with that class."""
    weights = first_weights(trial, rows, rules, random)
    agreement, ranks = weights[:, None] * _alignments(trial, weights), np.zeros((len(weights), 2))
    for members in weights > 0, weights < 0:
        ranks[members] = rankdata(agreement[members], axis=0) / members.sum()
    for least in LEAST_MEMBERSHIPS:
        yield _svms(trial, weights, rules, least + (1 - least) * ranks)


def co_training(trial: Trial, rows: np.ndarray, rules: Rules, random: np.random.Generator) -> Iterator[Stage]:
    """In each round, each view labels the extra rows that it is surest of, for both to learn from."""
    weights = first_weights(trial, rows, rules, random)
    stage = _svms(trial, weights, rules)
    for _ in range(ROUNDS):
        for scores in stage.scores.T:
            left = EXTRA[weights[EXTRA] == 0]
            ranked = left[np.lexsort((random.random(len(left)), scores[left]))]
            weights[ranked[:COTRAINING_PICKS]], weights[ranked[-COTRAINING_PICKS:]] = -1, 1
        stage = _svms(trial, weights, rules)
        yield stage


def svm_2k(trial: Trial, rows: np.ndarray, rules: Rules, random: np.random.Generator) -> Iterator[Stage]:
    return mss_2k(trial, rows, replace(rules, neighbours=1), random)


def mss_2k(trial: Trial, rows: np.ndarray, rules: Rules, random: np.random.Generator) -> Iterator[Stage]:
    yield _fit(trial, first_weights(trial, rows, rules, random), rules)


def mitl(
    trial: Trial, rows: np.ndarray, rules: Rules, random: np.random.Generator, steadied: bool = False
) -> Iterator[Stage]:
    weights = first_weights(trial, rows, rules, random)
    for _ in range(ROUNDS):
        classifier, _ = learn_step(trial.a, trial.b, trial.other_tags, rows, weights, rules, random)
        scores = classifier.scores(trial.a, trial.b)
        presence = (
            _steadied(classifier, scores[rows]) if steadied else classifier.presence(scores[rows])[:, :2]
        )
        weights[rows] = rules.reweigh(presence, weights[rows], trial.given[rows])
        yield Stage(scores[:, :2], weights.copy())


def _steadied(classifier: Classifier, scores: np.ndarray) -> np.ndarray:
    """Chances from sigmoids that cannot fall, with q stretched until a tenth of it reaches ±1."""
    rising = np.where(classifier.sigmoids[:, :1] > 0, classifier.sigmoids, [1, 0])
    opinion = joint_opinion(classifier._replace(sigmoids=rising).presence(scores)[:, :2])
    opinion = np.clip(opinion / max(np.quantile(np.abs(opinion), 0.9), 1e-9), -1, 1)
    return np.repeat((1 + opinion[:, None]) / 2, 2, axis=1)


LEARNERS: dict[str, Learner] = {
    "SVM": svm,
    "Iter-SVM": iter_svm,
    "Fuzzy SVM": fuzzy_svm,
    "Co-training": co_training,
    "SVM-2K": svm_2k,
    "MSS-2K": mss_2k,
    "MITL": mitl,
    "MITL, steadied": partial(mitl, steadied=True),
}
ONLY_FOR = {"Iter-SVM": "missing", "Fuzzy SVM": "wrong"}
