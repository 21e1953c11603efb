"""The model's chance that each pair is an error in the tags as they stand, with the verdicts applied."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from tagfix.errors import TagfixError
from tagfix.keys import holds, images_of, places_of, tags_of
from tagfix.store.current_pairs import current_suggestions, current_tag_ids
from tagfix.store.iterations import StoredIteration
from tagfix.store.log import Answer, Origin
from tagfix.store.state import State

EXPECTED = ("expected_missing", "expected_wrong")


@dataclass(frozen=True)
class ErrorChances:
    keys: np.ndarray
    """The pairs that an iteration kept and that have no verdict, and those with a yes or no."""
    chances: np.ndarray
    """0 where a person saw the pair, and NaN for an unseen verdict that the model had no chance for."""
    tagged: np.ndarray
    decided: np.ndarray
    remainder: np.ndarray
    """Tag ids × (missing, wrong): the errors expected among all the pairs too unlikely to be kept."""


def readable(iteration: StoredIteration | None) -> StoredIteration | None:
    """None if its file is lost. An audit, the status and the report all hold without a model."""
    with suppress(TagfixError):
        if iteration and iteration.figures and iteration.pairs:
            return iteration
    return None


def error_chances(state: State, iteration: StoredIteration | None) -> ErrorChances:
    decided = state.decided
    pairs = current_suggestions(iteration, state.given).pairs
    pairs = pairs.take(np.flatnonzero(~holds(np.ascontiguousarray(decided["key"]), pairs.keys)))
    keys = np.concatenate([pairs.keys, decided["key"]])
    kept = ~state.excluded[images_of(keys)]
    return ErrorChances(
        keys[kept],
        np.concatenate([pairs.error, mistake_chances(decided)])[kept],
        np.concatenate([pairs.given, decided["answer"] == Answer.YES])[kept],
        (np.arange(len(keys)) >= len(pairs.keys))[kept],
        _remainder(state, iteration),
    )


def mistake_chances(verdicts: np.ndarray) -> np.ndarray:
    """An unseen acceptance keeps the chance that it had. A rule or a twin decides on other grounds."""
    changes = (verdicts["answer"] == Answer.YES) != verdicts["given"]
    chances = np.where(changes, 1 - verdicts["probability"], verdicts["probability"])
    return np.select([verdicts["seen"], verdicts["origin"] == Origin.BULK], [0, chances], np.nan)


def expected_errors(iteration: StoredIteration) -> np.ndarray:
    """Its columns × (missing, wrong), among the pairs that had no verdict when it began."""
    if EXPECTED[0] not in iteration.figures:  # Release 1.0 stored only the kept pairs' chances.
        return _kept_errors(iteration)
    return np.nan_to_num(np.stack([iteration.figures[name] for name in EXPECTED], axis=1))


def _kept_errors(iteration: StoredIteration) -> np.ndarray:
    pairs, count = iteration.pairs, len(iteration.tag_ids)
    columns = places_of(iteration.tag_ids, int(iteration.tag_ids.max(initial=0)) + 1)[tags_of(pairs.keys)]
    errors = pairs.error * (~holds(iteration.pinned["keys"], pairs.keys) & (columns >= 0))
    return np.bincount(2 * columns.clip(min=0) + pairs.given, errors, 2 * count).reshape(count, 2)


def _remainder(state: State, iteration: StoredIteration | None) -> np.ndarray:
    remainder = np.zeros((len(state.tags.names), 2))
    if iteration:
        tags = current_tag_ids(iteration, state.given)
        columns = (tags >= 0) & ~np.isin(tags, list(state.given.left_out))
        remainder[tags[columns]] = (expected_errors(iteration) - _kept_errors(iteration))[columns].clip(min=0)
    return remainder
