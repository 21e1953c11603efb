"""Finds images by words or by examples, in the features that are cached so far.

It takes no lock and no model from a run, so both can go on at once.
"""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tagfix.editing.browsing import Images
from tagfix.encoders import everyday_names, plain_words
from tagfix.encoders.cache import cache_errors, fingerprint
from tagfix.encoders.choice import NAME_READERS, name_reader_at_hand, pixel_encoder, pixel_views, word_encoder
from tagfix.encoders.costs import cost_in_words, encoding_seconds
from tagfix.encoders.encoding import Encoder, Unreadable, encode_missing
from tagfix.encoders.names import embed_texts
from tagfix.encoders.supplied import load_supplied
from tagfix.errors import FeaturesNeeded, TagfixError
from tagfix.progress import Progress
from tagfix.search.index import SearchIndex, with_best_regions
from tagfix.search.query import images_where
from tagfix.settings import Settings
from tagfix.store import lookup
from tagfix.store.catalog import ImageTable
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.wording import counted
from tagfix.workers import Workers

NAME_STRIDE = 64
"""A few of the built-in names are enough to show what all words have in common."""


class Matches(Images):
    """The images that a search found, the best first."""

    def __init__(self, store: Store, state: State, ids: np.ndarray, scores: np.ndarray) -> None:
        super().__init__(store, state, ids)
        self.scores = scores
        """They rank the images of one search, and are no chances."""


