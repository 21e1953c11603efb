"""`Audit`: the questions of an audit, and what its answers say so far."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tagfix.audit import estimate
from tagfix.audit.changes import Changes, changes_since
from tagfix.audit.estimate import Finding, Interval, Tally
from tagfix.keys import holds, images_of, tags_of
from tagfix.lazy_list import LazyList
from tagfix.review.questions import Question, questions_csv
from tagfix.review.verdicts import ANSWERS
from tagfix.store.audits import Looks, StoredAudit, reached
from tagfix.store.log import Answer, Origin
from tagfix.store.state import State
from tagfix.store.tag_edits import edited_tags
from tagfix.wording import counted


class Audit:
    """Measures the tags as an export would have written them when its questions were drawn.

    It holds the answers that there were when it was asked for. `str` gives the result in words.
    """

    def __init__(self, stored: StoredAudit, state: State) -> None:
        self._stored, self._state = stored, state

    @property
    def number(self) -> int:
        return self._stored.number

    @property
    def time(self) -> str:
        """Of the draw, in ISO 8601."""
        return self._stored.time

    @property
    def position(self) -> int:
        """The log's, at the draw."""
        return self._stored.position

    @property
    def tag(self) -> str | None:
        """None for an audit of all the tags."""
        return None if self._tag_id is None else self._state.tags.names[self._tag_id]

    @property
    def where(self) -> str | None:
        """The query that chose its images, if any did."""
        return self._stored.where

    @property
    def scope(self) -> str:
        """What it measures, in words. Empty for the whole collection."""
        parts = [self.tag is not None and f"“{self.tag}”", self.where and f"the images that fit {self.where}"]
        return " on ".join(part for part in parts if part)

    @property
    def questions(self) -> Sequence[Question]:
        """In the order in which to answer them, less those whose image or tag has gone since."""
        return self._listed(self._askable, self._looks.first, self._looks.first_look)

    @property
    def second_looks(self) -> Sequence[Question]:
        """The questions whose first answer contradicts the tags, to be asked again after the others."""
        return self._listed(self._askable & self._contradicts, self._looks.second, self._looks.second_look)

    @property
    def open_questions(self) -> list[Question]:
        """Those of `questions` and then of `second_looks` that have no answer yet."""
        return [each for each in (*self.questions, *self.second_looks) if each.answer is None]

    def questions_csv(self) -> str:
        """The open questions, to be filled in with a spreadsheet."""
        return questions_csv(self.open_questions)

    @property
    def answered(self) -> int:
        """How many questions have an answer, even an unsure one."""
        return int(self._answered.sum())

    @property
    def remaining(self) -> int:
        """The open questions, second looks included."""
        return int((self._askable & ~self._answered).sum()) + self.awaiting_second_look

    @property
    def awaiting_second_look(self) -> int:
        return int((self._askable & (self._findings == Finding.WAITING)).sum())

    @property
    def slip_rate(self) -> Interval:
        """The share of answers that were wrong by accident, as the second looks measure it."""
        slips = self.tally.slips
        return Interval(slips.rate if slips.rechecked and self.answered else math.nan, 0.0, slips.high)

    @property
    def unsure(self) -> int:
        """The unsure answers and the questions that were passed over. The intervals allow for any truth."""
        return int(self.tally.unsure.sum())

    @property
    def precision(self) -> Interval:
        """The share of the tags that are right."""
        return self._figures.precision

    @property
    def recall(self) -> Interval:
        """The share of the true tags that are there."""
        return self._figures.recall

    @property
    def missing(self) -> Interval:
        """How many tags were missing."""
        return self._figures.missing

    @property
    def wrong(self) -> Interval:
        return self._figures.wrong

    @cached_property
    def answers_to_halve(self) -> int | None:
        """About how many more answers would halve the wider interval. None if no number would."""
        return estimate.answers_to_halve(self.tally, self._stored.arrays["tagged"])

    @cached_property
    def changes(self) -> Changes:
        return changes_since(self._stored, self._state, self._tag_id)

    @cached_property
    def later_changes(self) -> int:
        """How many tags and images have come or gone since the draw, other than by its own answers."""
        changes = self.changes
        return int((~holds(self._own_keys(), changes.pairs)).sum()) + changes.lost_tags + changes.images

    @property
    def outdated(self) -> bool:
        return self.later_changes > 0

    def __str__(self) -> str:
        return " ".join([self._headline(), *self.remarks()])

    def remarks(self) -> list[str]:
        """What a reader of the figures should know, a sentence each."""
        remarks = []
        if self.outdated:
            remarks.append(
                f"It is outdated by {counted(self.later_changes, 'later change')}: "
                "its figures hold for the tags as they were before."
            )
        if unasked := self.remaining - self.awaiting_second_look:
            remarks.append(f"It has {counted(unasked, 'question')} still to answer.")
        if self.awaiting_second_look:
            remarks.append(
                f"The intervals allow for up to {self.slip_rate.high:.0%} of slips, until a second look at "
                f"{counted(self.awaiting_second_look, 'answer')} narrows them."
            )
        elif self.answered:
            remarks.append(
                f"Second looks put the slips at {self.slip_rate.estimate:.1%} of the answers, "
                f"and the intervals allow for up to {self.slip_rate.high:.1%}."
            )
        if self.unsure:
            remarks.append(
                f"The intervals are wider for {counted(self.unsure, 'unsure or skipped question')}."
            )
        if waiting := int(self._answered[reached(self._answered) :].sum()):
            remarks.append(f"{counted(waiting, 'answer')} given out of order will count later.")
        if not self.awaiting_second_look and self.answers_to_halve:
            remarks.append(
                f"About {counted(self.answers_to_halve, 'more answer')} would halve the wider interval."
            )
        return remarks

    def _headline(self) -> str:
        name = f"Audit {self.number}" + (self.scope and f" of {self.scope}")
        if not self.answered:
            return f"{name} has no answer yet."
        return (
            f"{name}, from {counted(self.answered, 'answer')}: precision {self.precision.in_percent}, "
            f"recall {self.recall.in_percent}, with 95% intervals."
        )

    @cached_property
    def _tag_id(self) -> int | None:
        if (tag := self._stored.tag) is None:
            return None
        today = int(edited_tags(np.array([tag]), self._stored.position, self._state.given.edits)[0])
        return tag if today < 0 else today

    @cached_property
    def _keys(self) -> np.ndarray:
        return self._stored.keys(self._state)

    @cached_property
    def _looks(self) -> Looks:
        return self._stored.looks(self._state)

    @property
    def _answered(self) -> np.ndarray:
        return self._looks.first != Answer.RETRACTED

    @property
    def _askable(self) -> np.ndarray:
        return (self._keys >= 0) & self._state.catalog.images.listed[images_of(self._keys)]

    @cached_property
    def _contradicts(self) -> np.ndarray:
        return self._stored.contradicts(self._looks.first)

    @cached_property
    def _findings(self) -> np.ndarray:
        first, second, *_ = self._looks
        cases = {
            Finding.AGREES: (first <= Answer.YES) & ~self._contradicts,
            Finding.WAITING: self._contradicts & (second == Answer.RETRACTED),
            Finding.CONFIRMED: self._contradicts & (second == first),
            Finding.WITHDRAWN: self._contradicts & (second == 1 - first),
        }
        return np.select(list(cases.values()), list(cases), Finding.UNSURE)

    @cached_property
    def tally(self) -> Tally:
        arrays, stop = self._stored.arrays, reached(self._answered)
        return Tally.of(arrays["sizes"], arrays["strata"][:stop], self._findings[:stop])

    def _listed(self, chosen: np.ndarray, answers: np.ndarray, looks: np.ndarray) -> Sequence[Question]:
        state, places = self._state, np.flatnonzero(chosen)

        def make(place: int) -> Question:
            key, answer, look = (each[places[place]] for each in (self._keys, answers, looks))
            return Question(
                state.catalog.images.paths[images_of(key)],
                state.tags.names[tags_of(key)],
                None if answer == Answer.RETRACTED else ANSWERS[answer],
                int(look),
            )

        return LazyList(len(places), make)

    @cached_property
    def _figures(self) -> estimate.Figures:
        return estimate.figures(self.tally, self._stored.arrays["tagged"])

    def _own_keys(self) -> np.ndarray:
        """Its answered pairs, and what rules and twins made of the answers."""
        later, answered = self._stored.later_verdicts(self._state), self._keys[self._answered]
        steps = later["batch"][later["seen"] & np.isin(later["key"], answered)]
        follows = np.isin(later["batch"], steps) & np.isin(later["origin"], (Origin.RULE, Origin.TWIN))
        return np.union1d(answered, later["key"][follows])
