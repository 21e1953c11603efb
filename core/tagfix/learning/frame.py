"""The project's images and tags as the rows and columns that a method learns on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from tagfix.keys import images_of, pair_keys, places_of, tag_span, tags_of, union, without
from tagfix.store.state import State


@dataclass(frozen=True, eq=False)
class Frame:
    state: State
    chosen: np.ndarray | None = None
    """The places in `Images.in_order` of the images to learn on, unless those are all."""

    @classmethod
    def to_learn_on(cls, state: State, sample: np.ndarray | bool = True) -> "Frame":
        """Without the excluded images, and without those outside the `sample` mask."""
        chosen = ~state.excluded[state.catalog.images.in_order] & sample
        return cls(state, None if chosen.all() else np.flatnonzero(chosen))

    @cached_property
    def image_ids(self) -> np.ndarray:
        listed = self.state.catalog.images.in_order
        return listed if self.chosen is None else listed[self.chosen]

    @cached_property
    def tag_ids(self) -> np.ndarray:
        return np.array([tag for tag in self.state.vocabulary if not self.state.is_left_out(tag)], np.int64)

    @property
    def paths(self) -> list[str]:
        return [self.state.catalog.images.paths[image] for image in self.image_ids.tolist()]

    @property
    def tag_names(self) -> list[str]:
        return [self.state.tags.names[tag] for tag in self.tag_ids]

    @cached_property
    def row_of(self) -> np.ndarray:
        """By image id; -1 for an image that is not learned on."""
        return places_of(self.image_ids, len(self.state.catalog.images.paths))

    @cached_property
    def column_of(self) -> np.ndarray:
        return places_of(self.tag_ids, len(self.state.tags.names))

    def inside(self, keys: np.ndarray) -> np.ndarray:
        """A later state may have tags that this one lacks."""
        columns = self.column_of.take(tags_of(keys), mode="clip")
        return (self.row_of[images_of(keys)] >= 0) & (columns >= 0) & (tags_of(keys) < len(self.column_of))

    def cells(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.row_of[images_of(keys)], self.column_of[tags_of(keys)]

    def keys(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return pair_keys(self.image_ids[rows], self.tag_ids[columns])

    @cached_property
    def given_keys(self) -> np.ndarray:
        """A reviewed pair counts as it was given at its verdict, and a child counts as its ancestors."""
        state, decided = self.state, self.state.decided
        keys = union(without(state.given.keys, decided["key"]), decided["key"][decided["given"]])
        implied = [
            pair_keys(images_of(keys[tag_span(keys, child)]), ancestor)
            for child, ancestors in state.keywords.ancestors.items()
            for ancestor in ancestors
        ]
        keys = union(keys, *implied) if implied else keys
        return keys[self.inside(keys)]

    @cached_property
    def given(self) -> sparse.csr_array:
        marks, shape = np.ones(len(self.given_keys), bool), (len(self.image_ids), len(self.tag_ids))
        return sparse.csr_array((marks, self.cells(self.given_keys)), shape)

    @cached_property
    def checked_absent(self) -> np.ndarray:
        """The sorted pairs of which the files say that somebody looked and found nothing."""
        absent = without(self.state.catalog.absent, self.given_keys)
        return absent[self.inside(absent)]

    def albums(self, bags: str) -> np.ndarray:
        images = self.state.catalog.images
        if bags == "folder":
            names = [images.paths[image].rpartition("/")[0] for image in self.image_ids]
        else:
            # An image without an album is an album of its own.
            names = [images.albums[image] or f"\n{image}" for image in self.image_ids]
        return np.unique(names, return_inverse=True)[1]
