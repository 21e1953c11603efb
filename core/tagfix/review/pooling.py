"""Brings verdicts that were given elsewhere, or earlier, into today's log."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tagfix.errors import TagfixError
from tagfix.keys import holds, tags_of, union
from tagfix.store.audits import StoredAudit
from tagfix.store.database import now
from tagfix.store.log import Answer, Authority, Origin
from tagfix.store.moves import FormerPaths
from tagfix.store.state import State
from tagfix.store.tag_edits import edited
from tagfix.wording import counted, some_of


def former_image(state: State, former: FormerPaths, path: str, tag: str, time: str) -> int | None:
    """The image that had the path when the verdict was given, if it has been renamed since."""
    earlier, today = former.holder(path, time), state.catalog.images.ids.get(path)
    if earlier is None or today is None or today == earlier:
        return earlier
    # The project's own table of verdicts has today's names beside the old times.
    if time in state.votes.latest.on(np.array([state.tags.ids.get(tag, -1) << 32 | today]))["time"]:
        return today
    raise TagfixError(
        f"{path} has become another picture since this verdict's time; "
        "name the image as it is called today, and leave the time empty"
    )


def in_todays_vocabulary(
    state: State, entries: np.ndarray, dated: np.ndarray, from_file: bool, audits: Sequence[StoredAudit]
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The entries after the edits that their reviewers had not seen, which to keep, and what to tell."""
    edits = [edit for edit in state.given.edits if edit.moves]
    keep, old = np.ones(len(entries), bool), entries["key"].copy()
    audits = [audit for audit in audits if edits and audit.position < edits[-1].position]
    if not edits or not (from_file or dated.any() or audits):
        return entries, keep, []
    times = np.array([state.log.batches[edit.batch].time for edit in edits], object)
    since = np.array([0, *(edit.position for edit in edits)])[np.searchsorted(times, entries["time"])]
    # Whoever filled in a table that names a tag which is gone has not seen it go.
    since[(dated | from_file) & ~np.isin(tags_of(old), state.vocabulary)] = 0
    for audit in audits:
        since[~dated & np.isin(old, _outdated_questions(state, audit))] = audit.position
    known = set(state.votes.latest.on(old)[["key", "time"]].tolist())
    repeated = np.array([each in known for each in entries[["key", "time"]].tolist()], bool)
    since[repeated] = state.log.position
    entries = entries.copy()
    entries["key"] = keys = edited(old, since, edits)
    deleted, moved = keys < 0, (keys != old) & (keys >= 0)
    harmful = np.zeros(len(entries), bool)
    for position in np.unique(since[moved & (entries["answer"] == Answer.NO)]).tolist():
        group = moved & (entries["answer"] == Answer.NO) & (since == position)
        harmful[group] = _held_under_another_name(state, old[group], keys[group], position)
    notes = [
        f"{counted(int(chosen.sum()), 'verdict')} on {_names(state, old[chosen])} {outcome}"
        for chosen, outcome in (
            (moved & ~harmful, "followed a rename"),
            (deleted, "left out: the tag has been deleted"),
            (harmful, "left out: the tag has been merged with another that the image has"),
        )
        if chosen.any()
    ]
    return entries, ~(deleted | harmful), notes


def _outdated_questions(state: State, audit: StoredAudit) -> np.ndarray:
    """The open questions as they were drawn, where an edit has changed them since."""
    drawn = audit.arrays["keys"][: audit.size][audit.answers(state) == Answer.RETRACTED]
    return np.setdiff1d(drawn, audit.keys(state))


def _held_under_another_name(state: State, old: np.ndarray, new: np.ndarray, position: int) -> np.ndarray:
    evidence, since, edits = state.catalog.evidence, state.catalog.evidence_since, state.given.edits
    then = edited(evidence, since, [edit for edit in edits if edit.position <= position])
    return holds(union(edited(evidence, since, edits)[~holds(union(old), then)]), new)


def _names(state: State, keys: np.ndarray) -> str:
    return some_of([repr(state.tags.names[tag]) for tag in np.unique(tags_of(keys)).tolist()])


