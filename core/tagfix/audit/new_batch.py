"""Compares the images that have just arrived with the rest: for wrong tags, and for missing ones.

The new images count as they stand, so that fixing them helps, and the rest as they were given.
"""

import math
from dataclasses import dataclass

import numpy as np

from tagfix.audit.population import audited_images
from tagfix.keys import find, holds, images_of, pick, tag_span, tags_of
from tagfix.learning.error_chances import readable
from tagfix.model.contract import KEPT_ERROR
from tagfix.search.query import images_where
from tagfix.store.current_pairs import LIKELY, current_suggestions
from tagfix.store.log import Answer
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.store.stored_pairs import StoredPairs
from tagfix.wording import counted

DOUBTED_SHARE = 0.2
LEAST_EXAMPLES = 10
MUCH_MORE = 0.2
"""A batch is much noisier where this share of its tags is wrong, or missing, beyond the rest's."""
STANDARD_ERRORS = 3


@dataclass(frozen=True)
class NewBatch:
    """How noisy the images that are new since the last export are, beside the others."""

    images: int
    unlearned: int
    """How many of them the model has not looked at. They are not compared."""
    more_wrong: float = math.nan
    """The share of its tags that look wrong, beyond those of the rest. NaN where nothing was compared."""
    more_missing: float = math.nan
    """Likewise, as a share of the tags that it would have with the suggested additions."""
    is_noisy: bool = False

    def __str__(self) -> str:
        sentences, compared = [], counted(self.images - self.unlearned, "new image")
        if not math.isnan(self.more_wrong):
            sentences.append(
                f"Of the tags of {compared}, {max(self.more_wrong, 0):.0%} more look wrong than in the rest, "
                f"and {max(self.more_missing, 0):.0%} more look missing."
            )
        if self.unlearned:
            waiting = counted(self.unlearned, "new image")
            sentences.append(f"Not compared with the rest, until `tagfix run` learns them: {waiting}.")
        return " ".join(sentences)


def compare_new_batch(store: Store, where: str | None) -> NewBatch:
    state, iteration = store.state, readable(store.iterations.get())
    ids = np.arange(len(state.catalog.images.paths))
    audited, arrived = holds(audited_images(state), ids), _arrived(store, len(ids))
    learned = np.isin(ids, iteration.image_ids if iteration else ())
    new = audited & arrived & images_where(store, where, state)
    batch, rest = new & learned, audited & ~arrived & learned
    counts = int(new.sum()), int((new & ~learned).sum())
    if not batch.any() or not rest.any():
        return NewBatch(*counts)
    pairs = current_suggestions(iteration, state.given).pairs
    excess = _more_wrong(state, pairs, batch, rest), _more_missing(state, pairs, batch, rest)
    # An image's tags err together, so each image counts as one draw of a share, whose deviation is ½ at most.
    chance = STANDARD_ERRORS * 0.5 * math.sqrt(1 / batch.sum() + 1 / rest.sum())
    return NewBatch(*counts, *excess, max(excess) > max(MUCH_MORE, chance))


def _more_wrong(state: State, pairs: StoredPairs, batch: np.ndarray, rest: np.ndarray) -> float:
    """By all the evidence, or by the first view alone, since another image's tags agree with each other."""
    keys = state.given.keys
    places = find(pairs.keys, keys)
    is_doubted = pick(pairs.error, places, 0) >= KEPT_ERROR
    return max(
        _crowding(state, np.nan_to_num(pick(doubts, places, 0)) * is_doubted, batch, rest)
        for doubts in (pairs.error, *(1 - pairs.view_presence.T[:1]))
    )


def _crowding(state: State, doubts: np.ndarray, batch: np.ndarray, rest: np.ndarray) -> float:
    """How far the batch's tags crowd among each tag's most doubted uses. `doubts` is for the given pairs.

    It goes by rank, since a large batch of bad tags makes the model less sure of every chance.
    """
    keys, answers = state.given.keys, state.answers(state.given.keys)
    doubts[answers == Answer.NO], doubts[answers == Answer.YES] = 1, 0
    own, others = (
        batch[images_of(keys)] & (answers != Answer.NO),
        rest[images_of(keys)] & (answers != Answer.YES),
    )
    excess, room = 0.0, 0.0
    for tag in np.unique(tags_of(keys[own])).tolist():
        span = tag_span(keys, tag)
        new, old = doubts[span][own[span]], doubts[span][others[span]]
        if len(old) >= LEAST_EXAMPLES:
            border = np.quantile(old, 1 - DOUBTED_SHARE)
            expected = len(new) * (old > border).mean()
            excess, room = excess + (new > border).sum() - expected, room + len(new) - expected
    return float(excess / max(room, LEAST_EXAMPLES))


def _more_missing(state: State, pairs: StoredPairs, batch: np.ndarray, rest: np.ndarray) -> float:
    likely = pairs.keys[~pairs.given & (pairs.error >= LIKELY)]
    likely = likely[state.answers(likely) > Answer.YES]

    def share(missing: np.ndarray, present: np.ndarray, images: np.ndarray) -> float:
        lacking, held = images[images_of(missing)].sum(), images[images_of(present)].sum()
        return float(lacking / max(lacking + held, LEAST_EXAMPLES))

    return share(likely, state.wanted, batch) - share(np.append(likely, state.added), state.given.keys, rest)


def _arrived(store: Store, count: int) -> np.ndarray:
    """A mask over the image ids: since the last export or, before any, since the first learning."""
    if store.arrivals.ever_exported:
        return store.arrivals.new_images(count)
    first = next((each for each in store.iterations.kept if not each.summary.sampled), None)
    return np.arange(count) > (first.image_ids.max(initial=0) if first else count)
