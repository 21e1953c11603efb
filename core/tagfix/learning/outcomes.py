"""Between a method's outcome, in rows and columns, and a stored iteration, in the project's ids."""

from collections.abc import Mapping

import numpy as np

from tagfix.keys import find, holds, pick, places_of, without
from tagfix.learning.frame import Frame
from tagfix.model.contract import Model, Outcome, Pairs, TagFigures, Verdicts
from tagfix.store.current_pairs import current_pairs, current_tag_ids
from tagfix.store.iteration_files import under
from tagfix.store.iterations import StoredIteration
from tagfix.store.stored_pairs import StoredPairs


def stored_pairs(pairs: Pairs, frame: Frame) -> StoredPairs:
    """In the same order."""
    keys = frame.keys(pairs.rows, pairs.columns)
    given = holds(frame.given_keys, keys)
    error = np.abs(given - pairs.presence).astype(np.float32)
    return StoredPairs(
        keys, given, error, pairs.view_presence.astype(np.float16), pairs.terms.astype(np.float16)
    )


def frame_pairs(pairs: StoredPairs, frame: Frame) -> Pairs:
    """The reverse, for those that lie inside the frame."""
    pairs = pairs.take(np.flatnonzero(frame.inside(pairs.keys)))
    views, terms = pairs.view_presence.astype(np.float32), np.nan_to_num(pairs.terms.astype(np.float32))
    return Pairs(*frame.cells(pairs.keys), pairs.presence, views, terms)


def outcome_arrays(
    outcome: Outcome,
    frame: Frame,
    verdicts: Verdicts,
    earlier: StoredIteration | None,
    fitted: Mapping[str, np.ndarray],
) -> dict[str, np.ndarray]:
    pinned = frame.keys(verdicts.rows, verdicts.columns)
    by_key = np.argsort(pinned)
    pairs = stored_pairs(outcome.pairs, frame)
    # Some methods only repeat a verdict, which says nothing of the pair.
    pairs = pairs.take(np.flatnonzero(~(holds(pinned[by_key], pairs.keys) & np.isin(pairs.error, (0, 1)))))
    if earlier and len(lacking := np.setdiff1d(without(pinned, frame.checked_absent), pairs.keys)):
        # A reviewed pair keeps its last suggestion, to show again if the verdict is retracted.
        suggested = current_pairs(earlier, frame.state.given)
        places = find(suggested.keys, lacking)
        pairs = pairs.joined(
            _in_views(suggested.take(places[places >= 0]), earlier.summary.views, outcome.views)
        )
    arrays = pairs.take(np.argsort(pairs.keys, kind="stable")).as_arrays()
    arrays |= {"image_ids": frame.image_ids.astype(np.int32), "tag_ids": frame.tag_ids}
    groups = {"pinned": {"keys": pinned[by_key], "present": verdicts.present[by_key]}}
    groups |= {"figures": vars(outcome.figures), "fitted": dict(fitted)}
    groups |= _model_groups(outcome.model)
    return arrays | {f"{group}/{name}": a for group, named in groups.items() for name, a in named.items()}


def _model_groups(model: Model) -> dict[str, dict[str, np.ndarray]]:
    """A tag that was not learned has a row of zeros, which is left out. `model/filled` marks the others."""
    filled = {
        name: array.any(tuple(range(1, array.ndim)))
        for name, array in model.per_tag.items()
        if array.ndim > 1 and array.dtype.kind == "f"
    }
    filled = {name: rows for name, rows in filled.items() if not rows.all()}
    per_tag = model.per_tag | {name: model.per_tag[name][rows] for name, rows in filled.items()}
    parts = {**vars(model), "per_tag": per_tag, "filled": filled}
    return {f"model/{part}": named for part, named in parts.items()}


def stored_model(iteration: StoredIteration) -> Model:
    arrays = iteration.arrays("model/")
    model = Model(**{part: under(f"{part}/", arrays) for part in vars(Model())})
    for name, rows in under("filled/", arrays).items():
        stored = model.per_tag[name]
        model.per_tag[name] = np.zeros((len(rows), *stored.shape[1:]), stored.dtype)
        model.per_tag[name][rows] = stored
    return model


def stored_outcome(iteration: StoredIteration, frame: Frame, pairs: StoredPairs, with_model: bool) -> Outcome:
    """The iteration in the frame's rows and columns, with these of its pairs."""
    rows, columns = earlier_places(iteration, frame)
    model = reordered(stored_model(iteration), rows, columns) if with_model else Model()
    figures = TagFigures(**{name: pick(values, columns, 0) for name, values in iteration.figures.items()})
    return Outcome(iteration.summary.step, iteration.summary.views, frame_pairs(pairs, frame), figures, model)


def earlier_places(iteration: StoredIteration, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """Where each of the frame's rows and columns stood in the iteration, or -1."""
    rows = places_of(iteration.image_ids, len(frame.row_of))[frame.image_ids]
    columns = places_of(current_tag_ids(iteration, frame.state.given), len(frame.column_of))[frame.tag_ids]
    return rows, columns


def reordered(model: Model, rows: np.ndarray, columns: np.ndarray) -> Model:
    return Model(
        model.shared,
        {name: pick(array, columns, 0) for name, array in model.per_tag.items()},
        {name: pick(array, rows, 0) for name, array in model.per_image.items()},
        {name: pick(pick(array, columns, 0).T, columns, 0).T for name, array in model.tag_by_tag.items()},
    )


def _in_views(pairs: StoredPairs, views: tuple[str, ...], wanted: tuple[str, ...]) -> StoredPairs:
    if views == wanted:
        return pairs
    places = np.array([views.index(view) if view in views else -1 for view in wanted], int)
    return StoredPairs(pairs.keys, pairs.given, pairs.error, pick(pairs.view_presence.T, places, np.nan).T)
