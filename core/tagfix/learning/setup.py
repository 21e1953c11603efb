"""The features of the images that are learned on, with the learner that derives so much from them."""

import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from weakref import WeakSet

import numpy as np

from tagfix.encoders import BuiltViews, name_vectors
from tagfix.learning.frame import Frame
from tagfix.learning.labels import labels_of
from tagfix.learning.user_scores import user_scores
from tagfix.model.contract import Labels, UserScores
from tagfix.model.features.names import Names
from tagfix.model.learner import Learner
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.store.decisions import new_tags
from tagfix.store.store import Store
from tagfix.workers import Workers


class Setup:
    """A run, the live ranking and Why share one for as long as the features and settings stay."""

    def __init__(
        self, store: Store, built: BuiltViews, settings: Settings, chosen: np.ndarray | None
    ) -> None:
        self.built, self.settings, self.chosen = built, settings, chosen
        self.views = (
            built.views if chosen is None else {name: v.take(chosen) for name, v in built.views.items()}
        )
        self._root, self._cache = store.root, store.cache
        self._learner: Learner | None = None
        self._names: tuple[list[str], Names] | None = None

    def learner(self, frame: Frame) -> Learner:
        if self._learner is None:
            self._learner = Learner(self.views, len(frame.image_ids), self.settings)
        return self._learner

    def labels(self, frame: Frame, progress: Progress) -> Labels:
        labels, names = labels_of(frame, self.built, self.settings.bags), self._names_of(frame, progress)
        images = frame.paths if self.settings.scores else []
        return replace(labels, names=names, scores=self.scores(self._root, images, frame))

    def scores(self, root: Path, images: list[str], frame: Frame) -> Mapping[str, UserScores]:
        """What the user's models say of these images and the frame's tags."""
        return {
            name: user_scores(Path(file), root, images, frame) for name, file in self.settings.scores.items()
        }

    def _names_of(self, frame: Frame, progress: Progress) -> Names | None:
        """The tags' descriptions, or else their names, beside the pictures' regions."""
        if (regions := self.built.regions) is None:
            return None
        state, known = frame.state, self._names
        words = [new_tags(state).get(tag) or state.tags.names[tag] for tag in frame.tag_ids.tolist()]
        if known is None or known[0] != words:
            vectors = name_vectors(words, self.settings, self._cache, Workers(1), progress)
            known = self._names = (
                words,
                Names(regions if self.chosen is None else regions.take(self.chosen), *vectors),
            )
        return known[1]


class Setups:
    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._in_use: WeakSet[Setup] = WeakSet()

    def get(self, built: BuiltViews, settings: Settings, frame: Frame) -> Setup:
        with self._lock:
            for each in self._in_use:
                if (
                    each.built is built
                    and each.settings == settings
                    and np.array_equal(np.asarray(each.chosen), np.asarray(frame.chosen))
                ):
                    return each
            self._in_use.add(setup := Setup(self._store, built, settings, frame.chosen))
            return setup
