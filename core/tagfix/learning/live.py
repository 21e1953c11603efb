"""Chances that already follow the verdicts and rules which no iteration has learned from yet.

They come from the iteration's own posterior, so without such news they are the stored ones.
"""

import threading
from functools import partial

import numpy as np

from tagfix.encoders import BuiltViews
from tagfix.keys import holds, tag_span, tags_of
from tagfix.learning.features import Features
from tagfix.learning.frame import Frame
from tagfix.learning.labels import counted_answers
from tagfix.learning.learned import Learned
from tagfix.learning.outcomes import stored_pairs
from tagfix.learning.setup import Setups
from tagfix.model.contract import Pairs
from tagfix.model.outcomes import join
from tagfix.model.posterior import Posterior
from tagfix.model.steps import before_rules, in_key_order
from tagfix.progress import Progress
from tagfix.review.taught_tags import taught_tags
from tagfix.rules.graph import rule_graph
from tagfix.settings import Settings
from tagfix.store.current_pairs import current_suggestions
from tagfix.store.iterations import StoredIteration
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.store.stored_pairs import StoredPairs
from tagfix.workers import run_at_low_priority


class Live:
    def __init__(self, store: Store, features: Features, setups: Setups) -> None:
        self._store, self._features, self._setups = store, features, setups
        self._lock = threading.RLock()
        self._learned: Learned | None = None
        self._corrected: dict[int, tuple[bytes, Pairs]] = {}
        """By column: its answers, and its pairs after them."""

    def at_hand(self, state: State, iteration: StoredIteration | None, progress: Progress) -> Learned | None:
        """None if the features are still being encoded."""
        built = self._features.at_hand(state, self._settings_of(iteration), progress)
        return self._learned_on(built, state, iteration) if built else None

    def wait_for(self, state: State, iteration: StoredIteration, progress: Progress) -> Learned:
        return self._learned_on(
            self._features.get(state, self._settings_of(iteration), progress), state, iteration
        )

    def _settings_of(self, iteration: StoredIteration | None) -> Settings:
        return self._store.resolved(iteration.summary.settings) if iteration else self._store.settings

    def _learned_on(self, built: BuiltViews, state: State, iteration: StoredIteration | None) -> Learned:
        with self._lock:
            known = self._learned
            if not (known and known.setup.built is built and known.serves(state, iteration)):
                frame = Frame.to_learn_on(state)
                known = self._learned = Learned(
                    self._setups.get(built, self._settings_of(iteration), frame), frame, iteration
                )
                self._corrected = {}
            return known

    def pairs(self, state: State, iteration: StoredIteration | None, tag: int | None) -> StoredPairs:
        """The iteration's pairs, of one tag or all, with new chances wherever there is news."""
        pairs = current_suggestions(iteration, state.given).pairs
        if len(news := _tags_with_news(state, iteration)):
            with self._lock:
                if (learned := self.at_hand(state, iteration, Progress())) and len(learned.frame.image_ids):
                    pairs = run_at_low_priority(partial(self._revised, learned, state, news, tag))
        return pairs if tag is None else pairs.take(tag_span(pairs.keys, tag))

    def _revised(self, learned: Learned, state: State, news: np.ndarray, tag: int | None) -> StoredPairs:
        frame, posterior = learned.frame, learned.posterior(state)
        changed = frame.column_of[news][frame.column_of[news] >= 0]
        columns = posterior.linked(changed)
        if tag is not None:
            columns = np.intersect1d(columns, posterior.linked(np.flatnonzero(frame.tag_ids == tag)))
        if not len(columns):
            return learned.stored
        parts = [self._after_verdicts(learned, posterior, each) for each in np.intersect1d(columns, changed)]
        parts.append(before_rules(learned.pairs_of(np.setdiff1d(columns, changed))))
        revised = stored_pairs(posterior.constrain(in_key_order(join(parts)), columns), frame)
        revised = revised.take(np.flatnonzero(holds(state.given.keys, revised.keys) == revised.given))
        return learned.stored.with_tags(frame.tag_ids[columns], revised)

    def _after_verdicts(self, learned: Learned, posterior: Posterior, column: int) -> Pairs:
        """Each tag is weighed by itself, so that its chances do not depend on what else was asked for."""
        answers, columns = posterior.labels.answers, np.array([column])
        own = answers.columns == column
        basis = b"".join(each[own].tobytes() for each in vars(answers).values())
        if (known := self._corrected.get(column)) is None or known[0] != basis:
            pairs = learned.pairs_of(columns)
            known = self._corrected[column] = basis, posterior.weighed(pairs, columns).correct(pairs, columns)
        return known[1]


def _tags_with_news(state: State, iteration: StoredIteration | None) -> np.ndarray:
    """The ids of those with later or undone verdicts, and of those that a later decision may touch."""
    position = iteration.position if iteration else -1
    answers, decided = counted_answers(state), state.decided
    later = [rows["key"][rows["position"] > position] for rows in (answers, decided)]
    if iteration:
        pinned = iteration.pinned["keys"]
        undone = (state.answers(pinned) != iteration.pinned["present"]) & ~holds(state.catalog.absent, pinned)
        later.append(pinned[undone])
    tags = [tags_of(keys) for keys in later]
    decided_since = any(each.position > position for each in state.log.decisions[-1:])
    if decided_since or (state.log.inactive and state.log.position > position):
        stored = current_suggestions(iteration, state.given).pairs
        tags += [
            taught_tags(state),
            rule_graph(state).tags,
            tags_of(stored.keys[np.abs(stored.terms[:, -1]) > 0]),
        ]
    return np.unique(np.concatenate(tags))