class Searcher:
    """Scores follow `ImageTable.in_order`, with NaN for an image that has no features."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._hashed: tuple[ImageTable, list[str]] | None = None
        self._indexes: dict[str, tuple[object, SearchIndex]] = {}

    def search(
        self,
        words: str,
        examples: Sequence[str],
        where: str | None,
        limit: int | None,
        settings: Settings,
        encode: bool,
        progress: Progress,
    ) -> Matches:
        if bool(words) == bool(examples):
            raise TagfixError("a search needs either words or --like IMAGE")
        if limit is not None and limit < 0:
            raise TagfixError("the limit must be 0 or more")
        state = self._store.state
        images = state.catalog.images
        wanted = images_where(self._store, where, state)[images.in_order]
        if words:
            scores = self._by_words(images, wanted, words, settings, encode, progress)
        else:
            scores = self._by_examples(images, examples, settings, encode, progress)
        places = np.flatnonzero(wanted & ~np.isnan(scores))
        places = places[np.argsort(-scores[places], kind="stable")[:limit]]
        return Matches(self._store, state, images.in_order[places], scores[places])

    def _by_words(
        self,
        images: ImageTable,
        wanted: np.ndarray,
        words: str,
        settings: Settings,
        encode: bool,
        progress: Progress,
    ) -> np.ndarray:
        if not plain_words(words):
            raise TagfixError(f"{words!r} holds no word to search for")
        cache = self._store.cache
        kind = name_reader_at_hand(settings, cache)
        index = self._encoded(images, kind, settings, encode, progress)
        encoder, texts = word_encoder(kind, settings).resident(), [words, *everyday_names()[::NAME_STRIDE]]
        with cache_errors(cache):
            vectors = embed_texts(encoder, texts, cache, Workers(1), progress)
        scores = np.where(wanted, index.dot(vectors[0]), np.nan)
        regions = self._encoder(kind, settings).store(cache).regions(index.rows)
        return with_best_regions(scores, regions, vectors[0] - vectors[1:].mean(axis=0))

    def _by_examples(
        self,
        images: ImageTable,
        examples: Sequence[str],
        settings: Settings,
        encode: bool,
        progress: Progress,
    ) -> np.ndarray:
        places = [self._place(images, example) for example in examples]
        kind = pixel_views(settings).get("image")
        if "image" in settings.views:
            index = self._supplied(images, Path(settings.views["image"]), progress)
        else:
            kind = kind or Settings.IMAGE_VIEWS[0]
            # A search by words may have paid for other features already.
            kind = next((each for each in (kind, *NAME_READERS) if self._count(each, settings)), kind)
            index = self._encoded(images, kind, settings, encode, progress)
        rows = []
        for example, place in zip(examples, places, strict=True):
            if place is not None and index.rows[place] >= 0:
                rows.append(index.features[index.rows[place]])
            elif kind:
                file = Path(example) if place is None else self._file(images, place)
                rows.append(_features_of(file, self._encoder(kind, settings), progress))
            else:
                raise TagfixError(
                    f"{example}: has no row in {settings.views['image']}; name an image that has, "
                    "or search with an encoder: --view image="
                )
        return index.likeness(np.array(rows))

    def _place(self, images: ImageTable, example: str) -> int | None:
        """An example's place in the collection, or `None` for a file outside it."""
        for name in (example, str(Path(example).absolute())):
            try:
                image = lookup.image_id(images, self._store.root, name)
            except TagfixError:
                continue
            if images.listed[image]:
                return int(np.argmax(images.in_order == image))
        if not Path(example).is_file():
            raise TagfixError(f"{example}: is no image of the collection, and no file; check the path")
        return None

    def _file(self, images: ImageTable, place: int) -> Path:
        return self._store.root / images.paths[images.in_order[place]]

    def _encoder(self, kind: str, settings: Settings) -> Encoder:
        return pixel_encoder(kind, settings, self._store.cache)

    def _count(self, kind: str, settings: Settings) -> int:
        return len(self._encoder(kind, settings).store(self._store.cache))

    def _encoded(
        self, images: ImageTable, kind: str, settings: Settings, encode: bool, progress: Progress
    ) -> SearchIndex:
        encoder = self._encoder(kind, settings)
        with cache_errors(self._store.cache):
            if encode:
                self._encode(images, kind, settings, progress)
            index = self._cached(images, encoder, progress)
        lacking = int((index.rows < 0).sum())
        if encode and lacking == len(index.rows):
            raise TagfixError(f"{self._store.root}: none of the images can be read; see `tagfix inspect`")
        if lacking == len(index.rows):
            seconds = encoding_seconds(encoder, lacking)
            alone = replace(settings, image_views=(kind,), views={})
            raise FeaturesNeeded(kind, lacking, seconds, cost_in_words(seconds, alone))
        if lacking:
            cause = "cannot be read" if encode else f"have no {kind} features yet, or cannot be read"
            progress.note(
                f"{lacking:,} of {counted(len(index.rows), 'image')} were not searched: they {cause}"
            )
        return index

    def _encode(self, images: ImageTable, kind: str, settings: Settings, progress: Progress) -> None:
        if kind == "sift" and not self._count(kind, settings):
            raise TagfixError("sift's features are made by a run; start with `tagfix run`")
        encode_missing(
            self._encoder(kind, settings),
            self._digests(images, progress),
            lambda place: self._file(images, place),
            f"Encoding images ({kind})",
            self._store.cache,
            self._store.workers,
            progress,
        )

    def _cached(self, images: ImageTable, encoder: Encoder, progress: Progress) -> SearchIndex:
        cached = encoder.store(self._store.cache)
        if not (count := len(cached)):
            return SearchIndex(np.zeros((0, encoder.width)), np.full(len(images.in_order), -1))
        basis = images, encoder.space, count
        if (kept := self._indexes.get(encoder.name)) and kept[0] == basis:
            return kept[1]
        rows = cached.find(self._digests(images, progress))
        self._indexes[encoder.name] = basis, (index := SearchIndex(cached.rows(), rows))
        return index

    def _supplied(self, images: ImageTable, file: Path, progress: Progress) -> SearchIndex:
        basis = images, file, file.is_file() and file.stat().st_mtime_ns
        if (kept := self._indexes.get("")) and kept[0] == basis:
            return kept[1]
        paths, cache = [images.paths[image] for image in images.in_order], self._store.cache
        with cache_errors(cache):
            folder = cache / f"supplied-{fingerprint('image')}"
            view = load_supplied(file, self._store.root, paths, folder, progress).view
        if not view.present.any():
            raise TagfixError(f"{file}: none of its ids is an image of the collection, such as {paths[0]!r}")
        index = SearchIndex(view.features, np.where(view.present, np.arange(len(paths)), -1))
        self._indexes[""] = basis, index
        return index

    def _digests(self, images: ImageTable, progress: Progress) -> list[str]:
        with self._lock:
            if not self._hashed or self._hashed[0] is not images:
                ids = images.in_order.tolist()
                self._hashed = (
                    images,
                    self._store.fingerprints.update(self._store.root, images, ids, progress),
                )
            return self._hashed[1]


def _features_of(file: Path, encoder: Encoder, progress: Progress) -> np.ndarray:
    encoder = encoder.resident()
    encoder.prepare(progress)
    try:
        return encoder.encode(file)[: encoder.width]
    except Unreadable as error:
        raise TagfixError(f"{file}: {error}") from error
