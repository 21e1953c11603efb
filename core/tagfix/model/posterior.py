"""The one way from a pair's first chance to the one shown: the verdicts on similar images, then the rules.

An iteration, the live ranking, Why and `predict` all go through it. Each step records what it added to the
log-odds, so it can be taken off again, and Why can name it. A pair's own verdict is never applied here:
its chance is what all else says of it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tagfix.keys import find, holds, pair_keys, pick, tag_span, tags_of, union
from tagfix.model.contract import KEPT_ERROR, UNKEPT_ERROR, Labels, NewImages, Pairs, Prediction, Verdicts
from tagfix.model.corrections import (
    COLLECTION_SAY,
    GIVEN_TAG,
    NEW_TAG,
    Answered,
    Correction,
    fallback_chances,
)
from tagfix.model.features.looks import Looks
from tagfix.model.new_tags import UNKNOWN_RATE, first_chances, is_new
from tagfix.model.numerics import logit, sigmoid
from tagfix.model.outcomes import in_mode, join, no_pairs, take
from tagfix.model.rules import one_class_each, within_rules
from tagfix.model.sources import reviewers
from tagfix.model.steps import before_verdicts, in_key_order, moved
from tagfix.progress import Progress
from tagfix.settings import STEPS
from tagfix.workers import Workers

PASSED_OVER, PASSED_OVER_ANSWER, FEW_EXAMPLES = 5, -1.0, 6
"""So many random images count as a weak no for each yes that was volunteered, beyond a few."""
GIVEN_EXAMPLE = 2.5
"""The log-likelihood ratio with which a new tag's few given examples count as answers."""


@dataclass(frozen=True)
class Trust:
    """What an iteration found out about the verdicts. The live ranking goes on with it."""

    slips: Mapping[str, float] = field(default_factory=dict)
    """By reviewer."""
    support: Mapping[int, float] = field(default_factory=dict)
    """By column: how much better its verdicts fit errors that follow the content, as a log-likelihood."""
    class_strength: float = 0
    """How far each image is taken to have one class at most."""
    spreads: bool = False
    """Whether a verdict speaks for similar images. That needs first chances which have not seen it."""


@dataclass(frozen=True)
class _Column:
    """One tag on all the images."""

    first: Pairs
    given: np.ndarray
    presence: np.ndarray
    fallback: np.ndarray
    rows: np.ndarray
    """The answered images."""
    answered: Answered
    is_new: bool


