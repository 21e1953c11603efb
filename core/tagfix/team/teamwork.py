"""What a lead and the reviewers call."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tagfix.search.query import images_where
from tagfix.store.store import Store
from tagfix.team.assigning import Assignment, assign, assignments
from tagfix.team.disputes import Dispute, list_disputes
from tagfix.team.share_queue import ShareQueue

if TYPE_CHECKING:
    from tagfix.team.reliability import Person


class Team:
    """`Project.review_files` pools the answers, and `History.set_aside` leaves one person's out."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def assign(
        self,
        reviewers: Sequence[str],
        questions: int,
        out: str | os.PathLike[str],
        *,
        order: str = "informative",
        where: str | None = None,
    ) -> list[Assignment]:
        """Write each reviewer's share to `out/NAME.csv`. `questions` is the number of answers in all.

        `order` and `where` choose the questions, as in `Project.suggestions`.
        """
        names = reviewers.split(",") if isinstance(reviewers, str) else reviewers
        return assign(self._store, names, questions, Path(out), order, where)

    def assignments(self) -> list[Assignment]:
        """Every share that was handed out, the oldest first."""
        return assignments(self._store.state)

    def open_share(self, path: str | os.PathLike[str], *, encoding: str | None = None) -> ShareQueue:
        """A share's questions, to answer on this copy of the collection."""
        return ShareQueue(self._store, Path(path), encoding)

    def disputes(self, *, where: str | None = None) -> Sequence[Dispute]:
        """The pairs on which reviewers differ, the ties first."""
        state = self._store.state
        return list_disputes(state, images_where(self._store, where, state))

    def people(self) -> "list[Person]":
        """How reliable each annotator and reviewer is, by the others' answers and the last iteration."""
        from tagfix.team.reliability import list_people  # It loads SciPy, which the window can do without.

        return list_people(self._store)
