"""Stored audits: the questions that were drawn, and the tags as they stood then.

The answers are ordinary verdicts: those that people gave by eye on a question's pair since the draw.
"""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tagfix.keys import find, holds, pick
from tagfix.store.database import Database, now
from tagfix.store.decisions import reviewers_set_aside
from tagfix.store.log import Answer, Origin
from tagfix.store.state import State
from tagfix.store.tag_edits import edited

SORTED = ("tags", "images")
"""These arrays are stored as differences, which compress well."""
RUNNING_SAMPLE = 0
"""The number of the audit that nobody starts: the informative order asks its questions among its own."""


class Looks(NamedTuple):
    """For each question. An answer is RETRACTED where there is none."""

    first: np.ndarray
    second: np.ndarray
    first_look: np.ndarray
    """The look that the first answer has, or is to have. Past 1 where the pair was seen before the draw."""
    second_look: np.ndarray


@dataclass(frozen=True, eq=False)
class StoredAudit:
    """`arrays` has:

    `keys`, `strata`: the questions in their order. Those past `size` are a reserve, for extending it.
    `sizes`, `tagged`: how many pairs each stratum has, and whether they have their tag.
    `images`, `tags`: the sorted image ids and tagged pairs that it measures.
    `known_images`: with `where`, how many image ids there were.
    """

    database: Database
    number: int
    time: str
    position: int
    """The log's, at the draw."""
    tag: int | None
    size: int
    where: str | None = None

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        ((content,),) = self.database.rows("SELECT data FROM arrays WHERE name = ?", f"audit/{self.number}")
        with np.load(io.BytesIO(content)) as file:
            return {name: file[name].cumsum() if name in SORTED else file[name] for name in file.files}

    def keys(self, state: State) -> np.ndarray:
        """The questions, in today's vocabulary."""
        return edited(self.arrays["keys"][: self.size], self.position, state.given.edits)

    def later_verdicts(self, state: State) -> np.ndarray:
        """Those in force that came after the draw, in today's vocabulary.

        The running sample takes the earlier ones too, so that it asks nothing that was answered before.
        """
        log, since = state.log, 0 if self.number == RUNNING_SAMPLE else self.position
        later = log.verdicts[np.searchsorted(log.verdicts["position"], since, "right") :]
        later = later[~np.isin(later["batch"], list(log.inactive))]
        later["key"] = edited(later["key"], later["position"], state.given.edits)
        return later

    def contradicts(self, answers: np.ndarray) -> np.ndarray:
        """Whether each question's answer goes against the tags as they were at the draw."""
        tagged = self.arrays["tagged"][self.arrays["strata"][: self.size]]
        return np.equal(answers, np.where(tagged, Answer.NO, Answer.YES))

    def answers(self, state: State) -> np.ndarray:
        """Each question's first, or RETRACTED."""
        return self.looks(state).first

    def looks(self, state: State) -> Looks:
        """Each reviewer's each look is an answer. The earlier looks count first, and `unsure` last."""
        keys, verdicts = self.keys(state), self.later_verdicts(state)
        verdicts = verdicts[verdicts["seen"] & np.isin(verdicts["key"], keys)]
        given: dict[int, dict[tuple[int, str], int]] = {key: {} for key in keys.tolist()}
        set_aside = reviewers_set_aside(state)
        for key, look, reviewer, answer in verdicts[["key", "look", "reviewer", "answer"]].tolist():
            if answer == Answer.RETRACTED:
                given[key] = {slot: each for slot, each in given[key].items() if slot[1] != reviewer}
            elif answer <= Answer.UNSURE and reviewer not in set_aside:
                given[key][look, reviewer] = answer
        earlier = state.votes.latest.on(keys[keys >= 0])
        earlier = earlier[earlier["seen"]]
        last_look = dict(np.sort(earlier[["key", "look"]], order="look").tolist())
        rows = []
        for key in keys.tolist():
            slots = sorted(given[key].items(), key=lambda item: (item[1] == Answer.UNSURE, item[0]))
            looks = [(answer, look) for (look, _), answer in slots]
            looks += [(Answer.RETRACTED, last_look.get(key, 0) + later) for later in (1, 2)]
            rows.append([looks[0][0], looks[1][0], looks[0][1], looks[1][1]])
        return Looks(*np.array(rows, np.int64).reshape(-1, 4).T)


def reached(answered: np.ndarray) -> int:
    """How far down its questions an audit has come.

    Only a beginning of the list is a random sample. A lone answer further down was given in an ordinary
    review, where the model chose the pair, so it waits until the audit gets there.
    """
    lead = np.concatenate([[0], np.cumsum(np.where(answered, 1, -1))])
    return len(answered) - int(lead[::-1].argmax())


class Audits:
    def __init__(self, database: Database) -> None:
        self._database = database
        stored = [StoredAudit(database, *fields) for fields in database.fact("audits") or ()]
        self._stored = {audit.number: audit for audit in stored}

    @property
    def all(self) -> list[StoredAudit]:
        """Those that somebody started, the oldest first."""
        return [audit for number, audit in self._stored.items() if number != RUNNING_SAMPLE]

    @property
    def running_sample(self) -> StoredAudit | None:
        return self._stored.get(RUNNING_SAMPLE)

    def new(self, number: int, position: int, tag: int | None, size: int, where: str | None) -> StoredAudit:
        return StoredAudit(self._database, number, now(), position, tag, size, where)

    def save(self, audit: StoredAudit, arrays: Mapping[str, np.ndarray]) -> StoredAudit:
        """It replaces any audit of the same number."""
        content = io.BytesIO()
        packed = {
            name: np.diff(array, prepend=0) if name in SORTED else array for name, array in arrays.items()
        }
        np.savez_compressed(content, **packed)  # type: ignore[arg-type]
        stored = self._stored | {audit.number: audit}
        with self._database.transaction():
            self._database.write(
                "REPLACE INTO arrays VALUES (?, ?)", [(f"audit/{audit.number}", content.getvalue())]
            )
            self._database.set_fact(
                "audits", [[a.number, a.time, a.position, a.tag, a.size, a.where] for a in stored.values()]
            )
        # Others may hold it after its number has gone to a newer one.
        vars(audit)["arrays"], self._stored = dict(arrays), stored
        return audit

    def marked(self, state: State, entries: np.ndarray) -> np.ndarray:
        """New verdicts, of which those that answer an audit's next questions get its origin and chance."""
        for audit in {(each.tag, each.where): each for each in self.all}.values():
            keys = audit.keys(state)
            if not (seen := entries["seen"] & np.isin(entries["key"], keys)).any():
                continue
            seen &= entries["answer"] <= Answer.UNSURE
            looks = audit.looks(state)
            earlier = looks.first != Answer.RETRACTED
            due = earlier & (looks.second == Answer.RETRACTED)
            due_looks = pick(
                looks.second_look[due][np.argsort(keys[due])], find(np.sort(keys[due]), entries["key"]), -1
            )
            entries["origin"][seen & (entries["look"] == due_looks)] = Origin.AUDIT
            stop = reached(earlier | holds(np.sort(entries["key"][seen]), keys))
            places = np.flatnonzero(~earlier[:stop])
            places = places[np.argsort(keys[places])]
            found = np.where(seen, find(keys[places], entries["key"]), -1)
            strata, sizes = audit.arrays["strata"][: audit.size], audit.arrays["sizes"]
            chances = np.bincount(strata, minlength=len(sizes)) / sizes
            entries["origin"][found >= 0] = Origin.AUDIT
            entries["draw_chance"][found >= 0] = chances[strata[places[found[found >= 0]]]]
        return entries
