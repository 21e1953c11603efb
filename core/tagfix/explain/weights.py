"""The weights of pairs over the iterations, and the pairs whose weights changed sign."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from tagfix.errors import TagfixError
from tagfix.explain.results import Effect, Flip
from tagfix.keys import NO_KEYS, find, holds, images_of, pair_keys, pick, places_of, tags_of, union
from tagfix.lazy_list import LazyList
from tagfix.learning.frame import Frame
from tagfix.store.current_pairs import LIKELY, current_tag_ids
from tagfix.store.iterations import StoredIteration
from tagfix.store.state import State
from tagfix.store.stored_pairs import StoredPairs

SLIGHTEST_FLIP = 0.1
"""A weight that crosses 0 by a smaller step, five points of probability, has only wavered."""


def column_in(iteration: StoredIteration, state: State, tag: int) -> int | None:
    """Where the iteration has the tag, under whatever name it had then."""
    columns = np.flatnonzero(current_tag_ids(iteration, state.given) == tag)
    return int(columns[0]) if len(columns) else None


def in_current_ids(keys: np.ndarray, iteration: StoredIteration, state: State) -> np.ndarray:
    """An iteration's keys under today's tag ids. Those of a tag that is gone are negative."""
    columns = places_of(iteration.tag_ids, len(state.tags.names))[tags_of(keys)]
    return pair_keys(images_of(keys), pick(current_tag_ids(iteration, state.given), columns, -1))


def in_stored_ids(keys: np.ndarray, iteration: StoredIteration, state: State) -> np.ndarray:
    """The reverse of `in_current_ids`."""
    columns = places_of(current_tag_ids(iteration, state.given), len(state.tags.names))[tags_of(keys)]
    return pair_keys(images_of(keys), pick(iteration.tag_ids, columns, -1))


def stored_pairs(iteration: StoredIteration, state: State, tag: int | None) -> StoredPairs:
    """One tag's or all, under the ids that they had then."""
    if tag is None:
        return iteration.pairs
    column = column_in(iteration, state, tag)
    return iteration.pairs_of([] if column is None else [iteration.tag_ids[column]])


def pins(iteration: StoredIteration, stored_keys: np.ndarray) -> np.ndarray:
    """The weight that a verdict fixed on each pair, or 0."""
    found = find(iteration.pinned["keys"], stored_keys)
    return np.where(found >= 0, 2 * pick(iteration.pinned["present"], found, 0) - 1, 0)


def weights_in(
    iteration: StoredIteration | None, state: State, tag: int | None, keys: np.ndarray, given: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and which of them a verdict fixed. A pair that was not kept is as it was given."""
    weights = np.where(given, 1.0, -1.0)
    if iteration is None:
        return weights, np.zeros(len(keys), bool)
    pairs, stored = stored_pairs(iteration, state, tag), in_stored_ids(keys, iteration, state)
    places, pinned = find(pairs.keys, stored), pins(iteration, stored)
    kept = pairs.take(places[places >= 0])
    weights[places >= 0] = np.where(kept.given, 1, -1) * (1 - 2 * kept.error)
    return np.where(pinned != 0, pinned, weights), pinned != 0


def weight_history(
    iterations: Sequence[StoredIteration], state: State, image: int, tag: int, given: bool
) -> list[float]:
    def weight(iteration: StoredIteration) -> float:
        with suppress(TagfixError):  # Its file may be lost.
            if column_in(iteration, state, tag) is not None and image in iteration.image_ids:
                key = pair_keys(np.array([image]), tag)
                return float(weights_in(iteration, state, tag, key, np.array([given]))[0][0])
        return np.nan

    return [1.0 if given else -1.0, *map(weight, iterations)]


class Flips(LazyList[Flip]):
    """The pairs whose sign differs between two iterations. None stands for the tags as given.

    Every count of changes in the inspector and the report comes from here, so that they all agree.
    """

    def __init__(
        self,
        first: StoredIteration | None,
        second: StoredIteration | None,
        state: State,
        frame: Frame,
        tag: int | None,
    ) -> None:
        keys = union(_overturned(first, state, tag), _overturned(second, state, tag))
        keys = keys[(state.catalog.images.listed & ~state.excluded)[images_of(keys)]]
        given = holds(frame.given_keys, keys)
        sides = [weights_in(iteration, state, tag, keys, given) for iteration in (first, second)]
        weights, reviewed = np.array([side[0] for side in sides]), sides[0][1] | sides[1][1]
        # A weight of exactly 0 is a suggestion, so it counts as against the given state.
        present, steps = np.where(weights == 0, ~given, weights > 0), np.abs(weights[1] - weights[0])
        places = np.flatnonzero((present[0] != present[1]) & (steps >= SLIGHTEST_FLIP))
        kinds = np.where(reviewed, 2, present[1] == given)
        places = places[np.lexsort([-steps[places], kinds[places]])]

        def make(number: int) -> Flip:
            key, (before, after) = keys[places[number]], weights[:, places[number]].tolist()
            image, name = state.catalog.images.paths[images_of(key)], state.tags.names[tags_of(key)]
            return Flip(
                image, name, before, after, bool(reviewed[places[number]]), bool(given[places[number]])
            )

        super().__init__(len(places), make)
        added, withdrawn, decided = np.bincount(kinds[places], minlength=3).tolist()
        start, stop = (each.position if each else 0 for each in (first, second))
        answers = state.decided[state.decided["seen"]]
        answers = answers[(start < answers["position"]) & (answers["position"] <= stop)]
        self.effect = Effect(
            first=first.summary.number if first else 0,
            second=second.summary.number if second else 0,
            answers=len(answers) if tag is None else int((tags_of(answers["key"]) == tag).sum()),
            added=added,
            withdrawn=withdrawn,
            decided=decided,
        )


def _overturned(iteration: StoredIteration | None, state: State, tag: int | None) -> np.ndarray:
    """The pairs whose sign may differ from the given one."""
    if iteration is None:
        return NO_KEYS
    pairs = stored_pairs(iteration, state, tag)
    keys = np.concatenate([pairs.keys[pairs.error >= LIKELY], iteration.pinned["keys"]])
    keys = in_current_ids(keys, iteration, state)
    return keys[keys >= 0 if tag is None else tags_of(keys) == tag]
