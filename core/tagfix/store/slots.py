"""The order of each image's tags, line by line. The window shows it, and an export writes it.

Every tag that an image was read with, or was given, has a slot. The slot follows renames, and stays while
its tag is removed. Until an export changes a file, its slots are the file's tags as they stand. From then on
the catalog keeps them, so that an undo finds each tag's old place, and what the file calls it now.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from tagfix.keys import NO_KEYS, find, holds, images_of, pair_keys, pick, tags_of
from tagfix.store.arrangement import decided_orders, led_by
from tagfix.store.catalog import SLOT, Catalog
from tagfix.store.log import Answer
from tagfix.store.state import Given, State
from tagfix.store.tag_edits import edited

NONE = -1
"""As a tag: the file lacks it, or it was deleted. As a line: the first one in use."""
T = TypeVar("T")
Lines = list[list[int]]


class Slot(NamedTuple):
    """A `SLOT`, and what has become of it."""

    image: int
    tag: int
    since: int
    line: int
    written: int
    earlier: int
    today: int
    """The tag after all edits."""
    held: bool
    """Whether the evidence has that tag or, for a verdict's slot, whether it is added."""

    @property
    def stored(self) -> tuple[int, ...]:
        return self[:-2]


class ByImage:
    """Rows with a field `image`, in their order within each image."""

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = rows.take(np.argsort(rows["image"], kind="stable"))  # Indexing goes field by field.
        self._starts = np.append(0, np.bincount(rows["image"]).cumsum())

    def __getitem__(self, image: int) -> list[tuple[int, ...]]:
        if image + 1 >= len(self._starts):
            return []
        rows: list[tuple[int, ...]] = self.rows[self._starts[image] : self._starts[image + 1]].tolist()
        return rows


def as_slots(keys: np.ndarray, since: np.ndarray | int, line: np.ndarray | int, in_file: bool) -> np.ndarray:
    slots = np.zeros(len(keys), SLOT)
    slots["image"], slots["tag"], slots["since"], slots["line"] = images_of(keys), tags_of(keys), since, line
    slots["written"] = slots["earlier"] = tags_of(keys) if in_file else NONE
    return slots


def file_slots(catalog: Catalog) -> np.ndarray:
    """A slot for each tag of the files, as if no export had written it."""
    several = np.isin(images_of(catalog.in_files), images_of(catalog.line_pairs))
    keys = np.concatenate([catalog.in_files[~several], catalog.line_pairs])
    lines = np.concatenate([np.zeros_like(catalog.in_files[~several]), catalog.line_numbers])
    if np.array_equal(keys, catalog.evidence):
        return as_slots(keys, catalog.evidence_since, lines, in_file=True)
    latest_first = np.lexsort([-catalog.evidence_since, catalog.evidence])
    since = pick(catalog.evidence_since[latest_first], find(catalog.evidence[latest_first], keys), 0)
    return as_slots(keys, since, lines, in_file=True)


@lru_cache(maxsize=2)
def given_slots(given: Given) -> ByImage:
    """The `Slot` rows that no verdict has made."""
    catalog, kept, read = given.catalog, given.catalog.slots, file_slots(given.catalog)
    evidence = edited(catalog.evidence, catalog.evidence_since, given.edits)
    if not len(kept) and np.array_equal(pair_keys(read["image"], read["tag"]), catalog.evidence):
        return ByImage(_with_fates(read, evidence, evidence >= 0))
    explained = np.sort(pair_keys(kept["image"], kept["written"]))
    slots = np.concatenate([kept, read[~holds(explained, pair_keys(read["image"], read["tag"]))]])
    today = edited(pair_keys(slots["image"], slots["tag"]), slots["since"], given.edits)
    # What an export has removed needs a slot again if that is undone, and may have lost its own.
    lost = (evidence >= 0) & ~holds(np.sort(today), evidence)
    slots = np.append(slots, as_slots(catalog.evidence[lost], catalog.evidence_since[lost], NONE, False))
    today = np.append(today, evidence[lost])
    return ByImage(_with_fates(slots, today, holds(given.keys, today)))


def _with_fates(slots: np.ndarray, today: np.ndarray, held: np.ndarray) -> np.ndarray:
    rows = np.zeros(len(slots), [*SLOT.descr, ("today", "<i4"), ("held", "?")])
    rows[list(SLOT.names or ())], rows["today"], rows["held"] = slots, tags_of(today), held
    return rows


