"""Records verdicts: all of a batch or none, each with the state that was given when it was made."""

import getpass
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from tagfix.errors import TagfixError, require_choice
from tagfix.project.database import now
from tagfix.project.decisions import Decision
from tagfix.project.keys import find, holds, images_of, pair_keys, tags_of
from tagfix.project.log import SEEN_ORIGINS, Answer, Origin, new_verdicts
from tagfix.project.proposals import proposals
from tagfix.project.state import State
from tagfix.project.store import Store
from tagfix.review import lookup
from tagfix.review.rows import Rows

ANSWERS = ("no", "yes", "unsure", "retract", "overruled")
"""In the order of `Answer`. Only tagfix itself records the last."""
ORIGINS = tuple(origin.name.lower() for origin in Origin)


@dataclass(frozen=True)
class Verdict:
    image: str
    tag: str
    present: str
    """yes, no, unsure or retract."""
    source: str = "seen"
    """seen, or bulk if nobody saw it."""
    reviewer: str = ""
    """Your login name, if empty."""
    time: str = ""
    """ISO 8601; now, if empty."""
    origin: str = field(default="", compare=False)
    """seen or audit, if a person saw it; else bulk, rule or twin. If empty, it is the `source`."""


class Conflict(NamedTuple):
    """Two reviewers gave opposite answers on one pair. The later answer stands."""

    standing: Verdict
    overruled: Verdict


@dataclass(frozen=True)
class Review:
    recorded: int
    conflicts: list[Conflict]
    new_tags: list[str]


def login_name() -> str:
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return ""


def record(store: Store, verdicts: Sequence[Verdict], lines: Sequence[str] = (), label: str = "") -> Review:
    """`lines` names each verdict's file and line, for the message if one is refused."""
    state = store.state
    new_tags = _new_tags(state, verdicts)
    images, times, moment = [], [], now()
    for place, verdict in enumerate(verdicts):
        try:
            images.append(lookup.image_id(state.catalog.images, store.root, verdict.image))
            times.append(_in_utc(verdict.time) if verdict.time else moment)
            _check(state, verdict, new_tags)
        except TagfixError as error:
            line = f"{lines[place]}: " if lines else ""
            raise TagfixError(f"{line}{error} (no verdict was recorded)") from None
    store.database.require_writer()
    keys = pair_keys(np.array(images), state.tags.register([verdict.tag for verdict in verdicts]))
    login = login_name()
    answers = np.array([ANSWERS.index(verdict.present) for verdict in verdicts])
    entries = new_verdicts(keys, answers, login, np.array([_origin(verdict) for verdict in verdicts]))
    entries["reviewer"], entries["time"] = [verdict.reviewer or login for verdict in verdicts], times
    with store.transaction():
        entries, conflicts = _pooled(store.state, entries, np.array([bool(v.time) for v in verdicts], bool))
        if len(entries):
            log_verdicts(store, label or _label(verdicts), entries)
    return Review(len(entries), conflicts, new_tags)


def log_verdicts(store: Store, label: str, entries: np.ndarray, decisions: Sequence[Decision] = ()) -> int:
    """Log entries from `new_verdicts` as one step, and return its batch."""
    with store.lock:
        return store.append(label, with_context(store, entries), decisions=decisions)


def with_context(store: Store, entries: np.ndarray) -> np.ndarray:
    """Note beside each verdict what was given, and what was suggested."""
    given = store.state.given
    entries["given"] = holds(given.keys, entries["key"])
    with suppress(TagfixError):  # A damaged iteration must not cost a verdict.
        entries["probability"] = proposals(store.iterations.get(), given).pairs.errors_of(entries["key"])
    return entries


def as_verdicts(state: State, entries: np.ndarray) -> Sequence[Verdict]:
    return Rows(len(entries), lambda place: _as_verdict(state, entries[place]))


def _as_verdict(state: State, entry: np.void) -> Verdict:
    image, tag = state.catalog.images.paths[images_of(entry["key"])], state.tags.names[tags_of(entry["key"])]
    source = "seen" if entry["seen"] else "bulk"
    answer, origin = ANSWERS[entry["answer"]], ORIGINS[entry["origin"]]
    return Verdict(image, tag, answer, source, entry["reviewer"], entry["time"], origin)


def _origin(verdict: Verdict) -> Origin:
    """A verdict is unseen if its source or its origin says so."""
    origin = Origin(ORIGINS.index(verdict.origin or verdict.source))
    return Origin.BULK if verdict.source == "bulk" and origin in SEEN_ORIGINS else origin


def _new_tags(state: State, verdicts: Sequence[Verdict]) -> list[str]:
    added = {verdict.tag for verdict in verdicts if verdict.present == "yes"}
    return sorted(t for t in added if t not in state.tags.ids or not state.in_vocabulary(state.tags.ids[t]))


def _check(state: State, verdict: Verdict, new_tags: list[str]) -> None:
    require_choice("answer", verdict.present, ANSWERS[: Answer.OVERRULED])
    require_choice("source", verdict.source, ("seen", "bulk"))
    require_choice("origin", verdict.origin or verdict.source, ORIGINS)
    if verdict.tag in new_tags:
        check_tag_name(verdict.tag)
    elif verdict.tag not in state.tags.ids:
        raise lookup.unknown_tag(state, verdict.tag)


def check_tag_name(name: str) -> None:
    if not name.strip() or len(name.splitlines()) > 1 or any(letter < " " for letter in name):
        raise TagfixError(f"{name!r} cannot be a tag: it is empty or holds a control character")


def _in_utc(time: str) -> str:
    try:
        return datetime.fromisoformat(time).astimezone(UTC).isoformat(timespec="microseconds")
    except (ValueError, OverflowError, OSError):
        raise TagfixError(f"{time!r} is no ISO 8601 time, such as 2025-03-31T14:05:00Z") from None


def _pooled(state: State, entries: np.ndarray, dated: np.ndarray) -> tuple[np.ndarray, list[Conflict]]:
    """The entries in the order of their times, less those that a later verdict has outdated."""
    order = np.argsort(entries["time"], kind="stable")
    entries, dated = entries[order], dated[order]
    places = find(state.standing_keys, entries["key"])
    last = {int(entry["key"]): entry for entry in state.standing[places[places >= 0]]}
    keep, conflicts = np.ones(len(entries), bool), []
    for place, entry in enumerate(entries):
        earlier = last.get(key := int(entry["key"]))
        if earlier is not None:
            repeated = all(entry[name] == earlier[name] for name in ("time", "answer", "reviewer"))
            keep[place] = not (dated[place] and (repeated or entry["time"] < earlier["time"]))
            opposite = {entry["answer"], earlier["answer"]} == {Answer.YES, Answer.NO}
            if opposite and (entry["reviewer"] != earlier["reviewer"] or dated[place]):
                pair = (entry, earlier) if keep[place] else (earlier, entry)
                conflicts.append(Conflict(*(_as_verdict(state, each) for each in pair)))
        if keep[place]:
            last[key] = entry
    return entries[keep], conflicts


def _label(verdicts: Sequence[Verdict]) -> str:
    if len(verdicts) == 1:
        return f"{verdicts[0].present.capitalize()}: {verdicts[0].tag} on {verdicts[0].image}"
    tags = {verdict.tag for verdict in verdicts}
    return f"{len(verdicts):,} verdicts on " + (tags.pop() if len(tags) == 1 else f"{len(tags):,} tags")
