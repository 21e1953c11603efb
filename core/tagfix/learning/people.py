"""Reviewers' answers, each with the model's chance that it is wrong."""

import numpy as np

from tagfix.keys import find, holds, images_of, pick
from tagfix.model.contract import UNKEPT_ERROR, Answers
from tagfix.model.sources.reviewers import chances_wrong
from tagfix.store.log import Answer, Authority
from tagfix.store.state import State
from tagfix.store.stored_pairs import StoredPairs


def reviewers_answers(state: State, pairs: StoredPairs) -> tuple[np.ndarray, np.ndarray]:
    """Each seen yes and no as a `VERDICT` row, sorted by pair, and its chance of being wrong.

    An answered pair's stored chance knows nothing of its own answers, so it can judge them.
    """
    rows = state.latest[state.latest["seen"] & (state.latest["answer"] <= Answer.YES)]
    keys, present = np.ascontiguousarray(rows["key"]), rows["answer"] == Answer.YES
    answers = Answers(images_of(keys), keys >> 32, present, rows["reviewer"].astype(str))
    wrong = chances_wrong(
        answers, stored_presence(state, pairs, keys) if len(pairs.keys) else np.full(len(keys), 0.5)
    )[1]
    settled = pick(state.standing["authority"], find(state.standing_keys, keys), 0) == Authority.FINAL
    return rows, np.where(settled, state.answers(keys) != rows["answer"], wrong)


def stored_presence(state: State, pairs: StoredPairs, keys: np.ndarray) -> np.ndarray:
    """The iteration's chance that each tag is there."""
    errors = np.nan_to_num(pairs.errors_of(keys), nan=UNKEPT_ERROR)
    return np.abs(holds(state.given.keys, keys) - errors)
