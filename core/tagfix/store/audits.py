"""Stored audits: the questions that were drawn, and the tags as they stood then.

The answers are ordinary verdicts. A question's answer is the last seen verdict on its pair since the draw.
"""

import io
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tagfix.keys import find, holds, last_of_each, pick
from tagfix.store.database import Database, now
from tagfix.store.log import Answer, Origin
from tagfix.store.state import State
from tagfix.store.tag_edits import edited

SORTED = ("tags", "images")
"""These arrays are stored as differences, which compress well."""


@dataclass(frozen=True, eq=False)
class StoredAudit:
    """`arrays` has:

    `keys`, `strata`: the questions in their order. Those past `size` are a reserve, for extending it.
    `sizes`, `tagged`: how many pairs each stratum has, and whether they have their tag.
    `images`, `tags`: the sorted image ids and tagged pairs that it measures.
    """

    database: Database
    number: int
    time: str
    position: int
    """The log's, at the draw."""
    tag: int | None
    size: int

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        ((content,),) = self.database.rows("SELECT data FROM arrays WHERE name = ?", f"audit/{self.number}")
        with np.load(io.BytesIO(content)) as file:
            return {name: file[name].cumsum() if name in SORTED else file[name] for name in file.files}

    def keys(self, state: State) -> np.ndarray:
        """The questions, in today's vocabulary."""
        return edited(self.arrays["keys"][: self.size], self.position, state.given.edits)

    def later_verdicts(self, state: State) -> np.ndarray:
        """Those in force that came after the draw, in today's vocabulary."""
        log = state.log
        later = log.verdicts[np.searchsorted(log.verdicts["position"], self.position, "right") :]
        later = later[~np.isin(later["batch"], list(log.inactive))]
        later["key"] = edited(later["key"], later["position"], state.given.edits)
        return later

    def answers(self, state: State) -> np.ndarray:
        """Each question's, or RETRACTED."""
        later = self.later_verdicts(state)
        later = later[later["seen"] & (later["answer"] <= Answer.RETRACTED)]
        last = later[last_of_each(later["key"])]
        return pick(last["answer"], find(last["key"], self.keys(state)), Answer.RETRACTED)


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
        self.all = [StoredAudit(database, *fields) for fields in database.fact("audits") or ()]

    def add(self, position: int, tag: int | None, size: int, arrays: Mapping[str, np.ndarray]) -> StoredAudit:
        content = io.BytesIO()
        packed = {
            name: np.diff(array, prepend=0) if name in SORTED else array for name, array in arrays.items()
        }
        np.savez_compressed(content, **packed)  # type: ignore[arg-type]
        with self._database.transaction():
            audit = StoredAudit(self._database, len(self.all) + 1, now(), position, tag, size)
            self._database.write(
                "REPLACE INTO arrays VALUES (?, ?)", [(f"audit/{audit.number}", content.getvalue())]
            )
            self._save([*self.all, audit])
        return audit

    def resize(self, audit: StoredAudit, size: int) -> StoredAudit:
        self._save([replace(each, size=size) if each.number == audit.number else each for each in self.all])
        return self.all[audit.number - 1]

    def marked(self, state: State, entries: np.ndarray) -> np.ndarray:
        """New verdicts, of which those that answer an audit's next questions get its origin and chance."""
        for audit in {each.tag: each for each in self.all}.values():
            keys = audit.keys(state)
            if not (seen := entries["seen"] & np.isin(entries["key"], keys)).any():
                continue
            seen &= entries["answer"] <= Answer.UNSURE
            earlier = audit.answers(state) != Answer.RETRACTED
            stop = reached(earlier | holds(np.sort(entries["key"][seen]), keys))
            places = np.flatnonzero(~earlier[:stop])
            places = places[np.argsort(keys[places])]
            found = np.where(seen, find(keys[places], entries["key"]), -1)
            strata, sizes = audit.arrays["strata"][: audit.size], audit.arrays["sizes"]
            chances = np.bincount(strata, minlength=len(sizes)) / sizes
            entries["origin"][found >= 0] = Origin.AUDIT
            entries["draw_chance"][found >= 0] = chances[strata[places[found[found >= 0]]]]
        return entries

    def _save(self, audits: list[StoredAudit]) -> None:
        self._database.set_fact("audits", [[a.number, a.time, a.position, a.tag, a.size] for a in audits])
        self.all = audits
