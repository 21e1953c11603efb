"""Edits of the vocabulary, and where they move pairs and tags."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tagfix.keys import images_of, pair_keys, tags_of


@dataclass(frozen=True, eq=False)
class TagEdit:
    action: str
    """rename (which also merges), delete, leave_out or learn."""
    tag: int
    new_tag: int = -1
    images: np.ndarray | None = None
    """`None` for the whole collection."""
    reviewer: str = ""
    position: int = 0
    batch: int = 0

    @property
    def moves(self) -> bool:
        return self.action in ("rename", "delete")


def edited(keys: np.ndarray, since: np.ndarray | int, edits: Sequence[TagEdit]) -> np.ndarray:
    """Where the edits made after `since` have moved each pair; negative if deleted."""
    moves = [edit for edit in edits if edit.moves]
    if not moves:
        return keys
    images, tags = images_of(keys), tags_of(keys)
    since = np.broadcast_to(since, keys.shape)
    # Each edit looks only at its own tag's pairs, so a thousand edits cost little more than one.
    holders = _places_by_tag(tags, [edit.tag for edit in moves])
    for edit in moves:
        if parts := holders.pop(edit.tag, None):
            places = np.concatenate(parts)
            moving = since[places] < edit.position
            if edit.images is not None:
                moving &= np.isin(images[places], edit.images)
            tags[places[moving]] = edit.new_tag
            holders[edit.new_tag].append(places[moving])
            holders[edit.tag].append(places[~moving])
    return pair_keys(images, tags)


def edited_tags(tags: np.ndarray, since: np.ndarray | int, edits: Sequence[TagEdit]) -> np.ndarray:
    """Today's id of each tag, after the edits of the whole collection made after `since`; -1 if deleted."""
    return tags_of(edited(pair_keys(0, tags), since, [edit for edit in edits if edit.images is None]))


def _places_by_tag(tags: np.ndarray, wanted: list[int]) -> defaultdict[int, list[np.ndarray]]:
    places = np.flatnonzero(np.isin(tags, wanted))
    places = places[np.argsort(tags[places], kind="stable")]
    found, starts = np.unique(tags[places], return_index=True)
    parts = np.split(places, starts)[1:]
    return defaultdict(list, {tag: [part] for tag, part in zip(found.tolist(), parts, strict=True)})
