"""What the method derives from the features once, and the first scores that it builds on that."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagfix.model.contract import NameEvidence, View
from tagfix.model.features.groups import Groups, equal_rows
from tagfix.model.features.neighbours import find_neighbours
from tagfix.model.features.projection import encode
from tagfix.model.features.twins import Twins, find_twins
from tagfix.model.mitl.labels import Tagging
from tagfix.model.mitl.scores import ridge
from tagfix.model.mitl.scores.content import Content
from tagfix.model.mitl.scores.kinds import ScoreId
from tagfix.model.mitl.scores.vote import find_voters
from tagfix.model.numerics import blocks
from tagfix.model.similarity import Similarity
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers

COPIED_FEATURES = 3
"""Equal rows with so many features, such as words, were copied. Shorter ones are equal by chance."""


class _Regressions(NamedTuple):
    """All that depends on the twins and on who was looked at, but not on the tags."""

    twins: Twins
    attention: np.ndarray
    views: dict[str, ridge.Pooled]
    voters: sparse.csr_array | None


class Prepared:
    def __init__(
        self,
        views: Mapping[str, View],
        images: int,
        settings: Settings,
        without: Collection[str],
        workers: Workers,
        progress: Progress,
    ) -> None:
        self.views = {
            name: encode(views[name], settings.seed, "kernel" not in without, workers, progress)
            for name in _ranked(views)
        }
        first = next(iter(self.views.values()), None)
        self.neighbours, self.twins = None, Twins.singles(images)
        if first is not None and isinstance(first.reduced, np.ndarray):
            neighbours = find_neighbours(first.reduced, first.present, settings.seed, workers, progress)
            self.neighbours = None if "vote" in without else neighbours
            self.twins = find_twins(first.reduced, neighbours)
        # Images are sampled by these priorities, so that a tag meets the same ones in every iteration.
        self.priorities = np.random.default_rng(settings.seed).random(images, np.float32)
        self.settings, self.without = settings, without
        self._copies = {name: _copied_rows(views[name]) for name in self.views}
        self._regressions: _Regressions | None = None
        self._similarity: Similarity | None = None

    def similarity(self, given: sparse.csr_array) -> Similarity:
        if self._similarity is None:
            self._similarity = Similarity.of([view.reduced for view in self.views.values()], given)
        return self._similarity.with_tags(given)

    def regress(
        self, tagging: Tagging, names: NameEvidence | None, workers: Workers, progress: Progress
    ) -> tuple[Content, np.ndarray]:
        """The regressions of the tags, and the score that the first gives each tag's typical example."""
        regressions = self._regressions_for(tagging, workers, progress)
        planes, gains, peaks, extra = {}, {}, [], tagging.emphasis()
        for name, pooled in regressions.views.items():
            moments = ridge.moments(pooled.view, tagging.targets, pooled.weights, workers, progress)
            for kind, regression in pooled.ridges.items():
                planes[ScoreId(name, kind)] = plane = regression.planes(moments)
                if extra.nnz:
                    gains[ScoreId(name, kind)] = ridge.emphasise(regression, plane, pooled, extra)
            peaks.append(
                (moments * planes[ScoreId(name, "sharp")]).sum(axis=1) / np.maximum(moments[:, 0], 1)
            )
        targets = {
            name: pooled.groups.means(tagging.targets, pooled.weights)
            for name, pooled in regressions.views.items()
        }
        content = Content(regressions.views, tagging, targets, planes, gains, regressions.voters, names)
        return content, np.maximum(peaks[0] if peaks else 0, tagging.rates)

    def _regressions_for(self, tagging: Tagging, workers: Workers, progress: Progress) -> _Regressions:
        known, twins = self._regressions, tagging.twins
        if (
            known is None
            or not np.array_equal(known.twins.ids, twins.ids)
            or not np.array_equal(known.attention, tagging.attention)
        ):
            views = {
                name: ridge.prepare(
                    view, self._held_out(self._copies[name], twins), tagging.attention, workers, progress
                )
                for name, view in self.views.items()
            }
            voters = self.neighbours and find_voters(self.neighbours, twins, tagging.shares)
            known = self._regressions = _Regressions(twins, tagging.attention, views, voters)
        return known

    def _held_out(self, copies: Groups, twins: Twins) -> Groups:
        """An album often shares one text and one set of tags, which leaks as twins do."""
        if self.settings.assume.get("twins") is False:
            return twins
        return twins.joined(copies)


def _copied_rows(view: View) -> Groups:
    features = view.features
    if isinstance(features, np.ndarray):
        counts = np.concatenate([np.count_nonzero(features[rows], axis=1) for rows in blocks(len(features))])
    else:
        counts = np.diff(features.indptr)
    return equal_rows(features, counts >= COPIED_FEATURES)


def _ranked(views: Mapping[str, View]) -> list[str]:
    """The usable views. The first is the image's, unless far more images have another."""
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
