"""`Audit`: the questions of an audit, and what its answers say so far."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tagfix.audit import estimate
from tagfix.audit.estimate import Interval, Tally
from tagfix.audit.population import audited_images, audited_tags, within
from tagfix.keys import holds, images_of, tags_of, union
from tagfix.lazy_list import LazyList
from tagfix.review.verdicts import ANSWERS
from tagfix.spreadsheet import spreadsheet_csv
from tagfix.store.audits import StoredAudit, reached
from tagfix.store.log import Answer, Origin
from tagfix.store.state import State
from tagfix.store.tag_edits import edited, edited_tags
from tagfix.wording import counted


@dataclass(frozen=True)
class Question:
    """Does this image show this tag? `Project.review` takes the answer, as a `Verdict`."""

    image: str
    tag: str
    answer: str | None
    """yes, no or unsure, once it is answered."""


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
    def tag(self) -> str | None:
        """None for an audit of the whole collection."""
        return None if self._tag_id is None else self._state.tags.names[self._tag_id]

    @property
    def questions(self) -> Sequence[Question]:
        """In the order in which to answer them, less those whose image or tag has gone since."""
        state, places = self._state, np.flatnonzero(self._askable)

        def make(place: int) -> Question:
            key, answer = self._keys[places[place]], self._answers[places[place]]
            return Question(
                state.catalog.images.paths[images_of(key)],
                state.tags.names[tags_of(key)],
                None if answer == Answer.RETRACTED else ANSWERS[answer],
            )

        return LazyList(len(places), make)

    def questions_csv(self) -> str:
        """The open questions, to be filled in with a spreadsheet."""
        rows = [(each.image, each.tag) for each in self.questions if each.answer is None]
        return spreadsheet_csv([("image", "tag"), *rows])

    @property
    def answered(self) -> int:
        """The unsure answers included."""
        return int(self._answered.sum())

    @property
    def remaining(self) -> int:
        return int((self._askable & ~self._answered).sum())

    @property
    def unsure(self) -> int:
        """The unsure answers and the questions that were passed over. The intervals allow for any truth."""
        return int(self._tally.unsure.sum())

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

    @property
    def errors_left(self) -> Interval:
        """The missing and the wrong together, less those that its own answers have fixed."""
        errors, fixed = estimate.error_count(self._tally), float(self._tally.errors.sum())
        return Interval(errors.estimate - fixed, errors.low - fixed, errors.high - fixed)

    @cached_property
    def answers_to_halve(self) -> int | None:
        """About how many more answers would halve the wider interval. None if no number would."""
        return estimate.answers_to_halve(self._tally, self._stored.arrays["tagged"])

    @cached_property
    def later_changes(self) -> int:
        """How many tags and images have come or gone since the draw, other than by its own answers."""
        state, arrays = self._state, self._stored.arrays
        images, tags = audited_images(state), audited_tags(state, self._tag_id)
        then = edited(arrays["tags"], self._stored.position, state.given.edits)
        then = union(then[then >= 0])
        merged = len(np.unique(tags_of(arrays["tags"]))) > len(np.unique(tags_of(then)))
        differing = np.setxor1d(then, state.wanted[within(state.wanted, images, tags)], assume_unique=True)
        return int(
            (~holds(self._own_keys(), differing)).sum()
            + max(len(arrays["tags"]) - len(then), merged)
            + len(np.setxor1d(arrays["images"], images, assume_unique=True))
        )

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
        if self.remaining:
            remarks.append(f"It has {counted(self.remaining, 'question')} still to answer.")
        if self.unsure:
            remarks.append(
                f"The intervals are wider for {counted(self.unsure, 'unsure or skipped question')}."
            )
        if waiting := int(self._answered[reached(self._answered) :].sum()):
            remarks.append(f"{counted(waiting, 'answer')} given out of order will count later.")
        if self.answers_to_halve:
            remarks.append(
                f"About {counted(self.answers_to_halve, 'more answer')} would halve the wider interval."
            )
        return remarks

    def _headline(self) -> str:
        name = f"Audit {self.number}" + ("" if self.tag is None else f" of “{self.tag}”")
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
    def _answers(self) -> np.ndarray:
        return self._stored.answers(self._state)

    @property
    def _answered(self) -> np.ndarray:
        return self._answers != Answer.RETRACTED

    @property
    def _askable(self) -> np.ndarray:
        return (self._keys >= 0) & self._state.catalog.images.listed[images_of(self._keys)]

    @cached_property
    def _tally(self) -> Tally:
        arrays, stop = self._stored.arrays, reached(self._answered)
        strata, answers = arrays["strata"][:stop], self._answers[:stop]
        decided, agrees = answers <= Answer.YES, (answers == Answer.YES) == arrays["tagged"][strata]
        kinds = decided & ~agrees, decided & agrees, ~decided
        return Tally(
            arrays["sizes"], *(np.bincount(strata[k], minlength=len(arrays["sizes"])) for k in kinds)
        )

    @cached_property
    def _figures(self) -> estimate.Figures:
        return estimate.figures(self._tally, self._stored.arrays["tagged"])

    def _own_keys(self) -> np.ndarray:
        """Its answered pairs, and what rules and twins made of the answers."""
        later, answered = self._stored.later_verdicts(self._state), self._keys[self._answered]
        steps = later["batch"][later["seen"] & np.isin(later["key"], answered)]
        follows = np.isin(later["batch"], steps) & np.isin(later["origin"], (Origin.RULE, Origin.TWIN))
        return np.union1d(answered, later["key"][follows])