def news_among(state: State, entries: np.ndarray, dated: np.ndarray) -> np.ndarray:
    """The entries, oldest first, that were not recorded before and that no later verdict has outdated.

    An entry with a time is known by that. One without is known by the table that it was read from.
    """
    if not (dated.any() or entries["file_rows"].any()):
        return entries
    order = np.argsort(entries["time"], kind="stable")
    entries, dated = entries[order], dated[order]
    logged = _logged_on(state, entries["key"])
    rows = [_Row(*values) for values in entries[list(_Row._fields[:-1])].tolist()]
    last = {row.slot: place for place, row in enumerate(rows)}
    keep = [
        last[row.slot] == place and not (_is_stale if dated[place] else _was_read)(row, logged[row.key])
        for place, row in enumerate(rows)
    ]
    return _with_what_outlasts_retractions(state, entries[keep], dated[keep])


def _with_what_outlasts_retractions(state: State, entries: np.ndarray, dated: np.ndarray) -> np.ndarray:
    """A retraction that arrives late takes back only what is older, so newer verdicts are logged again."""
    retractions = entries[dated & (entries["answer"] == Answer.RETRACTED)]
    times = {(key, name): time for key, name, time in retractions[["key", "reviewer", "time"]].tolist()}
    latest = state.votes.latest.on(retractions["key"])
    newer = [
        (key, name) in times and _is_newer(time, state.log.batches[batch].time, times[key, name])
        for key, name, time, batch in latest[["key", "reviewer", "time", "batch"]].tolist()
    ]
    again = latest[np.array(newer, bool)]
    again["authority"][again["authority"] != Authority.FINAL] = Authority.VOTE
    both = np.concatenate([again, entries])
    return both[np.argsort(both["time"], kind="stable")]


class _Row(NamedTuple):
    key: int
    reviewer: str
    look: int
    authority: int
    answer: int
    seen: bool
    origin: int
    time: str
    file_path: int
    file_rows: int
    recorded: str = ""

    @property
    def slot(self) -> tuple[object, ...]:
        retracts = self.answer == Answer.RETRACTED
        return self.key, self.reviewer, self.look, self.authority == Authority.FINAL, retracts

    def replaces(self, other: "_Row") -> bool:
        """Whether it would take the other's place, if it came later."""
        if self.answer >= Answer.RETRACTED:
            return self.reviewer == other.reviewer or self.authority == Authority.RESET
        if Authority.FINAL in (self.authority, other.authority):
            return self.authority == other.authority
        any_look = not other.look or other.answer == Answer.RETRACTED
        return self.reviewer == other.reviewer and (any_look or self.look == other.look)


def _logged_on(state: State, keys: np.ndarray) -> defaultdict[int, list[_Row]]:
    verdicts = state.log.active_verdicts()
    verdicts["key"] = edited(verdicts["key"], verdicts["position"], state.given.edits)
    verdicts = verdicts[holds(union(keys), verdicts["key"])]
    logged = defaultdict(list)
    for *values, batch in verdicts[[*_Row._fields[:-1], "batch"]].tolist():
        logged[values[0]].append(_Row._make([*values, state.log.batches[batch].time]))
    return logged


def _is_stale(row: _Row, logged: list[_Row]) -> bool:
    for earlier in logged:
        # What a rule added bears a reviewer's name, but is no answer of theirs.
        if not earlier.replaces(row) or (earlier.origin == Origin.RULE and row.origin != Origin.RULE):
            continue
        if (earlier.time, earlier.answer) == (row.time, row.answer):
            return True
        outdates = row.answer != Answer.RETRACTED or earlier.answer >= Answer.RETRACTED
        if outdates and _is_newer(earlier.time, earlier.recorded, row.time):
            return True
        # A table's dates may be read in another way on another day: in another zone, or as day and month.
        if row.file_rows and row.slot == earlier.slot and row.file_rows == earlier.file_rows:
            return True
    return False


def _is_newer(time: str, recorded: str, than: str) -> bool:
    """Of a logged verdict. A clock that was ahead can be compared only with itself."""
    return than < (time if than > now() else min(time, recorded))


def _was_read(row: _Row, logged: list[_Row]) -> bool:
    """Whether the same table, or its last version under this path, said so already."""
    for earlier in reversed(logged):
        same_table = earlier.file_path == row.file_path or earlier.file_rows == row.file_rows
        if row.file_rows and same_table and earlier.reviewer == row.reviewer and earlier.replaces(row):
            if (earlier.answer, earlier.seen) == (row.answer, row.seen):
                return True
            if earlier.file_rows != row.file_rows:
                return False
    return False
