"""What an iteration learned, ready for the live ranking, Why and `predict`."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from tagfix.keys import tag_span
from tagfix.learning.frame import Frame
from tagfix.learning.labels import with_verdicts
from tagfix.learning.outcomes import frame_pairs, stored_outcome, stored_pairs
from tagfix.learning.setup import Setup
from tagfix.methods import KEEP_WEIGHTS
from tagfix.model.contract import Labels, Model, Outcome, Pairs, Scorer, TagFigures
from tagfix.model.outcomes import no_pairs
from tagfix.model.posterior import Posterior
from tagfix.model.steps import in_key_order
from tagfix.progress import Progress
from tagfix.store.current_pairs import current_suggestions
from tagfix.store.iterations import StoredIteration
from tagfix.store.state import State
from tagfix.store.stored_pairs import StoredPairs
from tagfix.workers import Workers


class Learned:
    """It outlives verdicts, but no other change of the project. Rows and columns are the frame's."""

    def __init__(self, setup: Setup, frame: Frame, iteration: StoredIteration | None) -> None:
        self.setup, self.frame, self.iteration = setup, frame, iteration
        self.stored = current_suggestions(iteration, frame.state.given).pairs

    def serves(self, state: State, iteration: StoredIteration | None) -> bool:
        own = self.frame.state
        same = iteration is self.iteration and state.given is own.given and state.decisions is own.decisions
        return same and state.vocabulary == own.vocabulary

    @property
    def fits_features(self) -> bool:
        """Stored weights are of use only with the features that they were learned on."""
        if self.iteration is None or self.setup.settings.method not in KEEP_WEIGHTS:
            return True
        return self.iteration.signature == self.setup.built.signature

    @cached_property
    def labels(self) -> Labels:
        return self.setup.labels(self.frame, Progress())

    @cached_property
    def outcome(self) -> Outcome:
        """Without its pairs, which are many: see `pairs_of`."""
        if self.iteration:
            return stored_outcome(
                self.iteration, self.frame, self.stored.take(slice(0)), self.iteration.has_model
            )
        tags = len(self.frame.tag_ids)
        return Outcome(0, (), no_pairs(0), TagFigures.unlearned(tags, 0), Model())

    @cached_property
    def scorer(self) -> Scorer:
        """It knows the verdicts that the iteration knew."""
        position = self.iteration.position if self.iteration else 0
        labels = with_verdicts(self.labels, self.frame, self.frame.state, position)
        outcome = self.outcome
        if labels.annotations:  # Only then is the evidence fitted to the chances.
            outcome = replace(outcome, pairs=frame_pairs(self.stored, self.frame))
        return self.setup.learner(self.frame).method.scorer(labels, outcome, Workers(1), Progress())

    def posterior(self, state: State) -> Posterior:
        labels = with_verdicts(self.labels, self.frame, state)
        return self.setup.learner(self.frame).posterior(labels, self.outcome, Workers(1), Progress())

    def first_pairs(self, rows: np.ndarray, column: int) -> StoredPairs:
        """The scorer's own chances for a tag on some images, in the iteration's views."""
        return stored_pairs(self.scorer.pairs(rows, np.full(len(rows), column)), self.frame)

    def pairs_of(self, columns: np.ndarray) -> Pairs:
        """The stored pairs of these sorted columns, in the order of their keys."""
        spans = [tag_span(self.stored.keys, tag) for tag in self.frame.tag_ids[columns].tolist()]
        pairs = StoredPairs.concatenated([self.stored.take(span) for span in (slice(0), *spans)])
        return in_key_order(frame_pairs(pairs, self.frame))