@dataclass(frozen=True)
class Posterior:
    labels: Labels
    looks: Looks
    views: tuple[str, ...]
    learned: np.ndarray
    """(tags,): whether the method gave the tag first chances."""
    mode: str
    trust: Trust
    workers: Workers
    progress: Progress

    def __call__(self, pairs: Pairs, columns: np.ndarray) -> Pairs:
        """The `pairs` of these `columns`, which are closed under `linked`, in the order of their keys."""
        return self.constrain(self.correct(pairs, columns), columns)

    def linked(self, columns: np.ndarray) -> np.ndarray:
        """These columns, and those that a rule or the classes tie to them."""
        return np.flatnonzero(np.isin(self._components, self._components[columns])[: len(self.learned)])

    def weighed(self, pairs: Pairs, columns: np.ndarray, of_reviewers: bool = False) -> "Posterior":
        """With the trust that the verdicts on these columns call for. Reviewers need all the columns."""
        first, answers = before_verdicts(pairs), self.labels.answers
        columns = np.intersect1d(columns, self._corrected_columns)
        answered = {
            each: self._column(first, each) for each in np.intersect1d(columns, answers.columns).tolist()
        }
        support = {
            each: column.answered.support(GIVEN_TAG) for each, column in answered.items() if not column.is_new
        }
        weighed = replace(self, trust=replace(self.trust, support={**self.trust.support, **support}))
        if not of_reviewers:
            return weighed
        chances = np.full(len(answers.rows), 0.5)
        for each, column in self.progress.track("Weighing the verdicts", answered.items(), len(answered)):
            own = answers.columns == each
            chances[own] = weighed._correction(each, column).probit.held_out[
                find(column.rows, answers.rows[own])
            ]
        return replace(self, trust=replace(weighed.trust, slips=reviewers.chances_wrong(answers, chances)[0]))

    def correct(self, pairs: Pairs, columns: np.ndarray) -> Pairs:
        """The first step: the verdicts on similar images."""
        first, corrected = before_verdicts(pairs), np.intersect1d(columns, self._corrected_columns)
        parts = [take(first, ~np.isin(first.columns, corrected))]
        for each in self.progress.track("Spreading the verdicts", corrected.tolist(), len(corrected)):
            parts.append(self._corrected(each, self._column(first, each)))
        return in_key_order(join(parts))

    def constrain(self, pairs: Pairs, columns: np.ndarray, given_keys: np.ndarray | None = None) -> Pairs:
        """The second step: the classes and the rules. The `pairs` are in the order of their keys."""
        tied = np.flatnonzero(np.bincount(self._components)[self._components] > 1)
        if not len(tied := tied[np.isin(self._components[tied], self._components[columns])]):
            return pairs
        rules, verdicts = self.labels.rules, self.labels.verdicts if given_keys is None else Verdicts()
        given_keys = self._given_keys if given_keys is None else given_keys
        keys = union(
            *(each[np.isin(tags_of(each), tied)] for each in (pairs.keys, given_keys, verdicts.keys))
        )
        keys = union(keys, rules.ancestors.reach(keys))
        given, inside = holds(given_keys, keys), tags_of(keys) < len(self.learned)
        modelled = inside & self.learned[tags_of(keys) * inside]
        # A given tag that the method says nothing of is as reliable as the collection's tags are.
        unknown = given * (1 - np.where(modelled, UNKEPT_ERROR, self._usual_doubt(pairs)))
        before = np.where((places := find(pairs.keys, keys)) >= 0, pick(pairs.presence, places, 0), unknown)
        decided, at = np.zeros(len(keys), bool), find(keys, verdicts.keys)
        decided[at[at >= 0]], before[at[at >= 0]] = True, verdicts.present[at >= 0]

        after, classes = before.copy(), np.isin(tags_of(keys), self._classes)
        shared = one_class_each(*(each[classes] for each in (keys, before, given, decided)))
        after[classes] += self.trust.class_strength * (shared - before[classes])
        after = within_rules(rules, keys, after, given, decided, modelled)
        after = np.where(given, after.clip(min=KEPT_ERROR), after.clip(max=1 - KEPT_ERROR))
        after = in_mode(after, given, self.mode)
        changed = (np.abs(after - before) > KEPT_ERROR) | ((after > 0.5) != (before > 0.5))
        changed &= inside & ~decided
        return moved(pairs, keys[changed], before[changed], after[changed], "rules")

    def predict(self, pairs: Pairs, images: NewImages, first: Prediction) -> Prediction:
        """The same two steps for new images. `pairs` are the collection's."""
        presence, views = (
            first.presence.copy(),
            {name: each.copy() for name, each in first.view_presence.items()},
        )
        pairs, points = before_verdicts(pairs), self.looks.of(images.views, images.count)
        for each in self._corrected_columns.tolist():
            column, before = self._column(pairs, each), presence[:, each].copy()
            fallback = fallback_chances(False, before, column.given.mean())
            if column.is_new:
                before, own_views = first_chances(self.labels, each, self.workers, self.progress, images)
                fallback = np.full_like(before, UNKNOWN_RATE)
                for name, chances in own_views.items():
                    views.setdefault(name, np.full_like(presence, np.nan))[:, each] = chances
            presence[:, each] = self._correction(each, column).apply(points, before, fallback)
            for chances in views.values():
                chances[:, each] = sigmoid(logit(chances[:, each]) + logit(presence[:, each]) - logit(before))
        columns, rows = np.nonzero(presence.T >= KEPT_ERROR)
        kept = Pairs(rows, columns, presence[rows, columns], np.zeros((len(rows), len(self.views))))
        kept = replace(self, mode="both").constrain(kept, np.arange(presence.shape[1]), np.zeros(0, np.int64))
        presence[kept.rows, kept.columns] = kept.presence
        return Prediction(presence, views)

    def new_pair(self, row: int, column: int) -> Pairs:
        """A new tag on one image, however sure its chance is."""
        own = self._column(no_pairs(len(self.views)), column)
        after = self._after_verdicts(column, own)[[row]]
        return moved(
            take(own.first, np.array([row])),
            pair_keys(np.array([row]), column),
            own.presence[[row]],
            after,
            "verdicts",
        )

    def likest_answered(self, row: int, column: int, present: bool, count: int) -> np.ndarray:
        """The other images with this answer for the tag, those most like `row` first."""
        span = slice(*self._answered.indptr[column : column + 2])
        rows = self._answered.indices[span][self._answered.data[span] * (1 if present else -1) > 0]
        rows = rows[rows != row]
        return rows[np.argsort(-self.looks.points[rows] @ self.looks.points[row], kind="stable")[:count]]

    @cached_property
    def new(self) -> np.ndarray:
        """(tags,): the new tags that something speaks of: a name, a user's scores, or an example."""
        labels, counts = self.labels, np.diff(self._given.indptr)
        heard = (counts > 0) | np.isin(np.arange(len(counts)), labels.answers.columns[labels.answers.present])
        heard |= labels.names.tags.any(axis=1) if labels.names else False
        for scores in labels.scores.values():
            heard[scores.columns] = True
        return is_new(counts, labels.asked) & heard & ~self.learned

    @cached_property
    def _corrected_columns(self) -> np.ndarray:
        return np.flatnonzero(
            self.new | (self.learned & self.trust.spreads & (np.diff(self._answered.indptr) > 0))
        )

    @cached_property
    def _given(self) -> sparse.csc_array:
        return self.labels.given_by_tag

    @cached_property
    def _given_keys(self) -> np.ndarray:
        return pair_keys(
            self._given.indices, np.repeat(np.arange(len(self.learned)), np.diff(self._given.indptr))
        )

    @cached_property
    def _answered(self) -> sparse.csc_array:
        return reviewers.log_ratios(self.labels.answers, self.trust.slips, self._given.shape)

    @cached_property
    def _classes(self) -> np.ndarray:
        return np.flatnonzero((np.diff(self._given.indptr) > 0) & (self.trust.class_strength > 0) & ~self.new)

    @cached_property
    def _components(self) -> np.ndarray:
        """For each column, a number that it shares with all that are tied to it."""
        rules = self.labels.rules
        links = [(each.tags, each.others) for each in (rules.ancestors, rules.opposites, rules.spellings)]
        one, other = np.hstack([*links, (self._classes[1:], self._classes[:-1])])
        count = max(len(self.learned), 1 + one.max(initial=0), 1 + other.max(initial=0))
        return connected_components(
            sparse.csr_array((np.ones(len(one)), (one, other)), (count, count)), False
        )[1]

    def _usual_doubt(self, pairs: Pairs) -> float:
        """The share of the given tags that is wrong."""
        doubt = (1 - pairs.presence[holds(self._given_keys, pairs.keys)]).sum() / max(
            len(self._given_keys), 1
        )
        return float(np.clip(doubt, KEPT_ERROR, 0.4))

    def _column(self, pairs: Pairs, column: int) -> _Column:
        """`pairs` hold first chances, in the order of their keys."""
        given = np.zeros(self._given.shape[0], bool)
        given[self._given.indices[slice(*self._given.indptr[column : column + 2])]] = True
        span = slice(*self._answered.indptr[column : column + 2])
        rows, log_ratios = self._answered.indices[span], self._answered.data[span]
        if self.new[column]:
            first = self._new_pairs(column)
            presence, fallback = first.presence, np.full(len(given), UNKNOWN_RATE, np.float32)
            examples = np.setdiff1d(np.flatnonzero(given), rows)
            rows, log_ratios = (
                np.append(rows, examples),
                np.append(log_ratios, np.full(len(examples), GIVEN_EXAMPLE)),
            )
            rows, log_ratios = np.sort(rows), log_ratios[np.argsort(rows)]
        else:
            first = take(pairs, tag_span(pairs.keys, column))
            # Whether a sure pair happens to be kept must make no difference.
            doubted = take(first, np.abs(first.presence - given[first.rows]) >= KEPT_ERROR)
            presence, content = np.abs(given - np.float32(UNKEPT_ERROR)), np.zeros(len(given), np.float32)
            presence[doubted.rows] = doubted.presence
            content[doubted.rows] = sigmoid(
                logit(doubted.presence) - doubted.terms[:, -len(STEPS) :].sum(axis=1)
            )
            fallback = fallback_chances(given, content, given.mean())
        # Who adds tags by hand passes over the images that lack them, so random images stand in for those.
        answers = self.labels.answers
        volunteered = (
            np.sum((answers.columns == column) & answers.present & answers.volunteered)
            + self.new[column] * given.sum()
        )
        others = np.setdiff1d(
            self.looks.in_random_order[: PASSED_OVER * max(volunteered - FEW_EXAMPLES, 0)],
            [*rows, *np.flatnonzero(given)],
        )
        heard, log_ratios = (
            np.append(rows, others),
            np.append(log_ratios, np.full(len(others), PASSED_OVER_ANSWER)),
        )
        answered = Answered(self.looks.points[heard], log_ratios, presence[heard], fallback[heard])
        return _Column(first, given, presence, fallback, rows, answered, self.new[column])

    def _new_pairs(self, column: int) -> Pairs:
        presence, own_views = first_chances(self.labels, column, self.workers, self.progress)
        view_presence = np.full((len(presence), len(self.views)), np.nan, np.float32)
        pairs = Pairs(np.arange(len(presence)), np.full(len(presence), column), presence, view_presence)
        for name in own_views.keys() & set(self.views):
            view_presence[:, self.views.index(name)] = chances = own_views[name]
            pairs.terms[:, self.views.index(name)] = (chances == presence) * (
                logit(presence) - logit(np.array(UNKNOWN_RATE))
            )
        return pairs

    def _correction(self, place: int, column: _Column) -> Correction:
        if column.is_new:
            return column.answered.correction(NEW_TAG.averaged(column.answered.support(NEW_TAG)))
        others = sum(support for each, support in self.trust.support.items() if each != place)
        own = self.trust.support.get(place, 0)
        return column.answered.correction(
            GIVEN_TAG.averaged(own + COLLECTION_SAY * others, column.answered.count)
        )

    def _after_verdicts(self, place: int, column: _Column) -> np.ndarray:
        after = column.presence
        if len(column.rows):
            correction = self._correction(place, column)
            after = correction.apply(self.looks.points, column.presence, column.fallback)
            after[column.rows] = correction.probit.held_out[: len(column.rows)]
        return in_mode(np.where(column.given & column.is_new, 1, after), column.given, self.mode)

    def _corrected(self, place: int, column: _Column) -> Pairs:
        after = self._after_verdicts(place, column)
        kept = np.abs(after - column.given) >= KEPT_ERROR
        kept[column.rows] = True
        first = take(column.first, kept) if column.is_new else column.first
        kept[first.rows] = True
        rows = np.flatnonzero(kept)
        return moved(first, pair_keys(rows, place), column.presence[rows], after[rows], "verdicts")
