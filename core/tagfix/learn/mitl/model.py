"""What is kept of an iteration, as plain arrays. A view or a score goes by its number in a list of names."""

from collections.abc import Mapping, Sequence
from dataclasses import fields

import numpy as np

from tagfix.learn.contract import Model
from tagfix.learn.features.projection import DenseSpace, Encoded, Space, WordSpace
from tagfix.learn.mitl.noise.per_view import ViewProbabilities
from tagfix.learn.mitl.scores.kinds import Linear, Scales, ScoreId
from tagfix.learn.mitl.scores.other_tags import FrequentTags

SCALE_PARTS = ("centres", "factors", "echoes")


def of_features(encoded: Mapping[str, Encoded], views: Sequence[str], mode: str) -> dict[str, np.ndarray]:
    arrays = {"encoded": np.array(list(encoded), str), "views": np.array(views, str), "mode": np.array(mode)}
    for number, view in enumerate(encoded.values()):
        arrays |= {f"{part.name}_{number}": getattr(view.space, part.name) for part in fields(view.space)}
    return arrays


def with_tags(
    model: Model,
    columns: np.ndarray,
    planes: Mapping[ScoreId, np.ndarray],
    frequent: FrequentTags | None,
    scales: Scales,
    view_probabilities: ViewProbabilities,
    rates: np.ndarray,
) -> Model:
    """The model with some columns replaced. `rates` holds their missing rates, then their wrong rates."""
    tags = len(model.per_tag["learned"])
    shared = model.shared | {
        "scores": _names(scales.score_ids),
        "joint_clues": _names(view_probabilities.joint.score_ids),
    }
    new = {part: getattr(scales, part) for part in SCALE_PARTS}
    new |= {"learned": np.ones(len(columns), bool), "missing": rates[0], "wrong": rates[1]}
    new |= {
        "joint": view_probabilities.joint.weights,
        "rates": view_probabilities.rates,
        "quality": view_probabilities.quality,
    }
    for number, alone in enumerate(view_probabilities.alone.values()):
        shared[f"alone_{number}_clues"], new[f"alone_{number}"] = _names(alone.score_ids), alone.weights
    new |= {
        f"plane_{number}": planes[score_id]
        for number, score_id in enumerate(scales.score_ids)
        if score_id in planes
    }
    per_tag = dict(model.per_tag)
    if frequent is not None:
        per_tag["company_place"] = np.zeros(tags, np.int32)
        per_tag["company_place"][frequent.columns] = 1 + np.arange(len(frequent.columns))
    for name, values in new.items():
        blank = np.zeros((tags, *values.shape[1:]), values.dtype)
        per_tag[name] = per_tag.get(name, blank).copy()
        per_tag[name][columns] = values
    return Model(shared, per_tag)


def spaces(model: Model) -> dict[str, Space]:
    found: dict[str, Space] = {}
    for number, name in enumerate(model.shared["encoded"].tolist()):
        kind = WordSpace if f"places_{number}" in model.shared else DenseSpace
        found[name] = kind(*(model.shared[f"{part.name}_{number}"] for part in fields(kind)))
    return found


def scales(model: Model) -> Scales:
    return Scales(_score_ids(model.shared["scores"]), *(model.per_tag[part] for part in SCALE_PARTS))


def view_probabilities(model: Model) -> ViewProbabilities:
    def linear(name: str) -> Linear:
        return Linear(_score_ids(model.shared[f"{name}_clues"]), model.per_tag[name])

    alone = {view: linear(f"alone_{number}") for number, view in enumerate(model.shared["views"].tolist())}
    return ViewProbabilities(
        alone, linear("joint"), model.per_tag["quality"], model.per_tag["rates"].clip(1e-4)
    )


def _names(score_ids: Sequence[ScoreId]) -> np.ndarray:
    return np.array(score_ids, str).reshape(-1, 2)


def _score_ids(names: np.ndarray) -> tuple[ScoreId, ...]:
    return tuple(ScoreId(*name) for name in names.tolist())
