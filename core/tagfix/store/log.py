"""The append-only log of verdicts, vocabulary edits and other decisions, in batches that can be undone."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tagfix.keys import find, images_of, pair_keys, tags_of
from tagfix.store.database import Database, from_blob, now, to_blob
from tagfix.store.decisions import SAME_PICTURE, Decision
from tagfix.store.tag_edits import TagEdit as TagEdit
from tagfix.store.tag_edits import edited as edited

Entry = TypeVar("Entry", TagEdit, Decision)


class Answer(IntEnum):
    NO = 0
    YES = 1
    UNSURE = 2
    RETRACTED = 3
    OVERRULED = 4
    """Another program changed the pair against its verdict: the file stands, and the pair is flagged."""


class Origin(IntEnum):
    BULK = 0
    SEEN = 1
    RULE = 2
    TWIN = 3
    AUDIT = 4


class Authority(IntEnum):
    """Which earlier verdicts on its pair a verdict replaces."""

    VOTE = 0
    """Its reviewer's own of the same look. A retraction replaces all of their own."""
    EDIT = 1
    """Also everybody's unseen ones: it was given here, in view of them."""
    RESET = 2
    """All of them."""
    FINAL = 3
    """It settles the pair: the others are kept, but no longer decide it."""


SEEN_ORIGINS = (Origin.SEEN, Origin.AUDIT)
"""Only what a person saw is evidence."""

VERDICT = np.dtype(
    [
        ("position", "i8"),
        ("batch", "i8"),
        ("key", "i8"),
        ("answer", "i1"),
        ("origin", "i1"),
        ("given", "?"),
        ("probability", "f4"),
        ("reviewer", "O"),
        ("time", "O"),
        ("draw_chance", "f8"),
        ("look", "i4"),  # 0 until it is logged, if it corrects its reviewer's last look.
        ("authority", "i1"),
        ("file_path", "i8"),
        ("file_rows", "i8"),
        ("seen", "?"),  # Follows from the origin, and is not stored.
        ("disputed", "?"),  # Of a standing verdict: reviewers differ on its pair. Not stored.
    ]
)
_STORED_AS_THEY_ARE = (VERDICT.names or ())[3:-2]
NO_VERDICTS = np.zeros(0, VERDICT)


class Batch(NamedTuple):
    id: int
    kind: str
    label: str
    target: int | None
    time: str


@dataclass(frozen=True, eq=False)
class Log:
    """A value: appending writes to the database and returns the longer log."""

    batches: tuple[Batch, ...]
    verdict_parts: tuple[np.ndarray, ...]
    """Joined only when `verdicts` is read, so that an append copies none. The last is the last batch's."""
    edits: tuple[TagEdit, ...]
    decisions: tuple[Decision, ...]
    done: tuple[int, ...] = ()
    """The batches that can be undone, the latest last."""
    undone: tuple[int, ...] = ()
    """The batches that can be redone, the next last."""
    inactive: frozenset[int] = frozenset()
    position: int = 0
    """That of the last entry."""

    @cached_property
    def verdicts(self) -> np.ndarray:
        return np.concatenate(self.verdict_parts)

    def label(self, batch: int) -> str:
        return self.batches[batch].label

    @cached_property
    def heirs(self) -> dict[int, int]:
        """For an image that the user has called the same picture as a later one, the last of those."""
        heirs: dict[int, int] = {}
        for decision in reversed(self.decisions):
            if decision.kind == SAME_PICTURE and decision.batch not in self.inactive:
                for later, earlier in zip(decision.images.tolist(), decision.value, strict=True):
                    heirs.setdefault(earlier, heirs.get(later, later))
        return dict(sorted(heirs.items()))

    def active_verdicts(self) -> np.ndarray:
        verdicts = self.verdicts[~np.isin(self.verdicts["batch"], list(self.inactive))]
        if self.heirs:
            verdicts["key"] = pair_keys(self._inherited(images_of(verdicts["key"])), tags_of(verdicts["key"]))
        return verdicts

    def active_edits(self) -> tuple[TagEdit, ...]:
        return self._active(self.edits)

    def active_decisions(self) -> tuple[Decision, ...]:
        return self._active(self.decisions)

    def _active(self, entries: tuple[Entry, ...]) -> tuple[Entry, ...]:
        entries = tuple(entry for entry in entries if entry.batch not in self.inactive)
        if not self.heirs:
            return entries
        return tuple(
            each if each.images is None else replace(each, images=self._inherited(each.images))
            for each in entries
        )

    def _inherited(self, images: np.ndarray) -> np.ndarray:
        earlier, later = np.array(list(self.heirs.items())).T
        places = find(earlier, images)
        return np.where(places >= 0, later[places], images)

    def decided_images(self, seen: bool = False, active: bool = False) -> np.ndarray:
        """Those on which anything was decided. `seen` and `active` leave out the unseen and the undone."""
        counts = np.array([not (active and batch.id in self.inactive) for batch in self.batches], bool)
        own = counts & np.array([batch.kind == "do" for batch in self.batches], bool)
        verdicts = self.verdicts
        chosen = (
            counts[verdicts["batch"]]
            & (verdicts["answer"] <= Answer.UNSURE)
            & (verdicts["seen"] | (not seen))
        )
        entries: list[TagEdit | Decision] = [*self.edits, *self.decisions]
        scopes = [each.images for each in entries if own[each.batch] and each.images is not None]
        return np.unique(np.concatenate([images_of(verdicts["key"][chosen]), *scopes]))

    def append(
        self,
        database: Database,
        label: str,
        verdicts: np.ndarray = NO_VERDICTS,
        edits: Sequence[TagEdit] = (),
        kind: str = "do",
        target: int | None = None,
        decisions: Sequence[Decision] = (),
    ) -> "Log":
        """Add one batch, in the order verdicts, edits, decisions."""
        batch = Batch(len(self.batches), kind, label, target, now())
        verdicts = verdicts.copy()
        verdicts["origin"][~verdicts["seen"] & (verdicts["origin"] == Origin.SEEN)] = Origin.BULK
        verdicts["batch"], verdicts["seen"] = batch.id, np.isin(verdicts["origin"], SEEN_ORIGINS)
        verdicts["position"] = self.position + 1 + np.arange(len(verdicts))
        first = self.position + 1 + len(verdicts)
        edits = [replace(edit, position=place, batch=batch.id) for place, edit in enumerate(edits, first)]
        decision_rows = [
            _decision_row(decision, place, batch.id)
            for place, decision in enumerate(decisions, first + len(edits))
        ]
        columns = [verdicts["position"], verdicts["batch"], images_of(verdicts["key"])]
        columns += [tags_of(verdicts["key"]), *(verdicts[name] for name in _STORED_AS_THEY_ARE)]
        with database.transaction():
            database.write("INSERT INTO batches VALUES (?, ?, ?, ?, ?)", [batch])
            database.write(
                f"INSERT INTO verdicts VALUES ({', '.join('?' * len(columns))})",
                zip(*(column.tolist() for column in columns), strict=True),
            )
            database.write("INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?, ?)", map(_edit_row, edits))
            database.write("INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?)", decision_rows)
        earlier = (self.verdicts,) if "verdicts" in vars(self) else self.verdict_parts
        longer = replace(
            self,
            verdict_parts=(*earlier, verdicts),
            edits=self.edits + tuple(edits),
            decisions=self.decisions + tuple(map(_decision, decision_rows)),
            position=self.position + len(verdicts) + len(edits) + len(decision_rows),
        )
        return longer._after([batch])

    def _after(self, batches: Sequence[Batch]) -> "Log":
        if len(batches) == 1 and batches[0].kind == "do":
            return replace(
                self, batches=(*self.batches, *batches), done=(*self.done, batches[0].id), undone=()
            )
        done, undone, inactive = list(self.done), list(self.undone), set(self.inactive)
        for batch in batches:
            if batch.kind == "do":
                done.append(batch.id)
                undone.clear()
            elif batch.kind == "undo":
                undone.append(done.pop())
                inactive.add(undone[-1])
            elif batch.kind == "redo":
                done.append(undone.pop())
                inactive.remove(done[-1])
            elif batch.kind == "revert" and batch.target is not None:
                done, undone = ([b for b in stack if b != batch.target] for stack in (done, undone))
                inactive.add(batch.target)
        return replace(
            self,
            batches=(*self.batches, *batches),
            done=(*done,),
            undone=(*undone,),
            inactive=frozenset(inactive),
        )


