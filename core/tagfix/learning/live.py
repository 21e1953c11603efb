"""Chances that already follow the verdicts which no iteration has learned from yet."""

import threading
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from tagfix.encoders import BuiltViews
from tagfix.keys import find, holds, images_of, pair_keys, pick, tag_span, tags_of, without
from tagfix.learning.features import Features
from tagfix.learning.frame import Frame
from tagfix.model.contract import KEPT_ERROR
from tagfix.model.gaussian_process import MOST_ANSWERS
from tagfix.model.mitl.corrections import Answered, fallback_chance, fit_alone
from tagfix.model.similarity import Similarity
from tagfix.model.teaching import Lesson, Name
from tagfix.progress import Progress
from tagfix.review.taught_tags import taught_tags
from tagfix.store.current_pairs import current_suggestions
from tagfix.store.decisions import new_tags
from tagfix.store.iterations import StoredIteration
from tagfix.store.log import Answer
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.store.stored_pairs import StoredPairs
from tagfix.workers import run_at_low_priority

REMEMBERED_TAGS = 64


@dataclass(eq=False)
class _Looks:
    """What is derived once from the features and the given tags."""

    built: BuiltViews
    frame: Frame
    seed: int
    name_scores: dict[str, np.ndarray | None] = field(default_factory=dict)

    @cached_property
    def similarity(self) -> Similarity:
        given = sparse.csr_array(self.frame.given, dtype=np.float32)
        return Similarity.of_views(list(self.built.views.values()), given, self.seed)


class Live:
    def __init__(self, store: Store, features: Features) -> None:
        self._store, self._features = store, features
        self._lock = threading.Lock()
        self._looks: _Looks | None = None
        self._ranked: dict[int, tuple[object, StoredPairs]] = {}

    def pairs(self, state: State, iteration: StoredIteration | None, tag: int | None) -> StoredPairs:
        """The iteration's pairs, of one tag or all, with new chances where there are new verdicts."""
        pairs = current_suggestions(iteration, state.given).pairs
        pairs = pairs if tag is None else pairs.take(tag_span(pairs.keys, tag))
        seen = state.decided[state.decided["seen"]]
        news = seen[seen["position"] > (iteration.position if iteration else -1)]
        taught = taught_tags(state)
        asked = np.unique(tags_of(news["key"])) if tag is None else np.array([tag])
        asked = asked[np.isin(asked, taught) | np.isin(asked, tags_of(news["key"]))]
        tags = [each for each in asked.tolist() if not state.is_left_out(each)][:REMEMBERED_TAGS]
        with self._lock:
            if not tags or not (looks := self._current_looks(state)):
                return pairs
            parts, start = [], 0
            for each in tags:
                span, answered = tag_span(pairs.keys, each), seen if each in taught else news
                answered = answered[tags_of(answered["key"]) == each]
                basis = iteration, answered.tobytes(), each in taught, new_tags(state).get(each)
                if (known := self._ranked.pop(each, None)) is None or known[0] != basis:
                    rank = self._taught if each in taught else _corrected
                    work = partial(rank, looks, state, each, pairs.take(span), answered)
                    known = basis, run_at_low_priority(work)
                self._ranked[each] = known
                parts += [pairs.take(slice(start, span.start)), known[1]]
                start = span.stop
            self._ranked = dict(list(self._ranked.items())[-REMEMBERED_TAGS:])
        return StoredPairs.concatenated([*parts, pairs.take(slice(start, None))])

    def _current_looks(self, state: State) -> _Looks | None:
        settings, known = self._store.settings, self._looks
        if (built := self._features.at_hand(state, settings, Progress())) is None:
            return None
        if not (known and known.built is built and known.frame.state.given is state.given):
            known = self._looks = _Looks(built, Frame(state), settings.seed)
            self._ranked = {}
        return known

    def _taught(
        self, looks: _Looks, state: State, tag: int, own: StoredPairs, answered: np.ndarray
    ) -> StoredPairs:
        given = state.given.keys[tag_span(state.given.keys, tag)]
        examples = without(given, answered["key"])
        rows = looks.frame.row_of[images_of(np.concatenate([answered["key"], examples]))]
        answers = np.concatenate([answered["answer"] == Answer.YES, np.ones(len(examples), bool)])
        rows, answers = rows[rows >= 0], answers[rows >= 0]
        points, scores = looks.similarity.points, self._name_scores(looks, state, tag)
        if self._store.settings.mode == "wrong" or (scores is None and not answers.any()):
            return own
        lesson = Lesson.of(points[rows], None if scores is None else scores[rows], answers)
        images = np.sort(looks.frame.image_ids)
        chances = lesson.chances(points, scores)[looks.frame.row_of[images]].astype(np.float32)
        keys = pair_keys(images, tag)
        places, held = find(own.keys, keys), holds(given, keys)
        errors = np.where(held, pick(own.error, places, 0), chances)
        pairs = StoredPairs(keys, held, errors, pick(own.view_presence, places, np.nan))
        return pairs.take(np.flatnonzero(errors >= KEPT_ERROR))

    def _name_scores(self, looks: _Looks, state: State, tag: int) -> np.ndarray | None:
        name = state.tags.names[tag]
        if (words := new_tags(state).get(tag) or name) not in looks.name_scores:
            names = self._features.names(state, looks.built, [name], self._store.settings, Progress())
            looks.name_scores[words] = (
                Name.all_of(names, np.arange(1))[0].scores(names.images) if names else None
            )
        return looks.name_scores[words]


def _corrected(looks: _Looks, state: State, tag: int, own: StoredPairs, answered: np.ndarray) -> StoredPairs:
    """Only the kept pairs move. The next iteration reaches the others."""
    answered = answered[np.argsort(answered["position"])[-MOST_ANSWERS:]]
    keys, row_of = np.ascontiguousarray(answered["key"]), looks.frame.row_of
    rate = pick(state.given.counts, np.array([tag]), 0).astype(np.float32) / len(looks.frame.image_ids)

    def chances(given: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        presence = np.abs(given - errors)
        return presence, fallback_chance(given, presence, rate)

    before = chances(holds(state.given.keys, keys), np.nan_to_num(own.errors_of(keys), nan=KEPT_ERROR / 2))
    verdicts = Answered(row_of[images_of(keys)], answered["answer"] == Answer.YES, *before)
    correction = fit_alone(verdicts, looks.similarity)
    covariances = looks.similarity.between(row_of[images_of(own.keys)], correction.rows)
    presence = correction.apply(covariances, *chances(own.given, own.error))
    return replace(own, error=np.abs(own.given - presence).astype(np.float32))
