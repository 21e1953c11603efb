"""Puts an exclusion to the test by looking for an image with both tags.

Two tags that were never written together may still belong together: a tagger who wrote one often saw no need
for the other, and a model that learned from those tags shares the blind spot. Only a look can tell.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from tagfix.keys import find, holds, images_of, pair_keys, pick, places_of, tag_span, union
from tagfix.store.log import Answer
from tagfix.store.state import State

if TYPE_CHECKING:
    from tagfix.likeness.space import Space

SUSPECTS = 24
"""The images that must lack one of the tags. Even blindly, 12 find an overlap of a quarter 19 times in 20."""
NEAREST = 3
MOST_COMPARED = 1000


@dataclass(frozen=True)
class Trial:
    """The arrays are (images with either tag, the two tags)."""

    keys: np.ndarray
    held: np.ndarray
    seen: np.ndarray
    """What people answered by eye, RETRACTED where nobody did."""

    @classmethod
    def of(cls, state: State, held: np.ndarray, tag: int, other: int) -> Self:
        """`held` has the sorted pairs of all tags."""
        images = union(*(images_of(held[tag_span(held, each)]) for each in (tag, other)))
        keys = pair_keys(images[:, None], np.array([tag, other])).ravel()
        places = find(state.standing_keys, keys)
        by_eye = pick(state.standing["seen"], places, False)
        seen = np.where(by_eye, pick(state.standing["answer"], places, 0), Answer.RETRACTED)
        return cls(*(each.reshape(-1, 2) for each in (keys, holds(held, keys), seen)))

    @property
    def failed(self) -> bool:
        """Whether both tags were seen on one image."""
        return bool((self.seen == Answer.YES).all(axis=1).any())

    @property
    def passed(self) -> bool:
        return not self.failed and self._cleared.sum() >= SUSPECTS and not self._begun.any()

    @property
    def is_open(self) -> bool:
        return not (self.failed or self.passed) and bool(self._unanswered.any())

    def questions(self, space: "Space | None") -> np.ndarray:
        """One for each suspect, the likeliest first: the tag that it lacks, or that nobody has seen on it."""
        if not self.is_open:
            return self.keys[:0, 0]
        # A fixed shuffle spreads the choice over the collection, where no likeness decides it.
        shuffled = np.argsort(images_of(self.keys[:, 0]) * 2_654_435_761 % 2**32)
        suspects = shuffled[self._unanswered[shuffled]]
        sides = (self.held.astype(int) + (self.seen == Answer.YES)).argmin(axis=1)
        turns = np.zeros(len(self.keys))
        for side in (0, 1):  # They take turns, since the overlap may hide on either.
            own = suspects[sides[suspects] == side][:MOST_COMPARED]
            holders = shuffled[self.held[shuffled, side]][:MOST_COMPARED]
            likeness = _likeness(space, images_of(self.keys[own, 0]), images_of(self.keys[holders, 0]))
            turns[own[np.argsort(-likeness, kind="stable")]] = 1 / (1 + np.arange(len(own)))
        both = np.all(self.held, axis=1)
        suspects = suspects[np.lexsort([-turns[suspects], ~both[suspects], ~self._begun[suspects]])]
        suspects = suspects[: max(SUSPECTS - self._cleared.sum(), self._begun.sum())]
        return self.keys[suspects, sides[suspects]]

    @property
    def _cleared(self) -> np.ndarray:
        return np.any(self.seen == Answer.NO, axis=1)

    @property
    def _unanswered(self) -> np.ndarray:
        """The images on which a further answer could show both tags."""
        return np.all(np.isin(self.seen, (Answer.YES, Answer.RETRACTED)), axis=1)

    @property
    def _begun(self) -> np.ndarray:
        """The images that hold both tags, of which a person has seen one. The other may be the wrong one."""
        return self._unanswered & self.held.all(axis=1) & (self.seen == Answer.YES).any(axis=1)


def _likeness(space: "Space | None", images: np.ndarray, others: np.ndarray) -> np.ndarray:
    """How much each image looks like its nearest among the others."""
    if space is None:
        return np.zeros(len(images))
    rows = places_of(space.image_ids, 1 + np.concatenate([space.image_ids, images, others]).max(initial=0))
    points, other_points = (pick(space.points, rows[each], 0) for each in (images, others))
    cosines: np.ndarray = np.sort(points @ other_points.T, axis=1)[:, -NEAREST:].sum(axis=1)
    return cosines