def load_log(database: Database) -> Log:
    rows = database.rows(
        f"SELECT position, batch, tag << 32 | image, {', '.join(_STORED_AS_THEY_ARE)}, 0, 0 "
        "FROM verdicts ORDER BY position"
    )
    edits = tuple(
        TagEdit(
            action, tag, new_tag, None if images is None else from_blob(images), reviewer, position, batch
        )
        for position, batch, action, tag, new_tag, images, reviewer in database.rows(
            "SELECT * FROM edits ORDER BY position"
        )
    )
    batches = [Batch(*row) for row in database.rows("SELECT * FROM batches ORDER BY id")]
    decisions = tuple(map(_decision, database.rows("SELECT * FROM decisions ORDER BY position")))
    verdicts = np.array(rows, VERDICT)
    verdicts["seen"] = np.isin(verdicts["origin"], SEEN_ORIGINS)
    last = [*verdicts["position"][-1:].tolist(), *(each[-1].position for each in (edits, decisions) if each)]
    return Log((), (verdicts,), edits, decisions, position=max(last, default=0))._after(batches)


def _decision_row(decision: Decision, position: int, batch: int) -> tuple[Any, ...]:
    ids = to_blob(decision.tags), to_blob(decision.images)
    return position, batch, decision.kind, *ids, json.dumps(decision.value), decision.reviewer


def _decision(row: tuple[Any, ...]) -> Decision:
    position, batch, kind, tags, images, text, reviewer = row
    return Decision(kind, from_blob(tags), from_blob(images), json.loads(text), reviewer, position, batch)


def _edit_row(edit: TagEdit) -> tuple[object, ...]:
    images = None if edit.images is None else to_blob(edit.images)
    return edit.position, edit.batch, edit.action, edit.tag, edit.new_tag, images, edit.reviewer


def new_verdicts(
    keys: np.ndarray, answer: Answer | np.ndarray, reviewer: str, origin: Origin | np.ndarray = Origin.SEEN
) -> np.ndarray:
    """Verdicts that are given here and now. A flag, or a retraction with a seen origin, clears its pair."""
    verdicts = np.zeros(len(keys), VERDICT)
    verdicts["key"], verdicts["answer"], verdicts["origin"] = keys, answer, origin
    verdicts["seen"] = np.isin(verdicts["origin"], SEEN_ORIGINS)
    clears = verdicts["seen"] & (verdicts["answer"] >= Answer.RETRACTED)
    verdicts["authority"] = np.select([clears, ~verdicts["seen"]], [Authority.RESET, Authority.EDIT])
    verdicts["probability"] = verdicts["draw_chance"] = np.nan
    verdicts["reviewer"], verdicts["time"] = reviewer, now()
    return verdicts
