"""Learns on some of the images: those that are not excluded, or that are encoded so far."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tagfix.keys import pick, places_of
from tagfix.methods import method_class
from tagfix.model.contract import Labels, Outcome, Verdicts, View
from tagfix.model.outcomes import take
from tagfix.progress import Progress
from tagfix.settings import Settings
from tagfix.workers import Workers


class OnSubset:
    """The settings' method. It takes and gives the rows of all images, and sees only the `chosen` ones."""

    def __init__(self, views: Mapping[str, View], settings: Settings, chosen: np.ndarray) -> None:
        self.chosen = chosen
        self._rows = rows = np.flatnonzero(chosen)
        self._places = places_of(rows, len(chosen))
        if not chosen.all():
            views = {name: View(view.features[rows], view.present[rows]) for name, view in views.items()}
        self._method = method_class(settings.method)(views, settings)

    def iterate(
        self,
        labels: Labels,
        previous: Outcome | None,
        workers: Workers,
        progress: Progress,
        only: np.ndarray | None,
    ) -> Outcome:
        if self.chosen.all():
            return self._method.iterate(labels, previous, workers, progress, only)
        previous = previous and _moved(previous, self._places, self._rows)
        outcome = self._method.iterate(self._narrowed(labels), previous, workers, progress, only)
        return _moved(outcome, self._rows, self._places)

    def _narrowed(self, labels: Labels) -> Labels:
        rows, verdicts = self._rows, labels.verdicts
        verdicts = Verdicts(*(part[self.chosen[verdicts.rows]] for part in vars(verdicts).values()))
        return replace(
            labels,
            given=labels.given[rows],
            verdicts=replace(verdicts, rows=self._places[verdicts.rows]),
            names=labels.names and replace(labels.names, images=labels.names.images[rows]),
            bags=None if labels.bags is None else np.unique(labels.bags[rows], return_inverse=True)[1],
        )


def _moved(outcome: Outcome, new_rows: np.ndarray, old_rows: np.ndarray) -> Outcome:
    """`new_rows` has the new place of each old row, and `old_rows` the reverse. Either may hold -1."""
    pairs = take(outcome.pairs, new_rows[outcome.pairs.rows] >= 0)
    per_image = {name: pick(array, old_rows, 0) for name, array in outcome.model.per_image.items()}
    return replace(
        outcome,
        pairs=replace(pairs, rows=new_rows[pairs.rows]),
        model=replace(outcome.model, per_image=per_image),
    )
