"""Puts an exclusion to the test by looking for an image with both tags.

Two tags that were never written together may still belong together: a tagger who wrote one often saw no need
for the other, and a model that learned from those tags shares the blind spot. Only a look can tell.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tagfix.keys import find, holds, images_of, pair_keys, pick, tag_span, union
from tagfix.store.log import Answer
from tagfix.store.state import State
from tagfix.store.stored_pairs import StoredPairs

SUSPECTS = 16
"""The images that must lack one of the tags. Even blindly, 16 find an overlap of a sixth 19 times in 20."""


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

    def questions(self, pairs: StoredPairs) -> np.ndarray:
        """One for each suspect, the likeliest first: of its two tags, the one that is more in doubt."""
        if not self.is_open:
            return self.keys[:0, 0]
        errors = np.nan_to_num(pairs.errors_of(self.keys.ravel())).reshape(-1, 2)
        chances = np.where(self.seen == Answer.YES, 2, np.abs(self.held - errors))
        lacks = chances.argmin(axis=1)
        # Where the model has no opinion, the choice is spread over the collection and stays the same.
        luck = images_of(self.keys[:, 0]) * 2_654_435_761 % 2**32
        order = np.lexsort([luck, -chances.prod(axis=1), ~self._begun])
        order = order[self._unanswered[order]]
        # The two directions take turns, since the model may be blind in one of them.
        sides = lacks[order]
        turns = np.where(sides == 1, sides.cumsum(), (1 - sides).cumsum())
        order = order[np.lexsort([turns, ~self._begun[order]])]
        order = order[: max(SUSPECTS - self._cleared.sum(), self._begun.sum())]
        return self.keys[order, lacks[order]]

    @property
    def _cleared(self) -> np.ndarray:
        return np.any(self.seen == Answer.NO, axis=1)

    @property
    def _unanswered(self) -> np.ndarray:
        """The images on which a further answer could show both tags."""
        return np.isin(self.seen, (Answer.YES, Answer.RETRACTED)).all(axis=1)

    @property
    def _begun(self) -> np.ndarray:
        """The images that hold both tags, of which a person has seen one. The other may be the wrong one."""
        return self._unanswered & self.held.all(axis=1) & (self.seen == Answer.YES).any(axis=1)
