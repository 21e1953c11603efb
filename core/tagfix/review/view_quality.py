"""What the views' quality tells: where they contradict each other, and which tags none of them can see."""

from collections.abc import Callable

import numpy as np

from tagfix.keys import NO_KEYS, pick, places_of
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


SURELY_BELOW = 0.75
"""The ROC AUC must also be below this by two standard errors, so that a rare tag is not judged by chance."""


def invisible_tags(state: State, iteration: StoredIteration | None) -> np.ndarray:
    """Their ids. The other tags count as no view: `nikon` gives `d40` away, but shows nothing."""
    content = [view != "tags" for view in iteration.summary.views] if iteration else []
    if iteration is None or not any(content):
        return NO_KEYS
    tags = current_tag_ids(iteration, state.given)
    best = np.fmax.reduce(iteration.figures["view_quality"][:, content], axis=1)
    counts = pick(state.counts(), tags, 0)
    examples = np.minimum(counts, len(iteration.image_ids) - counts).clip(min=1)
    return tags[(tags >= 0) & (best < LEAST_QUALITY) & (best + 2 / np.sqrt(12 * examples) < SURELY_BELOW)]
