"""The pairs that a model doubts, and that still wait for an answer."""

import numpy as np

from tagfix.keys import images_of
from tagfix.store.current_pairs import current_suggestions
from tagfix.store.iterations import StoredIteration
from tagfix.store.log import Answer
from tagfix.store.state import State
from tagfix.store.stored_pairs import StoredPairs


def open_pairs(state: State, iteration: StoredIteration | None) -> StoredPairs:
    """Sorted by key. They have no verdict, not even `unsure`, and their images are not excluded."""
    pairs = current_suggestions(iteration, state.given).pairs
    unanswered = state.answers(pairs.keys) > Answer.UNSURE
    return pairs.take(np.flatnonzero(unanswered & ~state.excluded[images_of(pairs.keys)]))
