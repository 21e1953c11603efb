"""Words the tags whose names see them on far more images than they were given to."""

import numpy as np

from tagfix.store.current_pairs import current_tag_ids
from tagfix.store.iterations import StoredIteration
from tagfix.store.state import State

LEAST_SURPLUS = 1.5
"""A blind spot is over once the review has brought the tag within this factor of what its name sees."""


def blind_spots(state: State, iteration: StoredIteration | None) -> dict[int, str]:
    """By tag id, the largest first. Each is a question, since names see things that are not there."""
    # Iterations of release 1 have no such figure.
    if iteration is None or (seen := iteration.figures.get("seen_by_name")) is None:
        return {}
    tags, shares = current_tag_ids(iteration, state.given), state.counts() / len(iteration.image_ids)
    return {
        tag: f"Is “{state.tags.names[tag]}” often missing? Its name sees it on about {_percent(seen[slot])} "
        f"of the images, and {_percent(shares[tag])} have it."
        for slot in np.argsort(-seen)[: np.isfinite(seen).sum()]
        if (tag := int(tags[slot])) >= 0
        and not state.is_left_out(tag)
        and 0 < LEAST_SURPLUS * shares[tag] < seen[slot]
    }


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.02 else f"{share:.2%}"
