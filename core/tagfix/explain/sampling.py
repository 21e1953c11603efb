"""A sample of an iteration's pairs, small enough to plot."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from tagfix.explain.sources import Sources, Unavailable
from tagfix.explain.weights import column_in, in_current_ids, stored_pairs
from tagfix.keys import find, holds, images_of, pair_keys
from tagfix.progress import Progress
from tagfix.store.current_pairs import LIKELY
from tagfix.store.iterations import StoredIteration
from tagfix.store.state import State
from tagfix.store.stored_pairs import StoredPairs

NOTHING = StoredPairs(np.zeros(0, np.int64), np.zeros(0, bool), np.zeros(0), np.zeros((0, 0)))


def sample_pairs(
    sources: Sources,
    state: State,
    iteration: StoredIteration,
    tag: int | None,
    limit: int,
    progress: Progress,
) -> StoredPairs:
    """Up to a quarter of the limit of each kind: given or not, and doubted or not."""
    share = limit // 4
    column = None if tag is None else column_in(iteration, state, tag)
    if tag is not None and column is None:
        return NOTHING
    pairs = stored_pairs(iteration, state, tag)
    kinds = 2 * (pairs.error >= LIKELY).astype(np.int8) + pairs.given
    places = [_spread(np.flatnonzero(kinds == kind), share) for kind in range(4)]
    pairs = pairs.take(np.concatenate(places))
    pairs = replace(pairs, keys=in_current_ids(pairs.keys, iteration, state))
    if tag is not None and column is not None and iteration.figures["learned"][column]:
        with suppress(Unavailable):
            pairs = _with_undoubted(pairs, sources, state, iteration, column, tag, share, progress)
    return pairs.take(np.flatnonzero((pairs.keys >= 0) & state.catalog.images.listed[images_of(pairs.keys)]))


def _spread(places: np.ndarray, count: int) -> np.ndarray:
    return places[np.linspace(0, len(places) - 1, min(count, len(places))).astype(int)]


def _with_undoubted(
    kept: StoredPairs,
    sources: Sources,
    state: State,
    iteration: StoredIteration,
    column: int,
    tag: int,
    share: int,
    progress: Progress,
) -> StoredPairs:
    """Draw the pairs that stand from all the images, and ask the model about those that were not kept."""
    learned = sources.learned(iteration, state, progress)
    frame, own = learned.frame, stored_pairs(iteration, state, tag)
    if frame.column_of[tag] < 0:
        return kept
    given = holds(frame.given_keys, pair_keys(frame.image_ids, tag))
    rows = np.concatenate([_spread(np.flatnonzero(given == side), share) for side in (False, True)])
    places = find(own.keys, pair_keys(frame.image_ids[rows], iteration.tag_ids[column]))
    stored = own.take(places[places >= 0])
    stored = replace(stored, keys=pair_keys(images_of(stored.keys), tag))
    standing = stored.joined(learned.first_pairs(rows[places < 0], frame.column_of[tag]))
    return standing.take(standing.error < LIKELY).joined(kept.take(kept.error >= LIKELY))
