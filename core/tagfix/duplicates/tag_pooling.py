"""Which tags a picture has, going by all its copies."""

from contextlib import suppress

import numpy as np

from tagfix.errors import TagfixError
from tagfix.keys import find, images_of, pair_keys
from tagfix.review.replacements import has_classes
from tagfix.rules.graph import rule_graph
from tagfix.store.log import Answer
from tagfix.store.state import State
from tagfix.store.store import Store

LEAST_CLASSIFIED = 20
"""So many images with one tag each, and none with more, show that the tags are classes."""


class TagPooling:
    def __init__(self, store: Store) -> None:
        self._state, self._rules = store.state, rule_graph(store.state)
        counts = np.bincount(images_of(self._state.wanted))
        self._are_classes = counts.max(initial=0) == 1 and counts.sum() >= LEAST_CLASSIFIED
        with suppress(TagfixError):  # A damaged iteration must not cost a decision.
            self._are_classes |= has_classes(store.iterations.get())

    def pooled(self, images: np.ndarray, tags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each of these tags is there, and whether it is disputed by another that is.

        The latest verdict by eye on any copy decides, also against the tags that it excludes. Otherwise a tag
        is there, since tags are more often missing than wrong.
        """
        answers = np.array([self._latest_answer(pair_keys(images, tag)) for tag in tags.tolist()], int)
        confirmed = answers == Answer.YES
        there = confirmed | ((answers != Answer.NO) & ~self._excluded_by(tags, confirmed))
        return there, there & self._excluded_by(tags, there)

    def _latest_answer(self, keys: np.ndarray) -> int:
        seen = seen_verdicts(self._state, keys)
        return int(seen["answer"][seen["position"].argmax()]) if len(seen) else Answer.UNSURE

    def _excluded_by(self, tags: np.ndarray, present: np.ndarray) -> np.ndarray:
        if self._are_classes:
            return present.sum() > present
        keys = pair_keys(0, tags)
        return self._rules.leads_to(keys, self._rules.ruled_out_by(np.sort(keys[present])))


def seen_verdicts(state: State, keys: np.ndarray) -> np.ndarray:
    places = find(state.standing_keys, keys)
    verdicts = state.standing[np.sort(places[places >= 0])]
    return verdicts[verdicts["seen"] & (verdicts["answer"] <= Answer.YES)]
