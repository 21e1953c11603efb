"""Searches a project's images for duplicates, unless none has changed since the last search."""

import threading
from typing import NamedTuple

import numpy as np

from tagfix.duplicates.grouping import near_groups
from tagfix.duplicates.membership import Search, keep_search, last_search
from tagfix.duplicates.sketch import Sketch
from tagfix.encoders.cache import cache_errors, fingerprint
from tagfix.encoders.encoding import encode_all
from tagfix.model.contract import View
from tagfix.progress import Progress
from tagfix.store.catalog import ImageTable
from tagfix.store.store import Store

_searching = threading.Lock()
"""A second caller waits, and then finds the first one's result."""


class Sketched(NamedTuple):
    """The rows follow `ImageTable.in_order`."""

    view: View
    digests: list[str]
    failures: dict[int, str]


def sketched(store: Store, images: ImageTable, progress: Progress) -> Sketched:
    ids = images.in_order.tolist()
    digests = store.fingerprints.update(store.root, images, ids, progress)
    with cache_errors(store.cache):
        view, failures = encode_all(
            Sketch(),
            digests,
            lambda row: store.root / images.paths[ids[row]],
            "Looking at the images",
            store.cache,
            store.workers,
            progress,
        )
    return Sketched(view, digests, failures)


def search_duplicates(store: Store, progress: Progress) -> None:
    """Search and keep the outcome, unless the last search still holds."""
    while not _searching.acquire(timeout=0.1):
        progress.step("Looking for duplicates")
    try:
        _search(store, progress)
    finally:
        _searching.release()


def _search(store: Store, progress: Progress) -> None:
    with store.lock:
        images, files = store.state.catalog.images, store.fingerprints.all()
    ids = images.in_order.tolist()
    paths, statuses = [images.paths[i] for i in ids], np.array([files[i][:2] for i in ids], np.int64)
    basis = fingerprint(Sketch().space, "\n".join(paths), statuses.tobytes())
    if (last := last_search(store)) and last.basis == basis:
        return
    view, digests, _ = sketched(store, images, progress)
    if unread := int((~view.present).sum()):
        progress.note(f"{unread:,} of {len(ids):,} images could not be read, so no copy of them is found")
    _, firsts, places = np.unique(np.array(digests, str), return_index=True, return_inverse=True)
    rows = np.arange(len(ids))
    contents = np.where(view.present, firsts[places], rows)
    among = view.present & (contents == rows)
    groups = near_groups(
        np.asarray(view.features), among, lambda row: store.root / paths[row], store.workers, progress
    )
    groups = groups[contents]
    kept = np.flatnonzero(np.bincount(groups)[groups] > 1)
    names = np.array([paths[row] for row in kept], str)
    keep_search(store, Search(basis, names, statuses[kept], groups[kept], contents[kept]))
