"""Reviewers' slip rates, from their answers on the same pairs and from how far the model proves right.

The model's chances are not taken at their word: where the given tags leave something out consistently, it
would blame every reviewer who sees it. They only sort the pairs into groups. Each group's true share of
yes, each pair's truth and each slip rate are then drawn in turn (Gibbs sampling). So answers that only the
model can check widen the interval by as much as the model may be wrong.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from tagfix.team.accuracy import CONFIDENCE

CHANCE_EDGES = (0.03, 0.15, 0.5, 0.85, 0.97)
TRUST = 2.0
"""A group's mean chance counts as much as so many pairs whose truth is known."""
USUAL_SLIPS, USUAL_RIGHT = 0.5, 3.0
"""The Beta prior of a slip rate. It is wide, and says mainly that people do better than a coin."""
CHAINS, STEPS, BURN_IN = 16, 400, 150


class Slips(NamedTuple):
    accuracies: np.ndarray
    """(reviewers, 3): the median, and the bounds of its interval."""
    presence: np.ndarray
    """(pairs,): the chance that the tag is there."""


def estimate_slips(
    yes: sparse.csr_array, no: sparse.csr_array, given: np.ndarray, chances: np.ndarray, settled: np.ndarray
) -> Slips:
    """`yes` and `no` are (pairs, reviewers), and count each look. The others are (pairs,).

    `chances` knows nothing of the answers. `settled` is 1 or 0 where the truth is known, and else -1.
    """
    groups = np.unique(2 * np.digitize(chances, CHANCE_EDGES) + given, return_inverse=True)[1]
    claimed = np.bincount(groups, chances) / np.bincount(groups)
    # Pairs with the same answers in the same group are drawn together, so a large review costs no more.
    firsts, kinds, sizes = _kinds_of_pairs(sparse.hstack([yes, no], "csr"), 3 * groups + settled)
    yes, no, groups, settled = yes[firsts], no[firsts], groups[firsts], settled[firsts, None]
    members = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    sizes, lead, answers = sizes[:, None], yes - no, ((yes + no).T @ sizes)[:, None]

    random = np.random.default_rng(0)
    slips = random.uniform(0.01, 0.3, (1, CHAINS)).repeat(yes.shape[1], axis=0)
    shares = claimed.clip(0.05, 0.95)[:, None]
    drawn, presence = [], np.zeros(len(firsts))
    for step in range(STEPS):
        present = special.expit(_logit(shares)[groups] - lead @ _logit(slips))
        present = np.where(settled < 0, present, settled)
        true = random.binomial(sizes, present)
        wrong = no.T @ true + yes.T @ (sizes - true)
        slips = random.beta(USUAL_SLIPS + wrong, USUAL_RIGHT + answers - wrong)
        shares = random.beta(
            0.5 + TRUST * claimed[:, None] + members @ true,
            0.5 + TRUST * (1 - claimed[:, None]) + members @ (sizes - true),
        )
        if step >= BURN_IN:
            drawn.append(slips)
            presence += present.mean(axis=1) / (STEPS - BURN_IN)
    levels = 0.5, (1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2
    return Slips(np.quantile(1 - np.hstack(drawn), levels, axis=1).T, presence[kinds])


def _kinds_of_pairs(answers: sparse.csr_array, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    """The first pair of each kind, each pair's kind, and each kind's size."""
    # Random weights give each combination of answers a sum of its own.
    weights = np.random.default_rng(0).integers(1, 2**40, answers.shape[1])
    marks = np.column_stack([answers.astype(np.int64) @ weights, labels])
    _, firsts, kinds, sizes = np.unique(marks, True, True, True, axis=0)
    return firsts, kinds.ravel(), sizes


def _logit(chances: np.ndarray) -> np.ndarray:
    log_odds: np.ndarray = special.logit(chances.clip(1e-9, 1 - 1e-9))
    return log_odds
