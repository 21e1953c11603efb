"""The steps of one iteration, for all the tags or for some."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from scipy import sparse

from tagfix.learn.contract import Model, NameEvidence, Pairs
from tagfix.learn.features.groups import Groups
from tagfix.learn.mitl import model as stored
from tagfix.learn.mitl.labels import Tagging
from tagfix.learn.mitl.noise.fit import Noise, PooledPrior, fit_noise
from tagfix.learn.mitl.noise.per_view import fit_view_probabilities
from tagfix.learn.mitl.noise.sampling import PairSample, draw
from tagfix.learn.mitl.posterior import Posterior, find_pairs
from tagfix.learn.mitl.prepared import Prepared
from tagfix.learn.mitl.scores.content import kept_if_small
from tagfix.learn.mitl.scores.kinds import OTHER_TAGS, TAGS
from tagfix.learn.mitl.scores.mss2k import Training, classify
from tagfix.learn.mitl.scores.other_tags import FrequentTags, commonest, fit_other_tags
from tagfix.progress import Progress
from tagfix.workers import Workers


@dataclass(frozen=True)
class SharedFit:
    """The model, and what the tags have in common. With that at hand, one tag can be learned alone."""

    given: sparse.csr_array
    views: tuple[str, ...]
    model: Model
    pooled: PooledPrior | None = None
    content_pooled: PooledPrior | None = None
    frequent: FrequentTags | None = None

    @classmethod
    def none(cls, prepared: Prepared, tagging: Tagging, views: tuple[str, ...]) -> "SharedFit":
        shared = stored.of_features(prepared.views, views, prepared.settings.mode)
        return cls(tagging.given, views, Model(shared, {"learned": np.zeros(tagging.given.shape[1], bool)}))

    def holds_for(self, tagging: Tagging, views: tuple[str, ...]) -> bool:
        """Classes compete for an image, so none can be learned alone."""
        if self.pooled is None or tagging.classes.any() or self.views != views:
            return False
        return self.given.shape == tagging.given.shape and not (self.given != tagging.given).nnz

    def of_learnable(self, tagging: Tagging) -> "SharedFit":
        per_tag = self.model.per_tag | {"learned": self.model.per_tag["learned"] & tagging.learnable}
        return replace(self, model=replace(self.model, per_tag=per_tag))


def learn(
    prepared: Prepared,
    shared_fit: SharedFit,
    tagging: Tagging,
    columns: np.ndarray,
    names: NameEvidence | None,
    earlier: Pairs | None,
    workers: Workers,
    progress: Progress,
) -> tuple[Pairs, SharedFit]:
    chosen, frequent = tagging.select(columns), commonest(tagging)
    chosen_names = names and NameEvidence(names.images, names.tags[columns])
    content, peaks = prepared.regress(chosen, chosen_names, workers, progress)

    source, planes = kept_if_small(content, workers, progress), dict(content.planes)

    def calibrate(pooled: PooledPrior | None) -> tuple[PairSample, Noise]:
        sample = draw(source, prepared.priorities, peaks, workers, progress)
        return sample, fit_noise(sample, chosen, pooled, prepared.without, workers, progress)

    if TAGS in shared_fit.views:
        by_content = calibrate(shared_fit.content_pooled)[1]
        source = context = fit_other_tags(
            source, by_content, columns, shared_fit.frequent or frequent, workers, progress
        )
        shared_fit = replace(shared_fit, content_pooled=by_content.pooled, frequent=context.frequent)
        planes[OTHER_TAGS] = context.planes[0].T
    if prepared.views and "margin" not in prepared.without:
        views = {name: pooled.view for name, pooled in content.views.items()}
        held_out = reduce(Groups.joined, (pooled.groups for pooled in content.views.values()))
        training = Training.of(views, tagging, frequent, held_out, prepared.priorities, prepared.settings)
        source = classified = classify(source, training, columns, earlier, workers, progress)
        planes |= {
            score_id: folds.mean(axis=0)
            for score_id, folds in classified.planes.items()
            if score_id.view != TAGS
        }
    source = kept_if_small(source, workers, progress)
    sample, noise = calibrate(shared_fit.pooled)
    view_probabilities = fit_view_probabilities(sample, noise, shared_fit.views, workers, progress)
    del sample
    pairs, rates = find_pairs(
        Posterior(source, columns, noise, view_probabilities, prepared.settings.mode), workers, progress
    )
    model = stored.with_tags(
        shared_fit.model, columns, planes, shared_fit.frequent, noise.scales, view_probabilities, rates
    )
    return pairs, replace(shared_fit, pooled=noise.pooled, model=model)
