"""What the model derives from the features once, whatever the tags are."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from tagfix.model.contract import View
from tagfix.model.features.groups import Groups, equal_rows
from tagfix.model.features.neighbours import Neighbours, find_neighbours
from tagfix.model.features.projection import project
from tagfix.model.features.twins import Twins, find_twins
from tagfix.model.numerics import blocks
from tagfix.progress import Progress
from tagfix.workers import Workers

COPIED_FEATURES = 3
"""Equal rows with so many features, such as words, were copied. Shorter ones are equal by chance."""

Kept = TypeVar("Kept")


class Prepared:
    def __init__(
        self, views: Mapping[str, View], images: int, seed: int, workers: Workers, progress: Progress
    ) -> None:
        self.views = {name: project(views[name], seed, workers, progress) for name in usable_views(views)}
        """The primary view comes first."""
        self.shown_order = tuple(name for name in views if name in self.views)
        self.copies = {name: _copied_rows(views[name]) for name in self.views}
        """An album often shares one text and one set of tags, which leaks as twins do."""
        self.neighbours: Neighbours | None = None
        self.twins = Twins.singles(images)
        primary = next(iter(self.views.values()), None)
        if primary is not None and isinstance(primary.reduced, np.ndarray):
            self.neighbours = find_neighbours(primary.reduced, primary.present, seed, workers, progress)
            self.twins = find_twins(primary.reduced, self.neighbours)
        self.has_primary_view = np.ones(images, bool) if primary is None else primary.present
        self.priorities = np.random.default_rng(seed).random(images, np.float32)
        """Images are sampled by these, so that a tag meets the same ones in every iteration."""
        self._kept: dict[object, tuple[object, Any]] = {}

    def keep(self, name: object, basis: object, make: Callable[[], Kept]) -> Kept:
        """What `make` returns, made again only when the `basis` changes."""
        kept = self._kept.get(name)
        if kept is None or kept[0] != basis:
            kept = self._kept[name] = basis, make()
        return kept[1]


def usable_views(views: Mapping[str, View]) -> list[str]:
    """The primary view first: the image's, unless far more images have another."""
    reach = {name: int(view.present.sum()) for name, view in views.items() if view.features.shape[1]}
    most = max(reach.values(), default=0)
    return sorted(
        (name for name in reach if reach[name] > 1),
        key=lambda name: (
            2 * reach[name] < most,
            sparse.issparse(views[name].features),
            name != "image",
            name == "text",
        ),
    )


def _copied_rows(view: View) -> Groups:
    features = view.features
    if isinstance(features, np.ndarray):
        counts = np.concatenate([np.count_nonzero(features[rows], axis=1) for rows in blocks(len(features))])
    else:
        counts = np.diff(features.indptr)
    return equal_rows(features, counts >= COPIED_FEATURES)
