"""The default method. An MITL iteration fits the evidence to the current weights, estimates the sources'
rates again, and keeps the pairs that may be errors. Their chances P give the next weights, y = 2P − 1."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from tagfix.model.assumptions import as_arrays
from tagfix.model.contract import (
    KEPT_ERROR,
    Labels,
    Model,
    NewImages,
    Outcome,
    Pairs,
    Prediction,
    TagFigures,
    View,
)
from tagfix.model.evidence.base import NAME, NEIGHBOURS, REGIONS, TAGS, Task
from tagfix.model.evidence.other_tags import LEAST_EXAMPLES, frequent_tags
from tagfix.model.features.prepared import Prepared
from tagfix.model.new_tags import is_new
from tagfix.model.noise.model import NoiseModel, Shared
from tagfix.model.noise.opinions import NameOpinion
from tagfix.model.numerics import blocks, sigmoid
from tagfix.model.outcomes import in_mode, join, no_pairs, splice
from tagfix.model.questions import probe_chances
from tagfix.model.sources.reviewers import stored_slips
from tagfix.model.training import Training
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers

BATCH_TAGS = 1000
LEAST_IMAGES = 20
"""Of a collection in which tags with one or two examples are learned."""
SCARCE_PAIRS = 20_000_000
"""The most images × tags that are spent on those."""


class Mitl:
    def __init__(self, views: Mapping[str, View], settings: Settings) -> None:
        self._views, self._settings, self._generations = views, settings, count()
        self._prepared: Prepared | None = None
        self._last: tuple[Model, MitlScorer] | None = None

    def iterate(
        self,
        labels: Labels,
        previous: Outcome | None,
        workers: Workers,
        progress: Progress,
        only: np.ndarray | None = None,
    ) -> Outcome:
        scorer, step = (
            self._scorer(labels, previous, workers, progress, only is not None),
            previous.step + 1 if previous else 1,
        )
        training, tags = scorer.training, labels.given.shape[1]
        # Classes compete for an image, so none can be learned alone.
        if (
            only is None
            or not (previous and previous.views == scorer.views and scorer.shared)
            or training.classes.strength
        ):
            only, previous, scorer.shared = np.arange(tags), None, None
        learned = np.intersect1d(only, np.flatnonzero(scorer.learned))
        columns = [*_batches(learned, training), np.setdiff1d(only, learned)]
        found = [scorer.learn(batch, step) for batch in columns[:-1]]
        found.append((no_pairs(len(scorer.views)), TagFigures.unlearned(len(columns[-1]), len(scorer.views))))
        pairs, figures = splice(
            np.concatenate(columns), [each[0] for each in found], [each[1] for each in found], previous
        )
        beliefs = [training.classes, training.tagger.unlooked, training.twinned]
        assumptions = [each.assumption for each in beliefs] + (
            [scorer.shared.selective] if scorer.shared else []
        )
        model = Model(as_arrays(assumptions) | (scorer.shared.as_arrays() if scorer.shared else {}))
        model.shared.update(class_strength=np.array(training.classes.strength), spreads=np.array(True))
        self._last = model, scorer
        return Outcome(step, scorer.views, pairs, figures, model)

    def scorer(self, labels: Labels, outcome: Outcome, workers: Workers, progress: Progress) -> "MitlScorer":
        """Only the pool is stored. What else a question needs is learned again, one tag at a time."""
        if (last := self._last) and last[0] is outcome.model:
            return last[1]
        scorer = self._scorer(labels, outcome, workers, progress, True)
        scorer.views = outcome.views
        return scorer

    def _scorer(
        self, labels: Labels, previous: Outcome | None, workers: Workers, progress: Progress, continues: bool
    ) -> "MitlScorer":
        if self._prepared is None:
            self._prepared = Prepared(
                self._views, labels.given.shape[0], self._settings.seed, workers, progress
            )
        last = self._last[1].training if self._last and continues else None
        if (
            last
            and last.labels.given.shape == labels.given.shape
            and not (last.labels.given != labels.given).nnz
        ):
            generation = last.generation
        else:
            generation = next(self._generations)
        stored = previous.model.shared if previous else {}
        training = Training.of(
            labels,
            self._prepared,
            self._settings,
            previous.pairs if previous else None,
            stored_slips(stored),
            generation,
        )
        return MitlScorer(training, workers, progress, Shared.from_arrays(stored))


@dataclass
class MitlScorer:
    training: Training
    workers: Workers
    progress: Progress
    shared: Shared | None
    _models: list[NoiseModel] = field(default_factory=list)
    """The first batch's, and the latest."""

    def __post_init__(self) -> None:
        training, labels = self.training, self.training.labels
        self.learned = _learned(training)
        derived = {
            TAGS: len(frequent_tags(training)) > 1,
            NEIGHBOURS: training.prepared.neighbours is not None,
            NAME: labels.names is not None,
            REGIONS: labels.names is not None and labels.names.regions.count > 1,
        }
        self.views = (*training.prepared.shown_order, *filter(derived.get, derived), *labels.scores)

    def learn(self, columns: np.ndarray, step: int) -> tuple[Pairs, TagFigures]:
        """The pairs of these tags that may be errors, with some probes and all that have an answer."""
        model, sample = NoiseModel.fit(self._task(columns), self.shared)
        self.shared, self._models = model.shared, [*self._models[:1], model]
        figures, settings, tasks = (
            TagFigures.unlearned(len(columns), len(self.views)),
            self.training.settings,
            model.batch.blocks(),
        )
        figures.learned[:], figures.view_quality[:] = True, model.view_quality(sample, self.views)
        for opinion in model.opinions:
            if isinstance(opinion, NameOpinion):
                figures.seen_by_name[:] = opinion.blind_spots
        del sample
        results = self.workers.map(_keep, (model, self.views, settings.mode, (settings.seed, step)), tasks)
        pairs, errors = zip(*self.progress.track("Finding errors", results, len(tasks)), strict=True)
        figures.expected_missing[:], figures.expected_wrong[:] = np.sum(errors, axis=0)
        return join(list(pairs)), figures

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> Pairs:
        parts = [no_pairs(len(self.views))]
        for model in self._models_for(np.unique(columns)):
            own = np.isin(columns, model.batch.columns)
            images, places = np.unique(rows[own], return_inverse=True)
            slots = np.searchsorted(model.batch.columns, columns[own])
            for block in blocks(len(images), model.batch.blocks()[0].stop):
                inside = (places >= block.start) & (places < block.stop)
                at = places[inside] - block.start, slots[inside]
                parts.append(model.pairs(images[block], model.chances(images[block]), at, self.views))
        return join(parts)

    def view_logits(self, name: str, view: View, column: int) -> np.ndarray | None:
        model, slot = self._model_of(column)
        return model.view_logits(name, view)[:, slot] if name in model.alone else None

    def tag_effects(self, row: int, column: int) -> dict[int, float]:
        model, slot = self._model_of(column)
        return model.tag_effects(row, slot)

    def predict(self, images: NewImages) -> Prediction:
        presence = np.full((images.count, len(self.learned)), np.nan, np.float32)
        views: dict[str, np.ndarray] = {}
        for model in self._models_for(np.flatnonzero(self.learned)):
            columns = model.batch.columns
            predicted = model.predict(self._task(columns), images)
            presence[:, columns] = predicted.presence
            for name, chances in predicted.view_presence.items():
                views.setdefault(name, np.full_like(presence, np.nan))[:, columns] = chances
        return Prediction(presence, views)

    def _task(self, columns: np.ndarray) -> Task:
        return Task(self.training, columns, self.workers, self.progress)

    def _model_of(self, column: int) -> tuple[NoiseModel, int]:
        (model,) = self._models_for(np.array([column]))
        return model, int(np.searchsorted(model.batch.columns, column))

    def _models_for(self, columns: np.ndarray) -> Iterator[NoiseModel]:
        """Each of the columns is in exactly one of them."""
        columns = columns[self.learned[columns]]
        for model in list(self._models):
            if np.isin(columns, model.batch.columns).any():
                columns = np.setdiff1d(columns, model.batch.columns)
                yield model
        if len(columns) and (self.training.classes.strength or not self.shared):
            columns = np.flatnonzero(self.learned)
        for batch in _batches(columns, self.training):
            model = NoiseModel.fit(self._task(batch), self.shared)[0]
            self.shared, self._models = model.shared, [*self._models[:1], model]
            yield model


