"""Which tags rest on their names and verdicts, and not on given tags."""

import numpy as np

from tagfix.keys import tags_of
from tagfix.store.decisions import asked_tags
from tagfix.store.log import Answer
from tagfix.store.state import State


def taught_tags(state: State) -> np.ndarray:
    """Their ids."""
    from tagfix.model.teaching import is_taught

    count, seen = len(state.tags.names), state.decided[state.decided["seen"]]
    given, tags = np.pad(state.given.counts, (0, count - len(state.given.counts))), tags_of(seen["key"])
    confirmed = np.bincount(tags[(seen["answer"] == Answer.YES) & ~seen["given"]], minlength=count)
    asked = np.isin(np.arange(count), asked_tags(state))
    return np.flatnonzero(is_taught(given, confirmed, np.bincount(tags, minlength=count), asked))
