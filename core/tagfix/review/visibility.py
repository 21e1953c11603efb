"""Which tags no view can see, such as a camera's name."""

import numpy as np

from tagfix.keys import NO_KEYS, pick
from tagfix.review.disagreement import LEAST_QUALITY
from tagfix.store.current_pairs import current_tag_ids
from tagfix.store.iterations import StoredIteration
from tagfix.store.state import State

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
