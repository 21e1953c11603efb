"""The steps of one iteration for a batch of tags, all common or all rare."""

from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import numpy as np

from tagfix.model.contract import NameEvidence, Pairs
from tagfix.model.features.groups import Groups
from tagfix.model.mitl.classes import fit_confusion
from tagfix.model.mitl.corrections import Correction, fit_corrections
from tagfix.model.mitl.families import Plan
from tagfix.model.mitl.labels import Tagging
from tagfix.model.mitl.model import COMMON, RARE, Family
from tagfix.model.mitl.noise.chances import Noise, PooledPrior
from tagfix.model.mitl.noise.fit import Fitting, fit_noise
from tagfix.model.mitl.noise.per_tag import PerTagFitting
from tagfix.model.mitl.noise.per_view import ViewProbabilities, fit_view_probabilities
from tagfix.model.mitl.noise.sampling import PairSample, draw
from tagfix.model.mitl.noise.shared import SharedFitting
from tagfix.model.mitl.posterior import Posterior, TagSums, answered_pairs, find_pairs
from tagfix.model.mitl.prepared import Prepared
from tagfix.model.mitl.scores.content import Source, kept_if_small
from tagfix.model.mitl.scores.kinds import OTHER_TAGS, TAGS, ScoreId
from tagfix.model.mitl.scores.lifts import Lifted, Rates
from tagfix.model.mitl.scores.mss2k import Training, classify
from tagfix.model.mitl.scores.names import NameFit, common_part, fit_names
from tagfix.model.mitl.scores.other_tags import FrequentTags, fit_other_tags
from tagfix.model.mitl.taught import Lessons
from tagfix.progress import Progress
from tagfix.workers import Workers


@dataclass
class SharedFit:
    """What the tags have in common. The first batches fill it in, and then one tag can be learned alone."""

    priors: dict[tuple[str, str], PooledPrior] = field(default_factory=dict)
    """By family, and by what the scores rest on: the `content`, or `everything`."""
    frequent: FrequentTags | None = None
    keep_rate: float | None = None
    """The logit of k of a typical common tag."""
    common_name: np.ndarray | None = None
    support: dict[str, np.ndarray] = field(default_factory=dict)
    """By family: how well each strength of correction fits the verdicts."""


class Learned(NamedTuple):
    pairs: Pairs
    sums: TagSums
    family: Family


