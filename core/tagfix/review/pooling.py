"""Brings verdicts that were given elsewhere, or earlier, into today's log."""

from collections.abc import Sequence

import numpy as np

from tagfix.errors import TagfixError
from tagfix.formats.disk import counted, some_of
from tagfix.project.audits import StoredAudit
from tagfix.project.edits import edited
from tagfix.project.keys import find, holds, last_of_each, pick, tags_of, union
from tagfix.project.log import Answer
from tagfix.project.moves import FormerPaths
from tagfix.project.state import State


def former_image(state: State, former: FormerPaths, path: str, tag: str, time: str) -> int | None:
    """The image that had the path when the verdict was given, if it has been renamed since."""
    earlier, today = former.holder(path, time), state.catalog.images.ids.get(path)
    if earlier is None or today is None or today == earlier:
        return earlier
    # The project's own table of verdicts has today's names beside the old times.
    (place,) = find(state.standing_keys, np.array([state.tags.ids.get(tag, -1) << 32 | today]))
    if place >= 0 and state.standing["time"][place] == time:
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
    repeated = pick(state.standing["time"], find(state.standing_keys, old), 0) == entries["time"]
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


def in_order_of_time(
    state: State, entries: np.ndarray, dated: np.ndarray
) -> tuple[np.ndarray, list[tuple[np.void, np.void]]]:
    """The entries that no later verdict has outdated, and each conflict as (standing, overruled)."""
    order = np.argsort(entries["time"], kind="stable")
    entries, dated = entries[order], dated[order]
    places = find(state.standing_keys, entries["key"])
    earlier_ones = [*(_retractions(state) if dated.any() else ()), *state.standing[places[places >= 0]]]
    last = {int(entry["key"]): entry for entry in earlier_ones}
    keep, conflicts = np.ones(len(entries), bool), []
    for place, entry in enumerate(entries):
        earlier = last.get(key := int(entry["key"]))
        if earlier is not None:
            repeated = all(entry[name] == earlier[name] for name in ("time", "answer", "reviewer"))
            keep[place] = not (dated[place] and (repeated or entry["time"] < earlier["time"]))
            opposite = {entry["answer"], earlier["answer"]} == {Answer.YES, Answer.NO}
            if opposite and (entry["reviewer"] != earlier["reviewer"] or dated[place]):
                conflicts.append((entry, earlier) if keep[place] else (earlier, entry))
        if keep[place]:
            last[key] = entry
    return entries[keep], conflicts


def _retractions(state: State) -> np.ndarray:
    """The last retraction on each pair, which outdates earlier verdicts although nothing of it stands."""
    verdicts = state.log.active_verdicts()
    verdicts = verdicts[verdicts["answer"] == Answer.RETRACTED]
    verdicts["key"] = edited(verdicts["key"], verdicts["position"], state.given.edits)
    return verdicts[last_of_each(verdicts["key"])]
