"""Files that may or may not hold a picture on which something was decided.

Such a file is a new image, and the decisions wait on the earlier one. Once the user calls the two the same
picture, the log counts them for the new image: see `Log.heirs`.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from tagfix.store.decisions import ANOTHER_PICTURE, SAME_PICTURE, Decision, reads
from tagfix.store.state import State

DOUBT = "doubtful picture"
"""The value holds, for each of its images, the earlier one that it may be."""
ASK_ABOUT_DOUBTS = (
    "may hold a picture on which decisions were made. They wait until you say that it is the same one, "
    "with `tagfix doubts` or under File › Doubtful pictures"
)


def doubt_decision(kind: str, earlier: Mapping[int, int], reviewer: str = "") -> Decision:
    return Decision(kind, images=np.array(list(earlier)), value=list(earlier.values()), reviewer=reviewer)


def open_doubts(state: State) -> dict[int, int]:
    """For each listed image in doubt, the earlier one whose decisions wait."""
    if not (doubts := _unanswered(state)):
        return doubts
    listed, waiting = state.catalog.images.listed, set(state.log.decided_images(active=True).tolist())
    return {new: old for new, old in doubts.items() if listed[new] and not listed[old] and old in waiting}


@reads(DOUBT, SAME_PICTURE, ANOTHER_PICTURE)
def _unanswered(decisions: Sequence[Decision]) -> dict[int, int]:
    doubts: dict[int, int] = {}
    for decision in decisions:
        for new, old in zip(decision.images.tolist(), decision.value, strict=True):
            if decision.kind == DOUBT:
                doubts[new] = old
            else:
                doubts.pop(new, None)
    return doubts
