"""What the method derives from the features once, and the first scores that it builds on that."""

from collections.abc import Collection, Mapping

import numpy as np
from scipy import sparse

from tagfix.learn.contract import NameEvidence, View
from tagfix.learn.features.neighbours import find_voters
from tagfix.learn.features.projection import DenseSpace, encode
from tagfix.learn.mitl.labels import Tagging
from tagfix.learn.mitl.scores import ridge
from tagfix.learn.mitl.scores.content import Content
from tagfix.learn.mitl.scores.kinds import ScoreId
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers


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
        self.voters = None
        if first is not None and isinstance(first.space, DenseSpace) and "vote" not in without:
            self.voters = find_voters(first, settings.seed, workers, progress)
        # Images are sampled by these priorities, so that a tag meets the same ones in every iteration.
        self.priorities = np.random.default_rng(settings.seed).random(images, np.float32)
        self.settings, self.without = settings, without
        self._weights = np.zeros(0)
        self._ridges: dict[str, dict[str, ridge.Ridge]] = {}

    def regress(
        self, tagging: Tagging, names: NameEvidence | None, workers: Workers, progress: Progress
    ) -> tuple[Content, np.ndarray]:
        """The regressions of the tags, and the score that the first gives each tag's typical example."""
        if not np.array_equal(self._weights, tagging.weights):
            self._ridges = {
                name: ridge.prepare(view, tagging.weights, workers, progress)
                for name, view in self.views.items()
            }
            self._weights = tagging.weights
        planes, leverages, gains, peaks, extra = {}, {}, {}, [], tagging.emphasis()
        for name, view in self.views.items():
            moments = ridge.moments(view, tagging.targets, tagging.weights, workers, progress)
            for kind, regression in self._ridges[name].items():
                planes[ScoreId(name, kind)] = regression.planes(moments)
                leverages[ScoreId(name, kind)] = regression.leverage
                if extra.nnz:
                    gains[ScoreId(name, kind)] = ridge.emphasise(
                        regression, planes[ScoreId(name, kind)], view, tagging.weights, extra
                    )
            peaks.append(
                (moments * planes[ScoreId(name, "sharp")]).sum(axis=1) / np.maximum(moments[:, 0], 1)
            )
        content = Content(self.views, tagging, planes, leverages, gains, self.voters, names)
        return content, np.maximum(peaks[0] if peaks else 0, tagging.rates)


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
