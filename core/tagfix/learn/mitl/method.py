"""The default method as the engine sees it: which tags are learned, and the outcome of an iteration."""

from collections.abc import Collection, Mapping

import numpy as np
from scipy import sparse

from tagfix.learn.contract import Labels, Model, NameEvidence, Outcome, Prediction, View
from tagfix.learn.mitl import figures, prediction
from tagfix.learn.mitl.labels import Tagging
from tagfix.learn.mitl.pipeline import SharedFit, learn
from tagfix.learn.mitl.prepared import Prepared
from tagfix.learn.mitl.scores.kinds import NAME, TAGS, VOTE
from tagfix.learn.outcomes import join, splice, take
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers


class Mitl:
    def __init__(self, views: Mapping[str, View], settings: Settings, without: Collection[str] = ()) -> None:
        """`without` leaves out kinds of score, `kernel`, `context` or `care`, to measure what each adds."""
        self._views, self._settings, self._without = views, settings, without
        self._prepared: Prepared | None = None
        self._shared_fit: SharedFit | None = None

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
        shared_fit, columns = self._shared_fit, np.flatnonzero(tagging.learnable & wanted)
        if not partial or shared_fit is None or not shared_fit.holds_for(tagging, views):
            shared_fit = SharedFit.none(self._prepared, tagging, views)
            columns = np.flatnonzero(tagging.learnable)

        earlier = None if previous is None else previous.pairs
        parts = [figures.overruled(tagging, np.flatnonzero(~tagging.learnable), len(views))]
        if len(columns):
            found, shared_fit = learn(
                self._prepared, shared_fit, tagging, columns, labels.names, earlier, workers, progress
            )
            parts.append(found)
        self._shared_fit = shared_fit = shared_fit.of_learnable(tagging)
        pairs = join(parts)
        pairs = take(pairs, wanted[pairs.columns])
        of_tags = take(figures.describe(pairs, earlier, tagging, shared_fit.model, len(views)), wanted)
        spliced = splice(np.flatnonzero(wanted), [pairs], [of_tags], previous if partial else None)
        return Outcome(previous.step + 1 if previous else 1, views, *spliced, shared_fit.model)

    @staticmethod
    def predict(
        model: Model,
        views: Mapping[str, View],
        names: NameEvidence | None = None,
        given: sparse.csr_array | None = None,
    ) -> Prediction:
        return prediction.predict(model, views, names, given)

    def _view_names(
        self, prepared: Prepared, tagging: Tagging, names: NameEvidence | None
    ) -> tuple[str, ...]:
        derived = {
            TAGS: tagging.learnable.sum() > 1
            and not tagging.classes.any()
            and "context" not in self._without,
            VOTE.view: prepared.neighbours is not None,
            NAME.view: names is not None,
        }
        own = [name for name in self._views if name in prepared.views]
        return (*own, *(name for name in derived if derived[name]))
