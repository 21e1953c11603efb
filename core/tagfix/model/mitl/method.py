"""The default method as the engine sees it: which tags are learned, and the outcome of an iteration."""

from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from tagfix.model.assumptions import as_arrays
from tagfix.model.contract import Labels, Model, NameEvidence, Outcome, Prediction, View
from tagfix.model.mitl import figures, prediction
from tagfix.model.mitl import model as stored
from tagfix.model.mitl.families import Plan
from tagfix.model.mitl.labels import Tagging
from tagfix.model.mitl.model import Family
from tagfix.model.mitl.pipeline import Pipeline, SharedFit
from tagfix.model.mitl.posterior import TagSums
from tagfix.model.mitl.prepared import Prepared
from tagfix.model.mitl.scores.kinds import NAME, TAGS, VOTE
from tagfix.model.outcomes import join, splice, take
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers


@dataclass
class _Known:
    """What was learned from these given tags so far."""

    tagging: Tagging
    views: tuple[str, ...]
    sums: np.ndarray
    quality: np.ndarray
    learned: np.ndarray
    shared: SharedFit = field(default_factory=SharedFit)
    families: dict[str, Family] = field(default_factory=dict)

    @classmethod
    def nothing(cls, tagging: Tagging, views: tuple[str, ...]) -> "_Known":
        tags = tagging.given.shape[1]
        sums, quality = np.zeros((len(TagSums._fields), tags)), np.zeros((tags, len(views)), np.float32)
        return cls(tagging, views, sums, quality, np.zeros(tags, bool))

    def holds_for(self, tagging: Tagging, views: tuple[str, ...]) -> bool:
        """Classes compete for an image, so none can be learned alone."""
        own = self.tagging
        if not self.shared.priors or tagging.classes.any() or self.views != views:
            return False
        if [each.holds for each in own.assumptions] != [each.holds for each in tagging.assumptions]:
            return False
        return own.given.shape == tagging.given.shape and not (own.given != tagging.given).nnz

    def without(self, tags: np.ndarray) -> "_Known":
        """A copy, so that a cancelled iteration leaves this as it is."""
        shared = copy(self.shared)
        shared.priors, shared.support = dict(shared.priors), dict(shared.support)
        families = {name: family.take(~tags[family.columns]) for name, family in self.families.items()}
        sums, quality = self.sums.copy(), self.quality.copy()
        return _Known(self.tagging, self.views, sums, quality, self.learned & ~tags, shared, families)


class Mitl:
    def __init__(self, views: Mapping[str, View], settings: Settings, without: Collection[str] = ()) -> None:
        """`without` leaves out kinds of score, `kernel`, `context` or `care`, to measure what each adds."""
        self._views, self._settings, self._without = views, settings, without
        self._prepared: Prepared | None = None
        self._known: _Known | None = None

    def iterate(
        self,
        labels: Labels,
        previous: Outcome | None,
        workers: Workers,
        progress: Progress,
        only: np.ndarray | None = None,
    ) -> Outcome:
        """`only` is quick after an iteration by this object. Before one, it takes as long as all the tags."""
        images, tags = labels.given.shape
        if self._prepared is None:
            self._prepared = Prepared(self._views, images, self._settings, self._without, workers, progress)
        tagging = Tagging.of(labels, self._prepared.twins, self._settings.assume)
        views = self._view_names(self._prepared, tagging, labels.names)
        partial = only is not None and previous is not None and previous.views == views
        wanted = np.isin(np.arange(tags), only) if partial and only is not None else np.ones(tags, bool)
        if partial and self._known is not None and self._known.holds_for(tagging, views):
            known, relearned = self._known.without(wanted), wanted
        else:
            known, relearned = _Known.nothing(tagging, views), np.ones(tags, bool)

        earlier, step = (previous.pairs, previous.step + 1) if previous else (None, 1)
        plan = Plan.of(tagging, named=labels.names is not None, seen=bool(self._prepared.views))
        pipeline = Pipeline(
            self._prepared, known.shared, tagging, plan, views, labels.names, earlier, step, workers, progress
        )
        parts = [figures.overruled(tagging, np.flatnonzero(~plan.learned), len(views))]
        for name, columns in plan.batches(relearned):
            pairs, known.sums[:, columns], family = pipeline.learn(columns, name)
            known.learned[columns], known.quality[columns] = True, family.arrays["quality"]
            known.families[name] = known.families.get(name, Family()).joined(
                family.take(tagging.trainable[columns])
            )
            parts.append(pairs)
        self._known = known
        pairs = join(parts)
        pairs = take(pairs, wanted[pairs.columns])
        of_tags = figures.describe(
            pairs, earlier, tagging, known.learned, TagSums(*known.sums), known.quality
        )
        spliced = splice(
            np.flatnonzero(wanted), [pairs], [take(of_tags, wanted)], previous if partial else None
        )
        per_tag = {"learned": known.learned, "missing": of_tags.missing_rate, "wrong": of_tags.wrong_rate}
        return Outcome(step, views, *spliced, self._model(self._prepared, known, tagging, per_tag))

    @staticmethod
    def predict(
        model: Model,
        views: Mapping[str, View],
        names: NameEvidence | None = None,
        given: sparse.csr_array | None = None,
    ) -> Prediction:
        return prediction.predict(model, views, names, given)

    def _model(
        self, prepared: Prepared, known: _Known, tagging: Tagging, per_tag: dict[str, np.ndarray]
    ) -> Model:
        shared = stored.of_features(prepared.views, known.views, self._settings.mode)
        selective = [
            prior.selective for (_, stage), prior in known.shared.priors.items() if stage != "content"
        ]
        shared |= as_arrays([*tagging.assumptions, *([] if tagging.classes.any() else selective[:1])])
        per_tag = {name: np.nan_to_num(values) for name, values in per_tag.items()}
        per_tag["rates"] = (known.sums[0] / max(len(tagging.counts), 1)).astype(np.float32)
        if (frequent := known.shared.frequent) is not None:
            per_tag["company_place"] = np.zeros(len(known.learned), np.int32)
            per_tag["company_place"][frequent.columns] = 1 + np.arange(len(frequent.columns))
        if known.shared.common_name is not None:
            shared["common_name"] = known.shared.common_name
        return stored.with_families(Model(shared, per_tag), known.families)

    def _view_names(
        self, prepared: Prepared, tagging: Tagging, names: NameEvidence | None
    ) -> tuple[str, ...]:
        derived = {
            TAGS: tagging.trainable.sum() > 1
            and not tagging.classes.any()
            and "context" not in self._without,
            VOTE.view: prepared.neighbours is not None,
            NAME.view: names is not None,
        }
        own = [name for name in self._views if name in prepared.views]
        return (*own, *(name for name in derived if derived[name]))
