"""The views of a project's images, built once and kept for as long as nothing they rest on changes."""

import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from tagfix.encoders import BuiltViews, ViewInput, build_views, estimate_seconds, reads_pixels
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.store.slots import Slot, given_slots
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.workers import Workers

SHORT_WAIT_SECONDS = 2
SECONDS_PER_UNUSABLE_IMAGE = 0.3
LONG_WAIT_SECONDS = 30
FIRST_SAMPLE = 250


class Features:
    def __init__(self, store: Store, workers: Workers) -> None:
        self._store = store
        self._workers = workers
        self._lock = threading.Lock()
        self._built: tuple[object, BuiltViews] | None = None
        self._partly_built: tuple[object, BuiltViews] | None = None

    def get(self, state: State, settings: Settings, progress: Progress) -> BuiltViews:
        """The rows follow `Images.in_order`."""
        with self._lock:
            return self._kept(state, settings) or self._build(state, settings, progress)

    def at_hand(self, state: State, settings: Settings, progress: Progress) -> BuiltViews | None:
        """The views, unless that would mean waiting for a run, or encoding."""
        for kept in (self._built, self._partly_built):
            if kept and kept[0] == _basis(state, settings):
                return kept[1]
        # An unusable image is never cached, so the estimate counts it although it fails at once.
        patience = SHORT_WAIT_SECONDS + SECONDS_PER_UNUSABLE_IMAGE * len(self._store.unusable)
        if self._lock.locked() or self.estimate_seconds(state, settings) > patience:
            return None
        return self.get(state, settings, progress)

    def samples(self, state: State, settings: Settings) -> Iterator[np.ndarray]:
        """Where encoding takes long: masks of random rows, each holding the last and twice as many."""
        # SIFT's codebook would be fitted to the first sample, which would change the final result.
        if "sift" in settings.image_views or self.estimate_seconds(state, settings) < LONG_WAIT_SECONDS:
            return
        ranks = np.random.default_rng(0).permutation(len(state.catalog.images.in_order))
        size = FIRST_SAMPLE
        while 2 * size <= len(ranks):
            yield ranks < size
            size *= 2

    def of_sample(
        self, state: State, sample: np.ndarray, settings: Settings, progress: Progress
    ) -> BuiltViews:
        """The views, in which only the sampled rows have pixels."""
        store, images, digests = self._store, state.catalog.images, np.full(len(sample), "", object)
        with self._lock:
            ids = images.in_order[sample].tolist()
            digests[sample] = store.fingerprints.update(store.root, images, ids, progress)
            described = replace(self._input(state), digests=digests.tolist())
            return replace(
                build_views(described, settings, store.cache, self._workers, progress), problems=[]
            )

    def partly(
        self, state: State, kind: str, sample: np.ndarray, settings: Settings, progress: Progress
    ) -> BuiltViews:
        """The views, in which this kind of encoder has seen only the sampled rows."""
        with self._lock:
            described = replace(self._hashed_input(state, settings, progress), samples={kind: sample})
            built = build_views(described, settings, self._store.cache, self._workers, progress)
            self._partly_built = _basis(state, settings), built
            return built

    def forget(self) -> None:
        """Image files may have changed."""
        self._built = self._partly_built = None

    def estimate_seconds(self, state: State, settings: Settings) -> float:
        if not reads_pixels(settings) and settings.text_view != "minilm":
            return 0
        ids = state.catalog.images.in_order.tolist()
        known = zip(ids, self._store.fingerprints.known(ids), strict=True)
        # A file that is not hashed yet is not encoded yet, so any hash that no file has will do for it.
        digests = [digest or f"{image:016x}" * 4 for image, digest in known]
        return estimate_seconds(replace(self._input(state), digests=digests), settings, self._store.cache)

    def _kept(self, state: State, settings: Settings) -> BuiltViews | None:
        kept = self._built
        return kept[1] if kept and kept[0] == _basis(state, settings) else None

    def _build(self, state: State, settings: Settings, progress: Progress) -> BuiltViews:
        basis, described = _basis(state, settings), self._hashed_input(state, settings, progress)
        built = build_views(described, settings, self._store.cache, self._workers, progress)
        self._built, self._partly_built, self._store.unusable = (basis, built), None, built.problems
        return built

    def _hashed_input(self, state: State, settings: Settings, progress: Progress) -> ViewInput:
        if not reads_pixels(settings):
            return self._input(state)
        store, images = self._store, state.catalog.images
        digests = store.fingerprints.update(store.root, images, images.in_order.tolist(), progress)
        return replace(self._input(state), digests=digests)

    def _input(self, state: State) -> ViewInput:
        images, ids = state.catalog.images, state.catalog.images.in_order.tolist()
        paths, texts = [images.paths[image] for image in ids], [images.texts[image] for image in ids]
        # The tags serve only to tell a caption from a list of them.
        tags: list[tuple[str, ...]] = _tag_names(state, ids) if any(texts) else [()] * len(ids)
        return ViewInput(self._store.root, paths, [""] * len(ids), texts, tags)


def _tag_names(state: State, images: list[int]) -> list[tuple[str, ...]]:
    slots, names = given_slots(state.given), state.tags.names
    held = ((slot.today for slot in map(Slot._make, slots[image]) if slot.held) for image in images)
    return [tuple(names[tag] for tag in tags) for tags in held]


def _basis(state: State, settings: Settings) -> object:
    files = {name: (path, _modified(Path(path))) for name, path in settings.views.items()}
    return state.catalog.images, settings.image_views, settings.text_view, settings.model_dir, files


def _modified(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
