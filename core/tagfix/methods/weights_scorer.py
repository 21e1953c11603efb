"""Answers questions for the methods that store their weights."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tagfix.model.contract import Labels, NewImages, Pairs, Prediction, View
from tagfix.model.numerics import blocks, logit, without_each
from tagfix.model.outcomes import join, no_pairs
from tagfix.model.training import replaced

MOST_LEFT_OUT = 200


@dataclass(frozen=True)
class WeightsScorer:
    chances: Callable[[Mapping[str, View], sparse.csr_array | None], Prediction]
    """From some images' views, and their given tags unless they are new."""
    features: Mapping[str, View]
    views: tuple[str, ...]
    labels: Labels

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> Pairs:
        parts = [no_pairs(len(self.views))]
        for block in blocks(len(rows)):
            found = self.chances(self._features_of(rows[block]), self.labels.given[rows[block]])
            at, lacking = (
                (np.arange(len(found.presence)), columns[block]),
                np.full_like(found.presence, np.nan),
            )
            by_view = np.column_stack([found.view_presence.get(view, lacking)[at] for view in self.views])
            parts.append(Pairs(rows[block], columns[block], found.presence[at], by_view))
        return join(parts)

    def view_logits(self, name: str, view: View, column: int) -> np.ndarray | None:
        return (
            logit(self.chances({name: view}, None).view_presence[name][:, column])
            if name in self.views
            else None
        )

    def tag_effects(self, row: int, column: int) -> dict[int, float]:
        verdicts, given = self.labels.verdicts, self.labels.given.astype(np.float32)
        tags = replaced(given, verdicts.rows, verdicts.columns, verdicts.present)[[row]] > 0
        left_out = tags.indices[tags.indices != column][:MOST_LEFT_OUT]
        if "tags" not in self.views or not len(left_out):
            return {}
        found = self.chances(self._features_of(np.full(len(left_out) + 1, row)), without_each(tags, left_out))
        # Without its only other tag an image lacks the view, which then says nothing.
        odds = np.nan_to_num(logit(found.view_presence["tags"][:, column]))
        return dict(zip(left_out.tolist(), (odds[0] - odds[1:]).tolist(), strict=True))

    def predict(self, images: NewImages) -> Prediction:
        return self.chances(images.views, None)

    def _features_of(self, rows: np.ndarray) -> dict[str, View]:
        return {name: view.take(rows) for name, view in self.features.items()}
