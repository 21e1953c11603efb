"""A rename, merge or deletion belongs to its tag. Until the files have it, it reaches new pictures too.

A picture that was cropped, replaced or moved beyond recognition is a new one, but its tag file is not.
"""

from dataclasses import replace

import numpy as np

from tagfix.keys import images_of, tags_of
from tagfix.store.catalog import Catalog
from tagfix.store.slots import given_slots
from tagfix.store.state import State
from tagfix.store.tag_edits import edited_tags


def waiting_since(state: State) -> dict[int, int]:
    """For each tag of the files that awaits an edit of the whole collection, the position before it."""
    edits, catalog = state.given.edits, state.catalog
    since = {edit.tag: edit.position - 1 for edit in edits if edit.moves and edit.images is None}
    if not since:
        return since
    slots = given_slots(state.given).rows
    slots = slots[catalog.images.listed[slots["image"]] & (slots["today"] != slots["written"])]
    waiting = set(
        slots["written"][edited_tags(slots["tag"], slots["since"], edits) != slots["written"]].tolist()
    )
    ancestors = {state.tags.ids[name] for above in catalog.parents.values() for name in above}
    waiting |= ancestors.difference(state.vocabulary)
    return {tag: position for tag, position in since.items() if tag in waiting}


def with_waiting_edits(before: State, catalog: Catalog) -> Catalog:
    """The catalog of a new reading, as if the new pictures' tags had been read before those edits."""
    new = np.flatnonzero(images_of(catalog.evidence) >= len(before.catalog.images.paths))
    if not len(new) or not (waiting := waiting_since(before)):
        return catalog
    since = catalog.evidence_since.copy()
    since[new] = [waiting.get(tag, before.log.position) for tag in tags_of(catalog.evidence[new]).tolist()]
    return replace(catalog, evidence_since=since)
