"""Where the tags are classes, an addition and a removal on one image are halves of one replacement."""

from contextlib import suppress
from functools import lru_cache

import numpy as np

from tagfix.errors import TagfixError
from tagfix.keys import NO_KEYS, holds, images_of, tags_of, without
from tagfix.rules.carrying import carried
from tagfix.store.current_pairs import current_suggestions
from tagfix.store.iterations import StoredIteration
from tagfix.store.log import Answer, Origin, new_verdicts
from tagfix.store.state import Given
from tagfix.store.store import Store


@lru_cache(maxsize=2)
def replacements(iteration: StoredIteration | None, given: Given) -> np.ndarray:
    """Image ids × (its class, the one that would replace it), with -1 for none. Empty without classes."""
    if not has_classes(iteration):
        return NO_KEYS
    images, pairs = images_of(given.keys), current_suggestions(iteration, given).pairs
    classes = np.full((len(given.catalog.images.paths), 2), -1)
    alone = np.bincount(images)[images] == 1
    classes[images[alone], 0] = tags_of(given.keys)[alone]
    doubt = np.zeros(len(classes))
    doubt[images_of(pairs.keys[pairs.given])] = pairs.error[pairs.given]
    # A class replaces another only if it explains most of the doubt, which no second class can.
    likely = pairs.keys[~pairs.given & (pairs.error > doubt[images_of(pairs.keys)] / 2)]
    likely = likely[np.isin(tags_of(likely), np.flatnonzero(given.counts))]
    classes[images_of(likely), 1] = tags_of(likely)
    return classes


def whole_changes(store: Store, entries: np.ndarray) -> tuple[np.ndarray, int]:
    """The verdicts, such that suggestions that nobody saw leave one class on each image that has one.

    A new class takes the old one away. Any other half of a change is left out, and counted.
    """
    state, suggested = store.state, NO_KEYS
    unseen = (entries["origin"] == Origin.BULK) & (entries["answer"] <= Answer.YES)
    with suppress(TagfixError):  # A damaged iteration must not cost a verdict.
        if unseen.any() and has_classes(iteration := store.iterations.get()):
            suggested = current_suggestions(iteration, state.given).pairs.keys
    if not (unseen := unseen & holds(suggested, entries["key"])).any():
        return entries, 0
    is_class = np.zeros(len(state.tags.names), bool)
    is_class[[tag for tag in np.flatnonzero(state.given.counts).tolist() if not state.is_left_out(tag)]] = (
        True
    )

    def classes(keys: np.ndarray) -> np.ndarray:
        return np.bincount(images_of(keys[is_class[tags_of(keys)]]), minlength=len(state.excluded))

    unseen &= is_class[tags_of(entries["key"])] & (classes(state.wanted) == 1)[images_of(entries["key"])]
    gains = classes(without(entries["key"][unseen & (entries["answer"] == Answer.YES)], state.wanted))
    old = state.wanted[is_class[tags_of(state.wanted)] & (gains == 1)[images_of(state.wanted)]]
    old = old[(state.answers(old) == Answer.RETRACTED) & ~np.isin(old, entries["key"])]
    removals = new_verdicts(old, Answer.NO, entries["reviewer"][unseen.argmax()], Origin.BULK)
    both = np.concatenate([entries, removals])
    after = state.supposing(carried(store, both.copy()).kept)
    halved = (classes(after.wanted) != 1)[images_of(both["key"])] & np.append(unseen, np.ones(len(old), bool))
    return both[~halved], int(halved[: len(entries)].sum())


def halves_note(count: int) -> str:
    return f"Changes that nobody saw and that would not leave exactly one class were left out: {count:,}."


def has_classes(iteration: StoredIteration | None) -> bool:
    return iteration is not None and ["classes", "True"] in [row[:2] for row in iteration.assumptions]