def _learned(training: Training) -> np.ndarray:
    """(tags,): which get first chances. The others have too few examples, or are new."""
    examples, images = training.examples, len(training.weights)
    least = LEAST_EXAMPLES
    if (
        (training.prepared.views or training.labels.scores)
        and images >= LEAST_IMAGES
        and not training.classes.strength
    ):
        affordable = [
            each
            for each in (1, 2)
            if images * np.sum((examples >= each) & (examples < least)) <= SCARCE_PAIRS
        ]
        least = min([*affordable, least])
    others = training.twins.ids.max(initial=0) + 1 - examples
    given_counts = np.diff(training.labels.given_by_tag.indptr)
    return (examples >= least) & (others >= LEAST_EXAMPLES) & ~is_new(given_counts, training.labels.asked)


def _batches(columns: np.ndarray, training: Training) -> list[np.ndarray]:
    """The pool is fitted to the first batch, so that has the frequent tags and a sample of the others."""
    keys = np.random.default_rng(0).random(len(columns)) - np.isin(columns, frequent_tags(training))
    size = max(len(columns), 1) if training.classes.strength else BATCH_TAGS
    return [np.sort(columns[np.argsort(keys)[part]]) for part in blocks(len(columns), size)]


def _keep(
    shared: tuple[NoiseModel, tuple[str, ...], str, tuple[int, int]], rows: slice
) -> tuple[Pairs, np.ndarray]:
    model, views, mode, seed = shared
    chances = model.chances(rows)
    given = chances.block.given
    errors, allowed = (
        np.abs(sigmoid(chances.logits) - given),
        in_mode(np.full(given.shape, 0.5), given, mode) != given,
    )
    draws = np.random.default_rng([*seed, rows.start]).random(given.shape, np.float32)
    probes = draws < probe_chances(given, sigmoid(chances.content), model.batch.rates)
    at = np.nonzero(allowed & ((errors >= KEPT_ERROR) | probes | (chances.block.reviewers != 0)))
    sums = np.array([(errors * (given == side)).sum(axis=0, dtype=float) for side in (False, True)])
    return model.pairs(np.arange(rows.start, rows.stop), chances, at, views), sums
