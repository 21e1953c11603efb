"""The pairs on which reviewers differ, and which nobody has settled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tagfix.keys import images_of
from tagfix.lazy_list import LazyList
from tagfix.review.verdicts import Verdict, as_verdicts
from tagfix.store.log import Answer
from tagfix.store.state import State


@dataclass(frozen=True)
class Dispute:
    image: str
    tag: str
    votes: tuple[Verdict, ...]
    """Each reviewer's yes or no, by name."""
    present: bool
    """Whether an export gives the image the tag: by the majority or, on a tie, as the file has it."""

    def said(self, answer: str) -> list[str]:
        """Who said yes, or no."""
        return [vote.reviewer for vote in self.votes if vote.present == answer]

    @property
    def is_tied(self) -> bool:
        return len(self.said("yes")) == len(self.said("no"))

    def settled(self, present: str) -> Verdict:
        """The final verdict, for `Project.review`."""
        return Verdict(self.image, self.tag, present, settles=True)

    def __str__(self) -> str:
        return "; ".join(f"{answer}: {', '.join(self.said(answer))}" for answer in ("yes", "no"))


def list_disputes(state: State, among: np.ndarray) -> Sequence[Dispute]:
    """The ties first, since no vote decides those. `among` is a mask over the image ids."""
    rows = state.disputed[among[images_of(state.disputed["key"])]]
    keys = rows["key"][np.argsort(rows["answer"] != Answer.UNSURE, kind="stable")]
    return LazyList(len(keys), lambda place: _dispute(state, keys[place : place + 1]))


def _dispute(state: State, key: np.ndarray) -> Dispute:
    votes = sorted(as_verdicts(state, state.votes.cast_on(key)), key=lambda vote: vote.reviewer)
    return Dispute(votes[0].image, votes[0].tag, tuple(votes), bool(state.has(key)[0]))
