"""The images and the tags as they stand, with the verdicts and edits applied."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from tagfix.editing.blind_spots import blind_spots
from tagfix.errors import require_choice
from tagfix.keys import find, images_of, tags_of
from tagfix.lazy_list import LazyList
from tagfix.search.query import images_where, tag_counts
from tagfix.store import lookup
from tagfix.store.catalog import ImageTable
from tagfix.store.current_pairs import CurrentSuggestions, current_suggestions, current_tag_ids
from tagfix.store.iterations import StoredIteration
from tagfix.store.log import Answer
from tagfix.store.slots import tags_on
from tagfix.store.state import State
from tagfix.store.store import Store

ORDERS = ("folder", "name", "date", "tags", "errors", "similar")


@dataclass(frozen=True)
class Image:
    """An image with the verdicts and edits applied."""

    path: str
    """Relative to `Project.root`."""
    tags: tuple[str, ...]
    text: str
    excluded: bool = False


@dataclass(frozen=True)
class Tag:
    """A tag of the vocabulary, with its count and what an iteration learned of it."""

    name: str
    count: int
    status: str = "not learned yet"
    """Or learned, too few examples, or left out."""
    additions: int = 0
    """Unreviewed suggestions at 0.5 or more."""
    removals: int = 0
    expected_missing: float = 0
    """The expected number of errors among all the unreviewed pairs."""
    expected_wrong: float = 0
    missing_rate: float = math.nan
    """The estimated share of the images showing it that were not given it."""
    wrong_rate: float = math.nan
    """The estimated share of the images given it that do not show it."""
    view_quality: Mapping[str, float] = field(default_factory=dict)
    """How well each view predicts it: the held-out ROC AUC."""
    blind_spot: str = ""
    """A question to check, if its name sees it on far more images than have it."""


class Images(LazyList[Image]):
    """A sequence of `Image`, as they stood when it was made."""

    def __init__(self, store: Store, state: State, ids: np.ndarray) -> None:
        super().__init__(len(ids), lambda place: describe_image(state, int(ids[place])))
        self._store, self._state, self._ids = store, state, ids

    def paths(self) -> Sequence[str]:
        paths, ids = self._state.catalog.images.paths, self._ids
        return LazyList(len(ids), lambda place: paths[ids[place]])

    def place_of(self, path: str) -> int | None:
        places = np.flatnonzero(self._ids == self._state.catalog.images.ids.get(path, -1))
        return int(places[0]) if len(places) else None

    def take(self, places: Sequence[int]) -> "Images":
        """Those at these places, as they stand now."""
        return Images(self._store, self._store.state, self._ids[np.asarray(places, np.int64)])

    def among(self, others: "Images") -> "Images":
        """Those that are in the other list too, in this order, as they stand now."""
        return Images(self._store, self._store.state, self._ids[np.isin(self._ids, others._ids)])

    def tag_counts(self) -> dict[str, int]:
        """How many of them have each tag, the commonest first."""
        state, among = self._state, np.zeros(len(self._state.catalog.images.paths), bool)
        among[self._ids] = True
        given, added, removed = (
            np.bincount(tags_of(keys[among[images_of(keys)]]), minlength=len(state.tags.names))
            for keys in (state.given.keys, state.added, state.removed)
        )
        return largest_first(state, given + added - removed)


ImageSet = Images | Iterable[str]


def image_ids(store: Store, images: ImageSet) -> np.ndarray:
    if isinstance(images, Images):
        return images._ids
    known, paths = store.state.catalog.images, [images] if isinstance(images, str) else images
    return np.array([lookup.image_id(known, store.root, path) for path in paths], np.int64)


def describe_image(state: State, image: int) -> Image:
    """The image with this id."""
    tags = tuple(state.tags.names[tag] for tag in tags_on(state, image))
    return Image(state.catalog.images.paths[image], tags, state.texts[image], bool(state.excluded[image]))


def list_images(
    store: Store,
    tag: str | None,
    folder: str | None,
    text: str | None,
    where: str | None,
    among: ImageSet | None,
    order: str,
    likeness_ranks: np.ndarray | None = None,
) -> Images:
    """The images that fit every filter that is given. `Project.images` describes them."""
    state = store.state
    mask = lookup.images_matching(state, folder, text) & images_where(store, where, state)
    ids = state.catalog.images.in_order[mask[state.catalog.images.in_order]]
    if tag is not None:
        ids = ids[np.isin(ids, lookup.holders(state, lookup.tag_id(state, tag)))]
    if among is not None:
        ids = ids[np.isin(ids, image_ids(store, among))]
    return Images(store, state, _sorted(store, state, ids, order, likeness_ranks))


def _sorted(
    store: Store, state: State, ids: np.ndarray, order: str, likeness_ranks: np.ndarray | None
) -> np.ndarray:
    """`ids` are by path, which settles ties."""
    require_choice("order", order, ORDERS)
    images = state.catalog.images
    if order == "folder":
        return ids
    if likeness_ranks is not None:
        keys = likeness_ranks
    elif order == "name":
        keys = _name_ranks(images)
    elif order == "date":
        keys = -_dates(store, images)
    elif order == "tags":
        keys = tag_counts(state)
    else:
        pairs = current_suggestions(store.iterations.get(), state.given).pairs
        error = np.where(state.answers(pairs.keys) <= Answer.UNSURE, 0, pairs.error)
        keys = -np.bincount(images_of(pairs.keys), error, len(images.paths))
    return ids[np.argsort(keys[ids], kind="stable")]


@lru_cache(maxsize=1)
def _name_ranks(images: ImageTable) -> np.ndarray:
    names = [path.rpartition("/")[2].casefold() for path in images.paths]
    return np.argsort(sorted(range(len(names)), key=names.__getitem__))


_known_dates: WeakKeyDictionary[ImageTable, np.ndarray] = WeakKeyDictionary()


def _dates(store: Store, images: ImageTable) -> np.ndarray:
    """When each file was last changed, as noted when the collection was read."""
    if images not in _known_dates:
        _known_dates[images] = np.array([file.modified for file in store.fingerprints.all()])
    return _known_dates[images]


def largest_first(state: State, counts: np.ndarray) -> dict[str, int]:
    tags = np.flatnonzero(counts)
    named = zip((state.tags.names[tag] for tag in tags.tolist()), counts[tags].tolist(), strict=True)
    return dict(sorted(named, key=lambda entry: (-entry[1], entry[0])))


def describe_tags(state: State, iteration: StoredIteration | None) -> list[Tag]:
    """The whole vocabulary, with this iteration's figures."""
    counts, names = state.counts().tolist(), state.tags.names
    sums = open_sums(state, current_suggestions(iteration, state.given)).tolist()
    learned = _learned(state, iteration) if iteration else {}
    described, doubts = [], blind_spots(state, iteration)
    for tag in state.vocabulary:
        (missing, additions), (wrong, removals) = sums[tag] if tag < len(sums) else ((0, 0), (0, 0))
        figures: dict[str, Any] = {"status": "left out"} if state.is_left_out(tag) else learned.get(tag, {})
        described.append(
            Tag(
                names[tag],
                counts[tag],
                additions=round(additions),
                removals=round(removals),
                expected_missing=missing,
                expected_wrong=wrong,
                blind_spot=doubts.get(tag, ""),
                **figures,
            )
        )
    return described


