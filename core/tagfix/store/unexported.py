"""Which images have changes that no export has written yet.

An export in place shows in the files. One to a new place leaves a record beside the database, since it
holds no writer's lock.
"""

import io
from contextlib import suppress
from zipfile import BadZipFile

import numpy as np

from tagfix.errors import TagfixError
from tagfix.files import replace_file
from tagfix.keys import NO_KEYS, images_of, tags_of, union
from tagfix.store.arrangement import CAPTION, PINNED
from tagfix.store.decisions import ORDER
from tagfix.store.keyword_tree import MOVE
from tagfix.store.state import State
from tagfix.store.store import Store

RECORD = "last-copy.npz"


def unexported_images(store: Store) -> int:
    """Tags are compared with what was last written. Orders, captions and paths go by the time."""
    state, copied, since = store.state, NO_KEYS, _last_in_place(store)
    with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(store.database.folder / RECORD) as last:
        if str(last["follows"]) == since:
            copied, since = last["pairs"], max(since, str(last["time"]))
    changed = [images_of(np.setxor1d(_differing_pairs(state), copied))]
    for decision in state.decisions.of(ORDER, CAPTION, PINNED, MOVE):
        if state.log.batches[decision.batch].time <= since:
            continue
        if decision.kind in (PINNED, MOVE):
            changed.append(images_of(state.wanted[np.isin(tags_of(state.wanted), decision.tags)]))
        else:
            changed.append(decision.images)
    listed = np.flatnonzero(state.catalog.images.listed)
    return int(np.isin(listed, np.concatenate(changed)).sum())


def note_copy(store: Store, state: State) -> None:
    """The whole collection, in that state, was exported to a new place."""
    if store.database.path.exists() and state.log.batches:
        record, time = io.BytesIO(), state.log.batches[-1].time
        np.savez(record, pairs=_differing_pairs(state), time=time, follows=_last_in_place(store))
        with suppress(TagfixError):  # The export itself has succeeded.
            replace_file(store.database.folder / RECORD, record.getvalue())


def _last_in_place(store: Store) -> str:
    export = store.exports.last_unrestored()
    return export.time if export else ""


def _differing_pairs(state: State) -> np.ndarray:
    return np.setxor1d(state.wanted, union(state.catalog.in_files), assume_unique=True)
