"""An iteration's pairs and tags as they stand today, after later edits and changes to the files."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from tagfix.keys import holds, images_of, last_of_each, tags_of
from tagfix.store.iterations import StoredIteration
from tagfix.store.state import Given
from tagfix.store.stored_pairs import StoredPairs
from tagfix.store.tag_edits import edited

LIKELY = 0.5


def current_tag_ids(iteration: StoredIteration, given: Given) -> np.ndarray:
    """Today's id for each of the iteration's columns; -1 for a tag that was deleted or merged away."""
    tags = iteration.tag_ids.copy()
    for edit in given.edits:
        if edit.position > iteration.position and edit.images is None and edit.action in ("rename", "delete"):
            tags[tags == edit.tag] = -1 if edit.new_tag in tags else edit.new_tag
    return tags


def current_pairs(iteration: StoredIteration, given: Given) -> StoredPairs:
    pairs = iteration.pairs
    later = [edit for edit in given.edits if edit.position > iteration.position]
    keys = edited(pairs.keys, iteration.position, later)
    if keys is pairs.keys:
        return pairs
    # Of two suggestions that a merge has made one, the likelier stays.
    order = np.argsort(pairs.error, kind="stable")
    order = order[keys[order] >= 0]
    return replace(pairs, keys=keys).take(order[last_of_each(keys[order])])


@dataclass(frozen=True, eq=False)
class CurrentSuggestions:
    """The changes that can still be made, reviewed or not."""

    pairs: StoredPairs
    views: tuple[str, ...]
    tag_count: int

    @cached_property
    def totals(self) -> np.ndarray:
        return self.sums(slice(None))

    def sums(self, places: np.ndarray | slice) -> np.ndarray:
        """Tag × (add, remove) × (the expected errors, the likely ones) over those pairs."""
        cells = 2 * tags_of(self.pairs.keys[places]) + self.pairs.given[places]
        error = self.pairs.error[places]
        sums = [np.bincount(cells, weights, 2 * self.tag_count) for weights in (error, error >= LIKELY)]
        return np.stack(sums, -1).reshape(self.tag_count, 2, 2)


@lru_cache(maxsize=2)
def current_suggestions(iteration: StoredIteration | None, given: Given) -> CurrentSuggestions:
    if iteration is None:
        nothing = StoredPairs(
            np.zeros(0, np.int64), np.zeros(0, bool), np.zeros(0, np.float32), np.zeros((0, 0))
        )
        return CurrentSuggestions(nothing, (), 0)
    pairs = current_pairs(iteration, given)
    tags = tags_of(pairs.keys)
    valid = given.catalog.images.listed[images_of(pairs.keys)] & (
        holds(given.keys, pairs.keys) == pairs.given
    )
    valid &= ~np.isin(tags, list(given.left_out))
    return CurrentSuggestions(
        pairs if valid.all() else pairs.take(valid), iteration.summary.views, int(tags.max(initial=0)) + 1
    )
