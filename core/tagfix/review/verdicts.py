"""Records verdicts: all of a batch or none, each with the state that was given when it was made."""

import getpass
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from tagfix.errors import TagfixError, require_choice
from tagfix.formats import plain_tag
from tagfix.keys import find, holds, images_of, last_of_each, pair_keys, tags_of
from tagfix.lazy_list import LazyList
from tagfix.progress import Progress
from tagfix.review import pooling
from tagfix.review.replacements import halves_note, whole_changes
from tagfix.rules.carrying import carried
from tagfix.splits.protection import admitted, left_out_note
from tagfix.store import lookup
from tagfix.store.current_pairs import current_suggestions
from tagfix.store.database import now
from tagfix.store.decisions import Decision
from tagfix.store.log import SEEN_ORIGINS, Answer, Authority, Origin, new_verdicts
from tagfix.store.moves import FormerPaths
from tagfix.store.state import State
from tagfix.store.store import Store

ANSWERS = ("no", "yes", "unsure", "retract", "overruled")
"""In the order of `Answer`. Only tagfix itself records the last."""
ORIGINS = tuple(origin.name.lower() for origin in Origin)
MOST_LOOKS = 1000


@dataclass(frozen=True)
class Verdict:
    """A reviewer's answer to whether a tag belongs on an image."""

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
    look: int = field(default=0, compare=False)
    """2 for a question that was asked a second time, and so on. 0 corrects the reviewer's last look."""
    settles: bool = False
    """Whether it is final, whatever the other reviewers say."""


class Line(NamedTuple):
    """Where in a table a verdict was read."""

    name: str
    """The file and the line, for a message."""
    file_path: int
    file_rows: int
    """With `file_path`, the hashes by which the table is known when it is read again."""


class Conflict(NamedTuple):
    """Two reviewers gave opposite answers on one pair. On a tie, the one that agrees with the file stands."""

    standing: Verdict
    overruled: Verdict


@dataclass(frozen=True)
class Review:
    """What came of recording some verdicts."""

    recorded: int
    conflicts: list[Conflict]
    new_tags: list[str]
    left_out: dict[str, int] = field(default_factory=dict)
    """How many unseen verdicts each protected split turned away."""
    notes: list[str] = field(default_factory=list)
    """A sentence for each kind of verdict that was left out, or that went to a renamed tag."""
    carried: int = 0
    """How many further verdicts followed from these by the rules."""


def login_name() -> str:
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return ""


def record(store: Store, verdicts: Sequence[Verdict], lines: Sequence[Line] = (), label: str = "") -> Review:
    """`lines` is for verdicts that were read from tables."""
    verdicts = list(map(_plainly_spelled, verdicts))
    images, times = _checked(store, verdicts, lines)
    store.database.require_writer()
    # The reviewer has looked at what the files hold now, which may be other pictures than were read.
    if store.replaced(images) and store.reading.acquire(blocking=False):
        try:
            store.refresh(Progress())
        finally:
            store.reading.release()
        images, times = _checked(store, verdicts, lines)
    keys = pair_keys(images, store.state.tags.register([verdict.tag for verdict in verdicts]))
    login = login_name()
    answers = np.array([ANSWERS.index(verdict.present) for verdict in verdicts])
    entries = new_verdicts(keys, answers, login, np.array([_origin(verdict) for verdict in verdicts]))
    entries["reviewer"], entries["time"] = [verdict.reviewer or login for verdict in verdicts], times
    entries["look"] = [verdict.look for verdict in verdicts]
    dated = np.array([bool(verdict.time) for verdict in verdicts], bool)
    # Verdicts from elsewhere are all votes, so that the order in which they are pooled does not matter.
    is_edit = ~dated & (not lines) & (~entries["seen"] | (answers == Answer.RETRACTED))
    settles = np.array([verdict.settles for verdict in verdicts], bool) & (answers <= Answer.YES)
    entries["authority"] = np.select([settles, is_edit], [Authority.FINAL, Authority.EDIT], Authority.VOTE)
    if lines:
        _, entries["file_path"], entries["file_rows"] = zip(*lines, strict=True)
    with store.lock:
        entries, keep, notes = pooling.in_todays_vocabulary(
            store.state, entries, dated, bool(lines), store.audits.all
        )
        entries = pooling.news_among(store.state, entries[keep], dated[keep])
        if known := int(keep.sum()) - len(entries):
            notes.append(
                f"Verdicts that were read before, or that later ones replace, add nothing: {known:,}."
            )
        entries, halves = whole_changes(store, entries)
        notes += [halves_note(halves)] * bool(halves)
        review = log_verdicts(store, label or _label(verdicts), entries)
    return replace(review, notes=notes + review.notes)