def open_sums(state: State, proposed: CurrentSuggestions) -> np.ndarray:
    """`CurrentSuggestions.sums` over the pairs that are not yet reviewed, on images that are not excluded."""
    keys = proposed.pairs.keys
    places = find(keys, state.standing_keys[state.standing["answer"] <= Answer.UNSURE])
    if state.excluded.any():
        places = np.union1d(places, np.flatnonzero(state.excluded[images_of(keys)]))
    return (proposed.totals - proposed.sums(places[places >= 0])).clip(min=0)


def _learned(state: State, iteration: StoredIteration) -> dict[int, dict[str, Any]]:
    """By tag id, these fields of `Tag`: its status and, if it was learned, its rates and `view_quality`."""
    tags, figures = current_tag_ids(iteration, state.given), iteration.figures
    described: dict[int, dict[str, Any]] = {tag: {"status": "too few examples"} for tag in tags.tolist()}
    columns = (tags, *(figures[name] for name in ("missing_rate", "wrong_rate", "view_quality")))
    for tag, missing, wrong, qualities in zip(
        *(c[figures["learned"]].tolist() for c in columns), strict=True
    ):
        views = zip(iteration.summary.views, qualities, strict=True)
        described[tag] = {
            "status": "learned",
            "missing_rate": missing,
            "wrong_rate": wrong,
            "view_quality": {view: auc for view, auc in views if not math.isnan(auc)},
        }
    return described
