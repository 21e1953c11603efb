"""Verdicts that much else contradicts, which are asked once more."""

import numpy as np

from tagfix.keys import NO_KEYS, holds, union
from tagfix.store.current_pairs import current_suggestions
from tagfix.store.iterations import StoredIteration
from tagfix.store.log import Authority, Origin
from tagfix.store.state import State
from tagfix.store.stored_pairs import StoredPairs

DOUBTED = 0.3
"""The chance of a slip from which an answer is worth another question."""
MOST_SHARE = 0.1
"""Of the questions, since a new one usually teaches more."""


def doubted_verdicts(state: State, iteration: StoredIteration | None, pairs: StoredPairs) -> np.ndarray:
    """The keys of the pairs that were asked once, and whose answer may be a slip. The likeliest first.

    They lie among the `pairs`, so an iteration has weighed them. An audit has second looks of its own.
    """
    if iteration is None or not len(iteration.pinned["keys"]):
        return NO_KEYS
    from tagfix.learning.people import reviewers_answers

    answers, wrong = reviewers_answers(state, current_suggestions(iteration, state.given).pairs)
    keys, logged = answers["key"], state.log.verdicts
    asked, counts = np.unique(logged["key"][logged["seen"]], return_counts=True)
    # The log also counts an answer that was given again without its `look`.
    again = union(asked[counts > 1], keys[1:][np.diff(keys) == 0])
    doubted = (wrong > DOUBTED) & (answers["position"] <= iteration.position) & ~holds(again, keys)
    doubted &= (
        (answers["authority"] == Authority.VOTE)
        & (answers["origin"] == Origin.SEEN)
        & holds(pairs.keys, keys)
    )
    return keys[doubted][np.argsort(-wrong[doubted], kind="stable")]


def with_second_looks(questions: StoredPairs, second: StoredPairs, limit: int | None) -> StoredPairs:
    """Spread among the questions, so that the reviewer cannot tell which they are."""
    if not len(second.keys):
        return questions.take(slice(limit))
    count, every = len(questions.keys), round(1 / MOST_SHARE)
    places = np.append(np.arange(count), (every - 1) * (np.arange(len(second.keys)) + 0.5))
    return questions.joined(second).take(np.argsort(places, kind="stable")[:limit])
