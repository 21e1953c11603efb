"""When the views of a pair contradict each other."""

from collections.abc import Callable

import numpy as np

from tagfix.keys import pick, places_of
from tagfix.store.current_pairs import current_tag_ids
from tagfix.store.iterations import StoredIteration
from tagfix.store.state import State

MARGIN = 0.15
"""One view must lie this far above an even chance, and another this far below."""
LEAST_QUALITY = 0.65
"""A view with a lower ROC AUC only repeats how common the tag is, which contradicts nothing."""


def disagreement(
    state: State, iteration: StoredIteration | None
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """A test of pairs, given their tags' ids and each view's chance."""
    if iteration is None:
        return lambda tags, chances: np.zeros(len(tags), bool)
    columns = places_of(current_tag_ids(iteration, state.given), len(state.tags.names))
    blind = pick(iteration.figures["view_quality"] < LEAST_QUALITY, columns, False)

    def disagree(tags: np.ndarray, chances: np.ndarray) -> np.ndarray:
        heard = ~blind[tags]
        return np.asarray(
            (heard & (chances >= 0.5 + MARGIN)).any(1) & (heard & (chances <= 0.5 - MARGIN)).any(1)
        )

    return disagree
