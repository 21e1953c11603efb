"""Reviewers, each of whom slips on some share of the answers."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from tagfix.keys import pair_keys
from tagfix.model.contract import Answers
from tagfix.model.numerics import logit, sigmoid

USUAL_SLIP = 0.03
USUAL_ANSWERS = 20
"""The usual slip rate counts as much as this many of a reviewer's own answers."""
WORST_SLIP = 0.45
"""Whoever seems to slip more often teaches next to nothing, but never the opposite."""
SUREST = 6.0
"""The most log-odds that all the answers on one pair amount to, since people are misled alike."""
STEPS = 30


def log_ratios(answers: Answers, slips: Mapping[str, float], shape: tuple[int, int]) -> sparse.csc_array:
    """(images, tags): what the answers on each pair say together. An answered pair is stored even at 0."""
    names, people = np.unique(answers.reviewers, return_inverse=True)
    rates = np.array([slips.get(name, USUAL_SLIP) for name in names.tolist()])
    each = _signs(answers) * logit(1 - rates)[people]
    ratios = sparse.csc_array((each, (answers.rows, answers.columns)), shape, np.float32)
    ratios.data = ratios.data.clip(-SUREST, SUREST)
    return ratios


def chances_wrong(answers: Answers, chances: np.ndarray) -> tuple[dict[str, float], np.ndarray]:
    """Each reviewer's slip rate, and each answer's chance of being wrong, by expectation-maximisation.

    `chances` has, for each answer, the chance of yes that the model gives without that pair's answers.
    """
    names, people = np.unique(answers.reviewers, return_inverse=True)
    pairs = np.unique(pair_keys(answers.rows, answers.columns), return_inverse=True)[1]
    signs, counts, before = _signs(answers), np.bincount(people), logit(chances)
    rates, wrong = np.full(len(names), USUAL_SLIP), np.zeros(0)
    for _ in range(STEPS * bool(len(names))):
        together = np.bincount(pairs, signs * logit(1 - rates)[people])[pairs]
        wrong = sigmoid(-signs * (before + together))
        rates = (np.bincount(people, wrong) + USUAL_ANSWERS * USUAL_SLIP) / (counts + USUAL_ANSWERS)
        rates = rates.clip(max=WORST_SLIP)
    return dict(zip(names.tolist(), rates.tolist(), strict=True)), wrong


def stored_slips(arrays: Mapping[str, np.ndarray]) -> dict[str, float]:
    """From a `Model.shared`."""
    return dict(
        zip(*(arrays.get(name, np.zeros(0)).tolist() for name in ("reviewers", "slips")), strict=True)
    )


def _signs(answers: Answers) -> np.ndarray:
    return np.where(answers.present, 1.0, -1.0)
