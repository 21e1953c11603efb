"""What is kept of an iteration, as plain arrays. A view or a score goes by its number in a list of names.

The common tags and the rare ones are two families. A family's large arrays have a row only for the tags
that can be predicted, so a long tail of tags costs nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields

import numpy as np

from tagfix.model.contract import Model
from tagfix.model.features.projection import DenseSpace, Encoded, Space, WordSpace
from tagfix.model.mitl.noise.per_view import ViewProbabilities
from tagfix.model.mitl.scores.kinds import Linear, Scales, ScoreId
from tagfix.model.mitl.scores.lifts import Rates
from tagfix.model.mitl.scores.names import NameFit

COMMON, RARE = "common", "rare"
SCALE_PARTS = ("centres", "factors", "echoes")


@dataclass(frozen=True)
class Family:
    columns: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    lists: dict[str, np.ndarray] = field(default_factory=dict)
    """The names of scores."""
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    """Each has a row for each of the columns."""

    @classmethod
    def of(
        cls,
        columns: np.ndarray,
        planes: Mapping[ScoreId, np.ndarray],
        scales: Scales,
        views: ViewProbabilities,
        lifting: tuple[Rates, NameFit | None] | None = None,
    ) -> "Family":
        lists = {"scores": _names(scales.score_ids), "joint_clues": _names(views.joint.score_ids)}
        arrays = {part: getattr(scales, part) for part in SCALE_PARTS}
        arrays |= {"joint": views.joint.weights, "rates": views.rates, "quality": views.quality}
        for number, alone in enumerate(views.alone.values()):
            lists[f"alone_{number}_clues"], arrays[f"alone_{number}"] = _names(alone.score_ids), alone.weights
        for number, score_id in enumerate(scales.score_ids):
            if score_id in planes:
                plane = planes[score_id].astype(np.float32)
                if lifting:  # Rare tags are many, and their planes are rough, so each weight gets one byte.
                    step = arrays[f"step_{number}"] = np.abs(plane).max(axis=1, keepdims=True) / 127 + 1e-12
                    plane = np.rint(plane / step).astype(np.int8)
                arrays[f"plane_{number}"] = plane
        for prefix, part in zip(("lift", "name"), lifting or (), strict=False):
            arrays |= {f"{prefix}_{name}": values for name, values in (vars(part) if part else {}).items()}
        return cls(columns, lists, arrays)

    def take(self, kept: np.ndarray) -> "Family":
        return Family(self.columns[kept], self.lists, {name: a[kept] for name, a in self.arrays.items()})

    def joined(self, other: "Family") -> "Family":
        if not len(self.columns):
            return other
        arrays = {name: np.concatenate([self.arrays[name], other.arrays[name]]) for name in other.arrays}
        return Family(np.concatenate([self.columns, other.columns]), other.lists, arrays)

    @property
    def scales(self) -> Scales:
        return Scales(_score_ids(self.lists["scores"]), *(self.arrays[part] for part in SCALE_PARTS))

    @property
    def planes(self) -> dict[ScoreId, np.ndarray]:
        return {
            score_id: self.arrays[f"plane_{number}"].astype(np.float32) * self.arrays.get(f"step_{number}", 1)
            for number, score_id in enumerate(self.scales.score_ids)
            if f"plane_{number}" in self.arrays
        }

    @property
    def rates(self) -> Rates | None:
        return Rates(**parts) if (parts := self._part("lift_")) else None

    @property
    def names(self) -> NameFit | None:
        return NameFit(**parts) if (parts := self._part("name_")) else None

    def view_probabilities(self, views: Sequence[str]) -> ViewProbabilities:
        def linear(name: str) -> Linear:
            return Linear(_score_ids(self.lists[f"{name}_clues"]), self.arrays[name])

        alone = {view: linear(f"alone_{number}") for number, view in enumerate(views)}
        return ViewProbabilities(
            alone, linear("joint"), self.arrays["quality"], self.arrays["rates"].clip(1e-4)
        )

    def _part(self, prefix: str) -> dict[str, np.ndarray]:
        return {name.removeprefix(prefix): a for name, a in self.arrays.items() if name.startswith(prefix)}


def of_features(encoded: Mapping[str, Encoded], views: Sequence[str], mode: str) -> dict[str, np.ndarray]:
    arrays = {"encoded": np.array(list(encoded), str), "views": np.array(views, str), "mode": np.array(mode)}
    for number, view in enumerate(encoded.values()):
        arrays |= {f"{part.name}_{number}": getattr(view.space, part.name) for part in fields(view.space)}
    return arrays


def with_families(model: Model, named: Mapping[str, Family]) -> Model:
    shared, per_tag = dict(model.shared), dict(model.per_tag)
    for name, family in named.items():
        per_tag[name] = np.zeros(len(per_tag["learned"]), np.int32)
        per_tag[name][family.columns] = 1 + np.arange(len(family.columns))
        shared |= {f"{name}/lists/{key}": values for key, values in family.lists.items()}
        shared |= {f"{name}/rows/{key}": values for key, values in family.arrays.items()}
    return Model(shared, per_tag)


def families(model: Model) -> list[Family]:
    """Those that have any tag."""
    if "centres" in model.per_tag:  # Format 1 has one family, with a row for every tag.
        learned = model.per_tag["learned"]
        return [Family(np.arange(len(learned)), model.shared, model.per_tag).take(learned)]

    def part(prefix: str) -> dict[str, np.ndarray]:
        return {key.removeprefix(prefix): a for key, a in model.shared.items() if key.startswith(prefix)}

    found = []
    for name in (COMMON, RARE):
        if len(columns := np.flatnonzero(model.per_tag.get(name, []))):
            rows = model.per_tag[name][columns] - 1
            arrays = {key: values[rows] for key, values in part(f"{name}/rows/").items()}
            found.append(Family(columns, part(f"{name}/lists/"), arrays))
    return found


def spaces(model: Model) -> dict[str, Space]:
    found: dict[str, Space] = {}
    for number, name in enumerate(model.shared["encoded"].tolist()):
        kind = WordSpace if f"places_{number}" in model.shared else DenseSpace
        found[name] = kind(*(model.shared[f"{part.name}_{number}"] for part in fields(kind)))
    return found


def _names(score_ids: Sequence[ScoreId]) -> np.ndarray:
    return np.array(score_ids, str).reshape(-1, 2)


def _score_ids(names: np.ndarray) -> tuple[ScoreId, ...]:
    return tuple(ScoreId(*name) for name in names.tolist())
