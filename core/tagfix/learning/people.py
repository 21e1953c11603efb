"""Everybody's answers, each with the model's chance that it is wrong."""

from typing import NamedTuple

import numpy as np

from tagfix.keys import find, holds, images_of, pick, union
from tagfix.model.contract import UNKEPT_ERROR, Answers
from tagfix.model.sources.reviewers import chances_wrong
from tagfix.store.current_pairs import current_suggestions
from tagfix.store.iterations import StoredIteration
from tagfix.store.log import Answer, Authority
from tagfix.store.state import State
from tagfix.store.stored_pairs import StoredPairs


class Person(NamedTuple):
    """Each array has a value for each answer."""

    name: str
    kind: str
    """annotator or reviewer."""
    keys: np.ndarray
    """An annotator's are the tags that they gave, and those that their images may have besides."""
    said: np.ndarray
    wrong: np.ndarray


def people(state: State, iteration: StoredIteration | None) -> list[Person]:
    pairs, found = current_suggestions(iteration, state.given).pairs, []
    seen = state.decided[state.decided["seen"]]
    possible = union(state.given.keys, pairs.keys, seen["key"])
    for name, each in state.catalog.annotations.items():
        gave = each.today(state.given.edits)
        keys = union(gave, possible[holds(each.images, images_of(possible))])
        reviewed, said = find(np.ascontiguousarray(seen["key"]), keys), holds(gave, keys)
        truth = np.where(reviewed >= 0, pick(seen["answer"], reviewed, 0), _presence(state, pairs, keys))
        found.append(Person(name, "annotator", keys, said, np.abs(said - truth)))
    answers, wrong = reviewers_answers(state, pairs)
    for name in sorted(set(answers["reviewer"].tolist())):
        own = answers["reviewer"] == name
        found.append(
            Person(name, "reviewer", answers["key"][own], answers["answer"][own] == Answer.YES, wrong[own])
        )
    return found


def reviewers_answers(state: State, pairs: StoredPairs) -> tuple[np.ndarray, np.ndarray]:
    """Each seen yes and no as a `VERDICT` row, sorted by pair, and its chance of being wrong.

    An answered pair's stored chance knows nothing of its own answers, so it can judge them.
    """
    rows = state.latest[state.latest["seen"] & (state.latest["answer"] <= Answer.YES)]
    keys, present = np.ascontiguousarray(rows["key"]), rows["answer"] == Answer.YES
    answers = Answers(images_of(keys), keys >> 32, present, rows["reviewer"].astype(str))
    wrong = chances_wrong(
        answers, _presence(state, pairs, keys) if len(pairs.keys) else np.full(len(keys), 0.5)
    )[1]
    settled = pick(state.standing["authority"], find(state.standing_keys, keys), 0) == Authority.FINAL
    return rows, np.where(settled, state.answers(keys) != rows["answer"], wrong)


def _presence(state: State, pairs: StoredPairs, keys: np.ndarray) -> np.ndarray:
    errors = np.nan_to_num(pairs.errors_of(keys), nan=UNKEPT_ERROR)
    return np.abs(holds(state.given.keys, keys) - errors)
