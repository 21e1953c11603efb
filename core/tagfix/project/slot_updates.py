"""Keeps the slots in step with the files: tagfix's own work leaves them, and another program's stands."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tagfix.formats.garbage import without_garbage_collection
from tagfix.project.catalog import SLOT, Catalog
from tagfix.project.edits import TagEdit, edited
from tagfix.project.keys import pair_keys, tags_of
from tagfix.project.slots import (
    NONE,
    Arrangement,
    ByImage,
    Slot,
    file_slots,
    flattened,
    in_lines,
    reads_as,
    tag_order,
)
from tagfix.project.state import State


@without_garbage_collection()
def with_slots(before: State, catalog: Catalog, own_work: str, respelled: Sequence[TagEdit]) -> Catalog:
    """The catalog of a new reading, with its slots. `own_work` is `Exports.unsettled`."""
    old = _respelled(before.catalog, respelled)
    if not (own_work or len(old.slots)):
        return catalog
    files = ByImage(file_slots(catalog))
    changed = _changed_images(ByImage(file_slots(old)).rows, files.rows)
    if own_work != "writing":
        changed = np.intersect1d(changed, old.slots["image"])
    changed = changed[changed < len(old.images.paths)]
    slots = old.slots.copy()
    theirs = np.isin(slots["image"], changed)
    if own_work == "restoring":
        slots["written"][theirs], slots["earlier"][theirs] = slots["earlier"][theirs], slots["tag"][theirs]
        return replace(catalog, slots=slots)
    order = tag_order(before.with_catalog(old) if respelled else before)
    new = (slot for image in changed.tolist() for slot in _revised(order.of(image), files[image]))
    return replace(catalog, slots=np.append(slots[~theirs], _as_decided(before, np.fromiter(new, SLOT))))


def _revised(decided: Arrangement, file: list[tuple[int, ...]]) -> Iterator[tuple[int, ...]]:
    """`file` has the `SLOT` rows of the new reading."""
    slots, lines = decided.slots, in_lines((line, tag) for _, tag, _, line, _, _ in file)
    if set(flattened(lines)) == decided.wanted:
        first = decided.first_line
        slots = [
            Slot(image, tag, since, first if line == NONE else line, *names, today, given)
            for image, tag, since, line, written, _, today, given in slots
            for names in [(today if today in decided.wanted else NONE, written)]
        ]
        if reads_as(lines, decided.lines):
            yield from (slot.stored for slot in slots)
            return
    # Another program has changed the file, or the format has an order of its own.
    by_name: dict[int, dict[tuple[int, int], Slot]] = {}
    for slot in slots:
        by_name.setdefault(slot.written, {})[slot.tag, slot.since] = slot
    for row in file:
        _, tag, _, line, _, _ = row
        yield from [s._replace(line=line).stored for s in by_name.get(tag, {}).values()] or [row]


def _as_decided(state: State, slots: np.ndarray) -> np.ndarray:
    """An added tag's slot gets the name in its verdict, since the renames after that can be undone."""
    verdicts = state.log.verdicts
    if len(verdicts):
        keys = verdicts["key"][
            np.minimum(verdicts["position"].searchsorted(slots["since"]), len(verdicts) - 1)
        ]
        renamed = edited(keys, slots["since"], state.given.edits) == pair_keys(slots["image"], slots["tag"])
        added = renamed & (slots["earlier"] == NONE) & np.isin(slots["since"], verdicts["position"])
        slots["tag"][added] = tags_of(keys[added])
    return slots


def _changed_images(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The images whose file has other tags, or has them in other places. Both are sorted by image."""
    count = max(old["image"].max(initial=0), new["image"].max(initial=0)) + 1
    changed = np.bincount(old["image"], minlength=count) != np.bincount(new["image"], minlength=count)
    old, new = old[~changed[old["image"]]], new[~changed[new["image"]]]
    changed[old["image"][(old["tag"] != new["tag"]) | (old["line"] != new["line"])]] = True
    return np.flatnonzero(changed)


def _respelled(catalog: Catalog, renames: Sequence[TagEdit]) -> Catalog:
    """The last reading, with the names that its files are read with now."""
    if not renames:
        return catalog
    slots = catalog.slots.copy()
    for name in ("written", "earlier"):
        slots[name] = tags_of(edited(pair_keys(slots["image"], slots[name]), -1, renames))
    in_files, line_pairs = (edited(keys, -1, renames) for keys in (catalog.in_files, catalog.line_pairs))
    return replace(catalog, in_files=in_files, line_pairs=line_pairs, slots=slots)
