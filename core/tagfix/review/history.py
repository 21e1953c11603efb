"""Undo, redo, and the list of what was decided."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tagfix.errors import TagfixError
from tagfix.keys import images_of, tags_of
from tagfix.lazy_list import LazyList
from tagfix.review.verdict_files import verdicts_csv
from tagfix.review.verdicts import ANSWERS, ORIGINS, Verdict, as_verdicts, login_name, with_context
from tagfix.rules.carrying import carried_anew
from tagfix.search.query import images_where
from tagfix.splits.protection import admitted
from tagfix.store.decisions import SET_ASIDE, Decision
from tagfix.store.log import Answer
from tagfix.store.lookup import folded, images_containing
from tagfix.store.state import State
from tagfix.store.store import Store
from tagfix.store.unexported import unexported_images


@dataclass(frozen=True)
class Step:
    """One action of the reviewer, however many pairs it touched."""

    label: str
    time: str
    verdicts: Sequence[Verdict]


class History:
    """Undo and redo have no limit, and outlast a restart."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def verdicts(self, *, where: str | None = None, words: str = "") -> Sequence[Verdict]:
        """Every reviewer's latest verdict of each look, the oldest first.

        where: a query for their images.
        words: each must be an answer or an origin, or part of the tag, path, reviewer or time in UTC.
        """
        state = self._store.state
        images = state.catalog.images
        # An image that is away is not listed by a name that another picture has taken.
        named = np.zeros(len(images.paths), bool)
        named[list(images.ids.values())] = True
        rows = state.latest[(state.latest["answer"] <= Answer.UNSURE) & named[images_of(state.latest["key"])]]
        if where:
            rows = rows[images_where(self._store, where, state)[images_of(rows["key"])]]
        for word in folded(words).split():
            rows = rows[_having(state, rows, word)]
        return as_verdicts(state, rows[np.argsort(rows["position"])])

    def verdicts_csv(self) -> str:
        """Those verdicts as a table that `Project.review_files` reads, for pooling with colleagues."""
        return verdicts_csv(self.verdicts())

    def set_aside(self, reviewer: str, aside: bool = True) -> None:
        """Let none of one person's verdicts count, or count them again, and let the rules follow.

        It is one step to undo.
        """
        if reviewer not in self._store.state.log.verdicts["reviewer"]:
            raise TagfixError(f"nobody called {reviewer!r} has given a verdict")
        label = f"{'Set aside' if aside else 'Count again'} the verdicts of {reviewer}"
        decision = Decision(SET_ASIDE, value={reviewer: aside}, reviewer=login_name())
        with (store := self._store).lock:
            by_rules = carried_anew(store, store.state.supposing_set_aside(decision.value))
            by_rules = by_rules[admitted(store, by_rules["key"], by_rules["answer"] == Answer.RETRACTED)[0]]
            store.append(label, with_context(store, by_rules), decisions=[decision])

    def steps(self, *, words: str = "") -> Sequence[Step]:
        """The steps that can be undone, the latest last; only those with the `words` in their label."""
        done = self._labelled(self._store.state.log.done, words)
        return LazyList(len(done), lambda place: self._step(done[place]))

    def undone_steps(self, *, words: str = "") -> Sequence[Step]:
        """The steps that can be redone, the next last."""
        undone = self._labelled(self._store.state.log.undone, words)
        return LazyList(len(undone), lambda place: self._step(undone[place]))

    def unexported_images(self) -> int:
        """How many images have changes that no export of the whole collection has written yet."""
        return unexported_images(self._store)

    def undo(self) -> Step | None:
        """Take back the latest step and return it, if there is one."""
        with self._store.lock:
            return self._turn("undo", self._store.state.log.done)

    def redo(self) -> Step | None:
        with self._store.lock:
            return self._turn("redo", self._store.state.log.undone)

    def _labelled(self, batches: Sequence[int], words: str) -> Sequence[int]:
        for word in folded(words).split():
            batches = [batch for batch in batches if word in folded(self._store.state.log.label(batch))]
        return batches

    def _turn(self, kind: str, stack: tuple[int, ...]) -> Step | None:
        if not stack:
            return None
        step = self._step(stack[-1])
        self._store.append(step.label, kind=kind, target=stack[-1])
        return step

    def _step(self, batch: int) -> Step:
        state = self._store.state
        start, stop = np.searchsorted(state.log.verdicts["batch"], [batch, batch + 1])
        made = state.log.batches[batch]
        return Step(made.label, made.time, as_verdicts(state, state.log.verdicts[start:stop]))


def _having(state: State, verdicts: np.ndarray, word: str) -> np.ndarray:
    for column, names in (("answer", ANSWERS), ("origin", ORIGINS)):
        if word in names:
            return np.equal(verdicts[column], names.index(word))
    tags = [tag for tag, name in enumerate(state.tags.names) if word in folded(name)]
    signed = [word in folded(f"{name} {time}") for name, time in verdicts[["reviewer", "time"]].tolist()]
    in_path = images_containing(state, "file", word)[images_of(verdicts["key"])]
    return np.isin(tags_of(verdicts["key"]), tags) | in_path | np.array(signed, bool)