def _additions_before_renames(state: State) -> tuple[np.ndarray, ...]:
    """The pair and the position of each yes that a rename or merge has touched, and its pair today."""
    if not (renames := [edit for edit in state.given.edits if edit.action == "rename"]):
        return NO_KEYS, NO_KEYS, NO_KEYS
    rows = state.log.active_verdicts()
    rows = rows[(rows["answer"] == Answer.YES) & ~rows["given"] & (rows["position"] < renames[-1].position)]
    today = edited(rows["key"], rows["position"], state.given.edits)
    touched = np.isin(tags_of(today), [edit.new_tag for edit in renames])
    return rows["key"][touched], rows["position"][touched], today[touched]


_renamed_additions: WeakKeyDictionary[Given, tuple[np.ndarray, ...]] = WeakKeyDictionary()
"""Later verdicts do not change them, so the log is not searched after each."""


class TagOrder:
    """Get one from `tag_order`."""

    def __init__(self, state: State) -> None:
        self._state, self._given = state, given_slots(state.given)
        self._pinned, self._orders = state.pinned, decided_orders(state)

    @cached_property
    def _added(self) -> ByImage:
        """In the order of their verdicts, and under the names in those, since a rename can be undone."""
        state = self._state
        if state.given not in _renamed_additions:
            _renamed_additions[state.given] = _additions_before_renames(state)
        keys, since, today = _renamed_additions[state.given]
        positions = state.standing["position"][find(state.standing_keys, state.added)]
        others = ~np.isin(positions, since)
        keys, today = np.append(keys, state.added[others]), np.append(today, state.added[others])
        since = np.append(since, positions[others])
        slots = _with_fates(as_slots(keys, since, NONE, in_file=False), today, holds(state.added, today))
        return ByImage(slots[np.argsort(since)])

    @cached_property
    def _removed(self) -> ByImage:
        rows = np.zeros(len(self._state.removed), [("image", "i4"), ("tag", "i4")])
        rows["image"], rows["tag"] = images_of(self._state.removed), tags_of(self._state.removed)
        return ByImage(rows)

    def of(self, image: int) -> "Arrangement":
        slots = list(map(Slot._make, self._given[image]))
        wanted = {slot.today for slot in slots if slot.held}.difference(t for _, t in self._removed[image])
        if added := list(map(Slot._make, self._added[image])):
            placed = {(slot.tag, slot.today) for slot in slots}
            slots += [slot for slot in added if (slot.tag, slot.today) not in placed]
            wanted.update(slot.today for slot in added if slot.held)
        return Arrangement(slots, wanted, (*self._pinned, *self._orders.get(image, ())))


class Arrangement(NamedTuple):
    """One image's slots, with the tags that it is to have and those that are to lead."""

    slots: list[Slot]
    wanted: set[int]
    leading: tuple[int, ...]

    @property
    def first_line(self) -> int:
        return min((s.line for s in self.slots if s.today in self.wanted and s.line != NONE), default=0)

    @property
    def lines(self) -> Lines:
        first = self.first_line
        held = ((first if s.line == NONE else s.line, s.today) for s in self.slots if s.today in self.wanted)
        return [led_by(self.leading, line) if self.leading else line for line in in_lines(held)]

    @property
    def tags(self) -> list[int]:
        return flattened(self.lines)

    @property
    def successors(self) -> dict[int, int]:
        """The new name of each tag of the file that is to get one."""
        held = [slot for slot in reversed(self.slots) if slot.today in self.wanted and slot.written != NONE]
        staying = {slot.today for slot in held if slot.today == slot.written}
        return {slot.written: slot.today for slot in held if slot.written not in staying}


@lru_cache(maxsize=2)
def tag_order(state: State) -> TagOrder:
    return TagOrder(state)


def tags_on(state: State, image: int) -> list[int]:
    """As a reading of the files would give them after an export."""
    return tag_order(state).of(image).tags


def in_lines(tags: Iterable[tuple[int, int]]) -> Lines:
    """From line numbers and tags. A line holds a tag once, and no line is empty."""
    lines: dict[int, dict[int, None]] = {}
    for line, tag in tags:
        lines.setdefault(line, {})[tag] = None
    return [list(lines[number]) for number in sorted(lines)]


def flattened(lines: Sequence[Sequence[T]]) -> list[T]:
    return list(dict.fromkeys(chain(*lines)))


def reads_as(file: Sequence[Sequence[T]], decided: Sequence[Sequence[T]]) -> bool:
    """Lines with a single tag each are read as one list."""
    if len(file) < 2 and all(len(line) == 1 for line in decided):
        return flattened(file) == flattened(decided)
    return file == decided