@dataclass
class Pipeline:
    prepared: Prepared
    shared: SharedFit
    tagging: Tagging
    plan: Plan
    views: tuple[str, ...]
    names: NameEvidence | None
    earlier: Pairs | None
    step: int
    workers: Workers
    progress: Progress
    name_fit: NameFit | None = None

    def learn(self, columns: np.ndarray, family: str) -> Learned:
        work, chosen = (self.workers, self.progress), self.tagging.select(columns)
        names, name_fit = self._names(columns, family)
        content, peaks = self.prepared.regress(chosen, names, *work)
        rates = Rates.of(chosen) if family == RARE else None
        source, planes = kept_if_small(content, *work), dict(content.planes)
        if rates:
            peaks = np.maximum(peaks - chosen.rates, 0.01) / np.sqrt(rates.smoothed())

        def calibrate(raw: Source, stage: str) -> tuple[Source, PairSample, Noise]:
            scaled = kept_if_small(Lifted(raw, rates, name_fit) if rates else raw, *work)
            sample = draw(scaled, self.prepared.priorities, peaks, *work)
            return scaled, sample, self._fit(sample, chosen, family, stage)

        frequent = self.shared.frequent.columns if self.shared.frequent else self.plan.frequent
        if TAGS in self.views:
            scaled, _, by_content = calibrate(source, "content")
            source = context = fit_other_tags(
                source, scaled, by_content, columns, self.shared.frequent or frequent, *work
            )
            self.shared.frequent, planes[OTHER_TAGS] = context.frequent, context.planes[0].T
        if self.prepared.views and "margin" not in self.prepared.without:
            views = {name: pooled.view for name, pooled in content.views.items()}
            held_out = reduce(Groups.joined, (pooled.groups for pooled in content.views.values()))
            training = Training.of(
                views, self.tagging, frequent, held_out, self.prepared.priorities, self.prepared.settings
            )
            # With a selective tagger most positive weights are guesses, and training on them loses examples.
            selective = any(prior.selective.holds for prior in self.shared.priors.values())
            weights = None if selective else self.earlier
            source = classified = classify(source, training, columns, weights, family == RARE, *work)
            planes |= _mean_planes(classified.planes)
        source, sample, noise = calibrate(source, "everything")
        view_probabilities = fit_view_probabilities(sample, noise, self.views, family == RARE, *work)
        del sample
        pairs, sums = self._find_pairs(source, columns, noise, view_probabilities, family)
        stored = Family.of(
            columns, planes, noise.scales, view_probabilities, (rates, name_fit) if rates else None
        )
        return Learned(pairs, sums, stored)

    def _fit(self, sample: PairSample, chosen: Tagging, family: str, stage: str) -> Noise:
        shared, without, overrides = self.shared, self.prepared.without, dict(self.prepared.settings.assume)
        fitting: Fitting
        if family == COMMON:
            fitting = PerTagFitting(sample, chosen, without, self.workers, self.progress)
        else:
            fitting = SharedFitting(sample, shared.keep_rate, without)
            if common := shared.priors.get((COMMON, stage)):
                overrides["selective"] = common.selective.holds
        noise, shared.priors[family, stage] = fit_noise(
            fitting, shared.priors.get((family, stage)), overrides
        )
        if family == COMMON and shared.keep_rate is None:
            keep_rates = noise.keep_rate(fitting.evidence, sample.slots)
            shared.keep_rate = float(np.median(sample.mean(keep_rates, sample.labels.given)))
        return noise

    def _find_pairs(
        self, source: Source, columns: np.ndarray, noise: Noise, views: ViewProbabilities, family: str
    ) -> tuple[Pairs, TagSums]:
        work, settings, support = (self.workers, self.progress), self.prepared.settings, self.shared.support
        confusion = fit_confusion(source, noise, self.progress) if source.tagging.classes.sum() > 1 else None
        similarity = self.prepared.similarity(self.tagging.given) if source.tagging.answers.nnz else None
        seed = settings.seed, self.step
        lessons = None
        if source.tagging.from_scratch.any():
            points = self.prepared.similarity(self.tagging.given).points
            lessons = Lessons.of(source.tagging, columns, points, self.names) if points.size else None
        posterior = Posterior(
            source, columns, noise, views, confusion, similarity, settings.mode, seed, lessons
        )
        corrections: dict[int, Correction] = {}
        if similarity is not None and "corrections" not in self.prepared.without:
            answered = answered_pairs(posterior, self.prepared.priorities, *work)
            corrections, support[family] = fit_corrections(answered, similarity, support.get(family), *work)
        return find_pairs(posterior, corrections, *work)

    def _names(self, columns: np.ndarray, family: str) -> tuple[NameEvidence | None, NameFit | None]:
        if self.names is None:
            return None, None
        if family == COMMON:
            return NameEvidence(self.names.images, self.names.tags[columns]), None
        if self.shared.common_name is None:
            self.shared.common_name = common_part(self.names)
        names, tagging = self.names.tags - self.shared.common_name, self.tagging
        if self.name_fit is None:
            examples = tagging.targets * tagging.shares[:, None]
            self.name_fit = fit_names(self.names.images, names, examples, Rates.of(tagging).smoothed())
        return NameEvidence(self.names.images, names[columns]), self.name_fit.take(columns)


def _mean_planes(planes: dict[ScoreId, np.ndarray]) -> dict[ScoreId, np.ndarray]:
    """For new images, the folds' classifiers are averaged."""
    return {score_id: folds.mean(axis=0) for score_id, folds in planes.items() if score_id.view != TAGS}