def _checked(
    store: Store, verdicts: Sequence[Verdict], lines: Sequence[Line]
) -> tuple[np.ndarray, list[str]]:
    """Each verdict's image and time."""
    state = store.state
    new_tags, former = (
        _new_tags(state, verdicts),
        FormerPaths(state) if any(v.time for v in verdicts) else None,
    )
    images, times, moment = [], [], now()
    for place, verdict in enumerate(verdicts):
        try:
            times.append(_in_utc(verdict.time) if verdict.time else moment)
            image = former and pooling.former_image(state, former, verdict.image, verdict.tag, times[-1])
            if image is None:
                image = lookup.image_id(state.catalog.images, store.root, verdict.image)
            images.append(image)
            _check(state, verdict, new_tags)
        except TagfixError as error:
            line = f"{lines[place].name}: " if lines else ""
            raise TagfixError(f"{line}{error} (no verdict was recorded)") from None
    return np.array(images, np.int64), times


def log_verdicts(store: Store, label: str, entries: np.ndarray, decisions: Sequence[Decision] = ()) -> Review:
    """Log entries from `new_verdicts` as one step."""
    with store.lock:
        state = store.state
        entries, review = _screened(store, entries)
        if len(entries) or decisions:
            store.append(label, entries, decisions=decisions)
        after = store.state
    added = np.unique(tags_of(entries["key"][entries["answer"] == Answer.YES])).tolist()
    new_tags = sorted(state.tags.names[tag] for tag in added if not state.in_vocabulary(tag))
    conflicts = _conflicts(after, entries["key"])
    return replace(review, new_tags=new_tags, conflicts=conflicts, notes=review.notes + _lost(after, entries))


def _conflicts(state: State, keys: np.ndarray) -> list[Conflict]:
    """Each verdict on these pairs that another reviewer's prevails over."""
    rows = state.votes.latest.on(keys)
    rows = rows[rows["answer"] <= Answer.YES]
    agrees = state.has(rows["key"]) == (rows["answer"] == Answer.YES)
    winners, losers = rows[agrees], rows[~agrees]
    winners = winners[np.lexsort([~winners["seen"], winners["authority"] != Authority.FINAL, winners["key"]])]
    places = find(np.ascontiguousarray(winners["key"]), losers["key"])
    return [
        Conflict(_as_verdict(state, winner), _as_verdict(state, loser))
        for winner, loser in zip(winners[places[places >= 0]], losers[places >= 0], strict=True)
        if winner["reviewer"] != loser["reviewer"]
    ]


def _lost(state: State, entries: np.ndarray) -> list[str]:
    """What to tell about the verdicts that were just logged, and that do not decide their pairs."""
    entries = entries[last_of_each(entries["key"])]
    entries = entries[
        (entries["answer"] <= Answer.YES) & state.catalog.images.listed[images_of(entries["key"])]
    ]
    if not (lost := int((state.has(entries["key"]) != (entries["answer"] == Answer.YES)).sum())):
        return []
    return [
        f"Verdicts that do not decide their pair, as a settled, seen or equally strong one is against them: "
        f"{lost:,}. `tagfix review --settle` makes a verdict final."
    ]


