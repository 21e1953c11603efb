"""Keeps the slots in step with the files: tagfix's own work leaves them, and another program's stands."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tagfix.formats import plain_tag, without_garbage_collection
from tagfix.keys import find, holds, pair_keys, pick, tags_of
from tagfix.store.catalog import SLOT, Catalog
from tagfix.store.slots import (
    NONE,
    Arrangement,
    ByImage,
    Slot,
    file_slots,
    flattened,
    given_slots,
    in_lines,
    reads_as,
    tag_order,
)
from tagfix.store.state import State
from tagfix.store.tag_edits import TagEdit, edited


@without_garbage_collection()
def with_slots(before: State, catalog: Catalog, own_work: str, respelled: Sequence[TagEdit]) -> Catalog:
    """The catalog of a new reading, with its slots. `own_work` is `Exports.unsettled`."""
    old = _respelled(before, respelled)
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
    return replace(catalog, slots=np.append(slots[~theirs], np.fromiter(new, SLOT)))


def names_in_files(state: State, today: np.ndarray) -> np.ndarray:
    """The pair that stands for each pair of the evidence in its file. `today` has them after all edits."""
    slots, in_files = given_slots(state.given).rows, np.sort(state.catalog.in_files)
    slots = slots[holds(in_files, pair_keys(slots["image"], slots["written"]))]
    written, named = pair_keys(slots["image"], slots["written"]), np.full(len(today), -1)
    # A tag that was merged, or is now read differently, may have no slot of its own.
    for field, keys in (("today", today), ("tag", state.catalog.evidence)):
        own = pair_keys(slots["image"], slots[field])
        order = np.argsort(own)
        places = pick(order, find(own[order], keys), -1)
        found = (places >= 0) & (keys >= 0)
        found[found] = slots["today"][places[found]] == tags_of(today[found])
        named[found] = written[places[found]]
    return named


def _revised(decided: Arrangement, file: list[tuple[int, ...]]) -> Iterator[tuple[int, ...]]:
    """`file` has the `SLOT` rows of the new reading."""
    slots, lines = decided.slots, in_lines((line, tag) for _, tag, _, line, _, _ in file)
    if set(flattened(lines)) == decided.wanted:
        first = decided.first_line
        slots = [
            slot._replace(
                line=first if slot.line == NONE else slot.line,
                written=slot.today if slot.today in decided.wanted else NONE,
                earlier=slot.written,
            )
            for slot in slots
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


def _changed_images(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The images whose file has other tags, or has them in other places. Both are sorted by image."""
    count = max(old["image"].max(initial=0), new["image"].max(initial=0)) + 1
    changed = np.bincount(old["image"], minlength=count) != np.bincount(new["image"], minlength=count)
    old, new = old[~changed[old["image"]]], new[~changed[new["image"]]]
    changed[old["image"][(old["tag"] != new["tag"]) | (old["line"] != new["line"])]] = True
    return np.flatnonzero(changed)


def _respelled(state: State, renames: Sequence[TagEdit]) -> Catalog:
    """The last reading, with the names that its files are read with now."""
    catalog = state.catalog
    if not renames:
        return catalog
    # Only a kept slot remembers that an edit of the old name is still to be written.
    rows = given_slots(state.given).rows
    written = tags_of(edited(pair_keys(rows["image"], rows["written"]), -1, renames))
    names = state.tags.names
    same_word = [edit.tag for edit in renames if plain_tag(names[edit.tag]) == names[edit.new_tag]]
    waits = np.isin(rows["written"], same_word) & (written != rows["today"])
    keep = np.isin(rows["image"], np.append(catalog.slots["image"], rows["image"][waits]))
    slots = rows[keep][list(SLOT.names or ())].astype(SLOT)
    for name in ("written", "earlier"):
        slots[name] = tags_of(edited(pair_keys(slots["image"], slots[name]), -1, renames))
    in_files, line_pairs = (edited(keys, -1, renames) for keys in (catalog.in_files, catalog.line_pairs))
    return replace(catalog, in_files=in_files, line_pairs=line_pairs, slots=slots)
