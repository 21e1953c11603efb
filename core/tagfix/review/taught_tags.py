"""Which tags rest on their names and verdicts, and not on given tags."""

import numpy as np

from tagfix.store.decisions import asked_tags
from tagfix.store.state import State


def taught_tags(state: State) -> np.ndarray:
    """Their ids."""
    from tagfix.model.new_tags import is_new

    count = len(state.tags.names)
    given = np.pad(state.given.counts, (0, count - len(state.given.counts)))
    is_taught = is_new(given, np.isin(np.arange(count), asked_tags(state)))
    # A parent keyword is given wherever its children are.
    is_taught[[tag for ancestors in state.keywords.ancestors.values() for tag in ancestors]] = False
    return np.flatnonzero(is_taught)