def completed(store: Store, entries: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The verdicts as they would be logged, and a sentence for each kind that was left out."""
    entries, review = _screened(store, entries)
    return entries, review.notes


def _screened(store: Store, entries: np.ndarray) -> tuple[np.ndarray, Review]:
    """What every batch of verdicts goes through: the protected splits, the audits and the rules."""
    entries, left_out = _admitted(store, entries)
    own, by_rules, dropped = carried(store, store.audits.marked(store.state, entries))
    by_rules, more_left_out = _admitted(store, by_rules)
    left_out = dict(Counter(left_out) + Counter(more_left_out))
    notes = [left_out_note(left_out)] * bool(left_out)
    if dropped:
        notes.append(f"Changes that nobody saw and that would break a rule were left out: {dropped:,}.")
    review = Review(len(own), [], [], left_out, notes, len(by_rules))
    return with_context(store, np.concatenate([own, by_rules])), review


def _admitted(store: Store, entries: np.ndarray) -> tuple[np.ndarray, dict[str, int]]:
    keep, left_out = admitted(
        store, entries["key"], entries["seen"] | (entries["answer"] == Answer.RETRACTED)
    )
    return entries[keep], left_out


def with_context(store: Store, entries: np.ndarray) -> np.ndarray:
    """Note beside each verdict what was given, and what was suggested."""
    given = store.state.given
    entries["given"] = holds(given.keys, entries["key"])
    with suppress(TagfixError):  # A damaged iteration must not cost a verdict.
        entries["probability"] = current_suggestions(store.iterations.get(), given).pairs.errors_of(
            entries["key"]
        )
    return entries


def as_verdicts(state: State, entries: np.ndarray) -> Sequence[Verdict]:
    return LazyList(len(entries), lambda place: _as_verdict(state, entries[place]), Verdict)


def _as_verdict(state: State, entry: np.void) -> Verdict:
    image, tag = state.catalog.images.paths[images_of(entry["key"])], state.tags.names[tags_of(entry["key"])]
    source = "seen" if entry["seen"] else "bulk"
    answer, origin = ANSWERS[entry["answer"]], ORIGINS[entry["origin"]]
    look, settles = int(entry["look"]), bool(entry["authority"] == Authority.FINAL)
    return Verdict(image, tag, answer, source, entry["reviewer"], entry["time"], origin, look, settles)


def _origin(verdict: Verdict) -> Origin:
    """A verdict is unseen if its source or its origin says so."""
    origin = Origin(ORIGINS.index(verdict.origin or verdict.source))
    return Origin.BULK if verdict.source == "bulk" and origin in SEEN_ORIGINS else origin


def _plainly_spelled(verdict: Verdict) -> Verdict:
    """As the tag would be read back from the files."""
    plain = plain_tag(verdict.tag)
    return verdict if plain in (verdict.tag, "") else replace(verdict, tag=plain)


def _new_tags(state: State, verdicts: Sequence[Verdict]) -> set[str]:
    added = {verdict.tag for verdict in verdicts if verdict.present == "yes"}
    return {t for t in added if t not in state.tags.ids or not state.in_vocabulary(state.tags.ids[t])}


def _check(state: State, verdict: Verdict, new_tags: set[str]) -> None:
    require_choice("answer", verdict.present, ANSWERS[: Answer.OVERRULED])
    require_choice("source", verdict.source, ("seen", "bulk"))
    require_choice("origin", verdict.origin or verdict.source, ORIGINS)
    if not 0 <= verdict.look <= MOST_LOOKS:
        raise TagfixError(f"{verdict.look} is no look: give 1 for the first answer, 2 for the second")
    if verdict.tag in new_tags:
        check_tag_name(verdict.tag)
    elif verdict.tag not in state.tags.ids:
        raise lookup.unknown_tag(state, verdict.tag)


def check_tag_name(name: str) -> None:
    if not name.strip() or len(name.splitlines()) > 1 or any(letter < " " for letter in name):
        raise TagfixError(f"{name!r} cannot be a tag: it is empty or holds a control character")
    if any("\ud800" <= letter <= "\udfff" for letter in name):
        raise TagfixError(f"{name!a} cannot be a tag: it is not valid Unicode; check the terminal's encoding")


def _in_utc(time: str) -> str:
    try:
        return datetime.fromisoformat(time).astimezone(UTC).isoformat(timespec="microseconds")
    except (ValueError, OverflowError, OSError):
        raise TagfixError(f"{time!r} is no ISO 8601 time, such as 2025-03-31T14:05:00Z") from None


def _label(verdicts: Sequence[Verdict]) -> str:
    if len(verdicts) == 1:
        return f"{verdicts[0].present.capitalize()}: {verdicts[0].tag} on {verdicts[0].image}"
    tags = {verdict.tag for verdict in verdicts}
    return f"{len(verdicts):,} verdicts on " + (tags.pop() if len(tags) == 1 else f"{len(tags):,} tags")
