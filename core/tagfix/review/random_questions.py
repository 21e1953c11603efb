"""Mixes the running sample's questions into the informative order. Their answers count the errors left."""

import numpy as np

from tagfix.store.audits import StoredAudit
from tagfix.store.log import Answer
from tagfix.store.state import State
from tagfix.store.stored_pairs import StoredPairs

EVERY = 3
"""One question in so many comes from the sample, until that is used up."""


def open_random_questions(state: State, sample: StoredAudit) -> np.ndarray:
    """Their keys, in the order in which they have to be asked. The second looks come last."""
    keys, looks = sample.keys(state), sample.looks(state)
    # The informative order knows no look past the second.
    again = sample.contradicts(looks.first) & (looks.second == Answer.RETRACTED) & (looks.second_look == 2)
    keys = np.concatenate([keys[looks.first == Answer.RETRACTED], keys[again]])
    return keys[keys >= 0]


def with_random_questions(state: State, ranked: StoredPairs, drawn: StoredPairs) -> StoredPairs:
    # The window asks for a new list after each answer, so the turns go by the answers given so far.
    first = -(int(state.latest["seen"].sum()) + 1) % EVERY
    turns = np.append(np.arange(len(ranked.keys)), first + (EVERY - 1) * np.arange(len(drawn.keys)) - 0.5)
    mixed = ranked.joined(drawn).take(np.argsort(turns, kind="stable"))
    return mixed.take(np.sort(np.unique(mixed.keys, return_index=True)[1]))
