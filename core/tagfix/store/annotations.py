"""What each annotator said, where the files hold several people's answers for an image."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tagfix.keys import NO_KEYS, find, images_of, pick, union
from tagfix.store.database import Database, from_blob, to_blob
from tagfix.store.tag_edits import TagEdit, edited


class Annotations(NamedTuple):
    """One annotator's."""

    images: np.ndarray
    """The sorted ids of those that they answered. An image without a pair got the answer "none"."""
    pairs: np.ndarray
    """Sorted, and named as in the files, since an export never rewrites them."""
    since: np.ndarray
    """The log's position when each pair was first read."""

    def read_again(self, images: np.ndarray, pairs: np.ndarray, position: int) -> "Annotations":
        pairs = union(pairs)
        return Annotations(union(images), pairs, pick(self.since, find(self.pairs, pairs), position))

    def today(self, edits: Sequence[TagEdit]) -> np.ndarray:
        """The sorted pairs in today's vocabulary."""
        pairs = edited(self.pairs, self.since, edits)
        return union(pairs[pairs >= 0])

    def on(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The images and the pairs within a mask over the image ids."""
        return self.images[chosen[self.images]], self.pairs[chosen[images_of(self.pairs)]]


def reconciled(
    old: Mapping[str, Annotations],
    read: Mapping[str, tuple[np.ndarray, np.ndarray]],
    unknown: np.ndarray,
    position: int,
) -> dict[str, Annotations]:
    """After a reading of each one's images and pairs. The `unknown` images keep their last answers."""
    annotations = {}
    for name in sorted(old.keys() | read.keys()):
        earlier = old.get(name, Annotations(NO_KEYS, NO_KEYS, NO_KEYS))
        images, pairs = map(np.append, earlier.on(unknown), read.get(name, (NO_KEYS, NO_KEYS)))
        if len(images):
            annotations[name] = earlier.read_again(images, pairs, position)
    return annotations


def load_annotations(database: Database) -> dict[str, Annotations]:
    rows = database.rows("SELECT * FROM annotations ORDER BY annotator")
    return {name: Annotations(*map(from_blob, blobs)) for name, *blobs in rows}


def save_annotations(
    database: Database, new: Mapping[str, Annotations], stored: Mapping[str, Annotations]
) -> bool:
    """Say whether they differ from the stored ones."""
    rows, old_rows = ([(name, *map(to_blob, own)) for name, own in each.items()] for each in (new, stored))
    if rows != old_rows:
        database.write("DELETE FROM annotations", [()])
        database.write("INSERT INTO annotations VALUES (?, ?, ?, ?)", rows)
    return rows != old_rows
