"""Finds tags in a project's pictures. It reads the regions that are cached, so a run can go on meanwhile."""

import threading
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from tagfix.encoders import everyday_names, name_vectors
from tagfix.encoders.choice import pixel_encoder
from tagfix.encoders.names import whole_picture_names
from tagfix.keys import places_of
from tagfix.model.features.names import name_directions
from tagfix.places.heat import Backdrop, Detector
from tagfix.places.place import Place
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.store import lookup
from tagfix.store.decisions import new_tags
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.workers import Workers

REGION_READER = "siglip2"
SAME_MEANING = 0.5
"""The cosine from which a name is taken for the built-in one that is nearest to it."""
FAMILIAR, NAME_PRIORS = (0.25, 0.45), (0.3, 0.8)
"""The chance that a name means its tag grows with that cosine: `d40` is like no everyday name."""


class Locator:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._fitted: tuple[object, Backdrop | None] = None, None
        self._detectors: dict[tuple[int, str], tuple[int, Detector | None]] = {}

    def locate(self, pairs: Iterable[tuple[str, str]], progress: Progress) -> list[Place | None]:
        state = self._store.state
        images = state.catalog.images
        ids = [
            (lookup.image_id(images, self._store.root, path), lookup.tag_id(state, tag))
            for path, tag in pairs
        ]
        with self._lock:
            if not (backdrop := self._backdrop(state)):
                progress.note("no image has regions yet: they come from a run with --image-view siglip2")
                return [None] * len(ids)
            detectors = self._detectors_of({tag for _, tag in ids}, state, backdrop, progress)
        return [
            backdrop.place(detector, image) if (detector := detectors[tag]) else None
            for image, tag in progress.track("Finding the places", ids, len(ids))
        ]

    @property
    def _settings(self) -> Settings:
        return replace(self._store.settings, image_views=(REGION_READER,), views={})

    def _backdrop(self, state: State) -> Backdrop | None:
        """Its rows are the images' ids."""
        store, images = self._store, state.catalog.images
        cached = pixel_encoder(REGION_READER, self._settings, store.cache).store(store.cache)
        if not (count := len(cached)):
            return None
        if self._fitted[0] != (basis := (images, count)):
            rows = np.append(cached.find(store.fingerprints.known(images.in_order.tolist())), -1)
            regions = cached.regions(rows[places_of(images.in_order, len(images.paths))])
            self._fitted = basis, Backdrop.fit(regions) if regions.present.any() else None
            self._detectors.clear()
        return self._fitted[1]

    def _detectors_of(
        self, tags: set[int], state: State, backdrop: Backdrop, progress: Progress
    ) -> dict[int, Detector | None]:
        descriptions, counts = new_tags(state), state.counts()
        keys = [(tag, descriptions.get(tag) or state.tags.names[tag]) for tag in sorted(tags)]
        # A verdict or two change little, and the marks should stay put during a review.
        stale = [
            key
            for key in keys
            if key not in self._detectors or abs(counts[key[0]] - (was := self._detectors[key][0])) > was / 4
        ]
        if stale:
            words = [words for _, words in stale]
            names, everyday = name_vectors(words, self._settings, self._store.cache, Workers(1), progress)
            directions = name_directions(names, everyday)
            likeness = directions @ name_directions(everyday, everyday).T
            for slot, key in enumerate(progress.track("Learning where the tags are", stale, len(stale))):
                holders = lookup.images_with(state, key[0])
                self._detectors[key] = (
                    counts[key[0]],
                    _detector(backdrop, directions[slot], likeness[slot], holders),
                )
        return {key[0]: self._detectors[key][1] for key in keys}


def _detector(
    backdrop: Backdrop, name: np.ndarray, likeness: np.ndarray, holders: np.ndarray
) -> Detector | None:
    """`likeness` is that of the name to each of the `everyday_names`."""
    # Even `night` is hotter in one region than in the others, so only the name can tell that it has no place.
    if likeness.max() > SAME_MEANING and everyday_names()[likeness.argmax()] in whole_picture_names():
        return None
    return backdrop.detector(name, float(np.interp(likeness.max(), FAMILIAR, NAME_PRIORS)), holders)
