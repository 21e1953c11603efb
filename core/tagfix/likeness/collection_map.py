"""The map of a collection, and what is kept so that it is laid out only once."""

import threading

import numpy as np

from tagfix.editing.browsing import Images
from tagfix.encoders import BuiltViews
from tagfix.errors import TagfixError
from tagfix.keys import holds, images_of, pair_keys, tag_span
from tagfix.learning.runner import Engine
from tagfix.likeness.layout import lay_out
from tagfix.likeness.space import Space
from tagfix.progress import Progress
from tagfix.review.open_pairs import open_pairs
from tagfix.search.query import images_where
from tagfix.settings import Settings
from tagfix.store import lookup
from tagfix.store.current_pairs import LIKELY
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.store.stored_pairs import StoredPairs


class CollectionMap:
    """Similar images lie close together. Distances between groups, and the axes, mean nothing.

    Every array has a row for each of `images`. The methods go by the tags as they stand when called.
    """

    def __init__(self, store: Store, ids: np.ndarray, positions: np.ndarray, groups: np.ndarray) -> None:
        self._store, self._ids = store, ids
        self.images = Images(store, store.state, ids)
        """Those that have features and are not excluded, with similar ones together."""
        self.positions = positions
        """(images, 2), from 0 to 1."""
        self.groups = groups
        """The number of each image's group of neighbours."""

    def tagged(self, tag: str) -> np.ndarray:
        """Whether each image has the tag."""
        state = self._store.state
        return holds(state.wanted, pair_keys(self._ids, lookup.tag_id(state, tag)))

    def matching(self, where: str | None) -> np.ndarray:
        """Whether each image fits the query."""
        return np.asarray(images_where(self._store, where, self._store.state)[self._ids])

    def errors(self, tag: str | None = None) -> np.ndarray:
        """How many errors the model expects on each image, in all its tags or in that one."""
        state = self._store.state
        pairs = open_pairs(state, self._store.iterations.get())
        if tag is not None:
            pairs = pairs.take(tag_span(pairs.keys, lookup.tag_id(state, tag)))
        return np.bincount(images_of(pairs.keys), pairs.error, len(state.excluded))[self._ids]

    def splits(self) -> dict[str, np.ndarray]:
        """Whether each image is in the split, by the splits' names."""
        return {name: np.isin(self._ids, ids) for name, ids in self._store.state.catalog.splits.items()}


class Likeness:
    """A project's `Space` and its layout, kept for as long as the features are the same."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._store = engine, engine.store
        self._lock = threading.Lock()
        self._space: tuple[BuiltViews, Space] | None = None
        self._layout: tuple[Space, np.ndarray, np.ndarray] | None = None

    def space_at_hand(self, state: State) -> Space | None:
        """None if it would mean encoding the images, or waiting for that."""
        built = self._engine.features.at_hand(state, self._store.settings, Progress())
        return None if built is None else self._space_of(state, built)

    def ranks(self, state: State) -> np.ndarray:
        """By image id: places that keep similar images together. Those without features come last."""
        if (space := self.space_at_hand(state)) is None:
            raise TagfixError("the order by likeness needs the images' features: learn first")
        ranks = np.full(len(state.excluded), len(space.ranks))
        ranks[space.image_ids] = space.ranks
        return ranks

    def together(self, state: State, pairs: StoredPairs) -> StoredPairs:
        """With similar images together: first the likely pairs, and then the others."""
        return pairs.take(np.lexsort([self.ranks(state)[images_of(pairs.keys)], ~(pairs.error >= LIKELY)]))

    def map(self, settings: Settings, progress: Progress) -> CollectionMap:
        state = self._store.state
        space = self._space_of(state, self._engine.features.get(state, settings, progress))
        if not len(space.points):
            raise TagfixError("no image has features to lay out")
        layout = self._layout
        if layout is None or layout[0] is not space:
            layout = self._layout = space, *lay_out(space, progress)
        rows = np.argsort(space.ranks)
        rows = rows[~state.excluded[space.image_ids[rows]]]
        return CollectionMap(self._store, space.image_ids[rows], layout[1][rows], layout[2][rows])

    def _space_of(self, state: State, built: BuiltViews) -> Space:
        with self._lock:
            if self._space is None or self._space[0] is not built:
                self._space = built, Space.of(state.catalog.images.in_order, built.views)
            return self._space[1]
