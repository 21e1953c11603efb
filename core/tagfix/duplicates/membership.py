"""The groups of duplicates as they stand: the last search's, less what was excluded or said to differ."""

import zipfile
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tagfix.store.catalog import ImageTable
from tagfix.store.state import State
from tagfix.store.store import Store

DIFFERENT = "different pictures"
"""The value numbers a part for each of its images. Images of different parts are no duplicates."""
FILE_NAME = "duplicates.npz"


@dataclass(frozen=True, eq=False)
class Search:
    """What a search found. It names images by path, since a reader's ids for new images do not last."""

    basis: str
    """Changes with any image's path, size or time."""
    paths: np.ndarray
    statuses: np.ndarray
    """Each file's size and time. A file that has changed since belongs to no group."""
    groups: np.ndarray
    contents: np.ndarray
    """Equal for files that are identical byte for byte."""


class Labels(NamedTuple):
    """By image id, and −1 for an image that is alone."""

    groups: np.ndarray
    contents: np.ndarray


_searches: WeakKeyDictionary[Store, Search | None] = WeakKeyDictionary()
_labels: WeakKeyDictionary[Store, tuple[tuple[object, ...], Labels, Labels]] = WeakKeyDictionary()
"""What they rest on, the labels as found, and the labels with the decisions applied."""


def last_search(store: Store) -> Search | None:
    if store not in _searches:
        try:
            with np.load(store.cache / FILE_NAME) as file:
                arrays = dict(file)
            _searches[store] = Search(str(arrays.pop("basis")), **arrays)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            _searches[store] = None
    return _searches[store]


def keep_search(store: Store, search: Search) -> None:
    from tagfix.encoders.cache import cache_errors, written_whole

    with cache_errors(store.cache), written_whole(store.cache / FILE_NAME) as file:
        np.savez_compressed(file, **vars(search))
    _searches[store] = search


def duplicate_groups(store: Store) -> np.ndarray:
    """Each image's group, by id, or −1. It searches for nothing, and so takes no time."""
    return group_labels(store).groups


def group_labels(store: Store) -> Labels:
    state = store.state
    basis = last_search(store), state.catalog.images, state.decisions
    kept = _labels.get(store)
    if kept is None or kept[0] != basis:
        found = kept[1] if kept and kept[0][:2] == basis[:2] else _by_ids(store, *basis[:2])
        kept = _labels[store] = basis, found, _standing(found, state)
    return kept[2]


def _by_ids(store: Store, search: Search | None, images: ImageTable) -> Labels:
    groups, contents = np.full((2, len(images.paths)), -1)
    if search and len(search.paths) and images.paths:
        ids = np.array([images.ids.get(path, -1) for path in search.paths.tolist()])
        statuses = np.array([each[:2] for each in store.fingerprints.all()])
        valid = (ids >= 0) & images.listed[ids] & (statuses[ids] == search.statuses).all(axis=1)
        for labels, values in ((groups, search.groups), (contents, search.contents)):
            labels[ids[valid]] = np.unique(values[valid], return_inverse=True)[1]
    return Labels(groups, contents)


def _standing(found: Labels, state: State) -> Labels:
    groups, named = found.groups.copy(), np.zeros(len(found.groups), bool)
    numbers: dict[tuple[int, int, int], int] = {}
    for decision in state.decisions.of(DIFFERENT):
        named[decision.images] = True
        for image, part in zip(decision.images.tolist(), decision.value, strict=True):
            if part and groups[image] >= 0:
                key = int(groups[image]), decision.position, part
                groups[image] = numbers.setdefault(key, len(groups) + len(numbers))
    # A copy that came later goes where its original went.
    followed = np.full(len(groups) + 1, -1)
    followed[found.contents[named]] = groups[named]
    groups = np.where(~named & (followed[found.contents] >= 0), followed[found.contents], groups)
    groups[state.excluded] = -1
    groups[np.bincount(groups + 1)[groups + 1] < 2] = -1
    return Labels(groups, np.where(groups >= 0, found.contents, -1))
