"""Which tags a checklist shows, and when an image counts as finished."""

import numpy as np

from tagfix.keys import images_of, tags_of, without
from tagfix.review.view_quality import invisible_tags
from tagfix.rules.graph import rule_graph
from tagfix.store.iterations import StoredIteration
from tagfix.store.state import State

COVERED_SHARE = 0.9
"""Of the missing tags that the model expects on the image."""
LEAST_CANDIDATES = 8
"""Even where the model expects nothing: it cannot see what the given tags leave out consistently."""
MOST_CANDIDATES = 16


def checkable_tags(state: State, iteration: StoredIteration | None) -> np.ndarray:
    """The ids of the tags that are learned, and that can be told by looking."""
    others = {*invisible_tags(state, iteration).tolist(), *rule_graph(state).categories}
    return np.array(
        [tag for tag in state.vocabulary if tag not in others and not state.is_left_out(tag)], np.int64
    )


def candidates(chances: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Which of the tags that an image lacks to show, the likeliest first. `counts` of use settle ties."""
    order = np.lexsort([-counts, -chances])
    needed = 1 + np.searchsorted(np.cumsum(chances[order]), COVERED_SHARE * chances.sum())
    return order[: np.clip(needed, LEAST_CANDIDATES, MOST_CANDIDATES)]


def finished_images(state: State, tags: np.ndarray) -> np.ndarray:
    """A mask over the image ids: a person has answered for all its tags, and for a checklist's worth.

    It goes by the verdicts alone, so that it also holds for those that came in a file.
    """
    seen = np.ascontiguousarray(state.standing["key"][state.standing["seen"]])
    answers, unanswered = (
        np.bincount(images_of(keys[np.isin(tags_of(keys), tags)]), minlength=len(state.excluded))
        for keys in (seen, without(state.given.keys, seen))
    )
    ancestors = [ancestor for chain in rule_graph(state).in_files.values() for ancestor in chain]
    always_asked = len(np.setdiff1d(tags, ancestors))
    return (answers >= np.clip(always_asked, 1, LEAST_CANDIDATES)) & (unanswered == 0)
