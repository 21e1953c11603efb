"""The order of tags and the captions, where the files differ from what was decided."""

from dataclasses import replace

import numpy as np

from tagfix.collection import Collection
from tagfix.export.changes import TAKEN_BACK, Change
from tagfix.formats.edits import Edit
from tagfix.project import arrangement
from tagfix.project.arrangement import decided_captions, decided_orders
from tagfix.project.decisions import Decision
from tagfix.project.state import State


def arranged(
    state: State, collection: Collection, edits: dict[str, Edit], chosen: np.ndarray
) -> tuple[dict[str, Edit], list[Change]]:
    """The edits with order and text added, and those changes. `chosen` is a mask over the image ids."""
    orders, captions, names = decided_orders(state), decided_captions(state), state.tags.names
    pinned = [names[tag] for tag in state.pinned]
    if not (orders or captions or pinned):
        return edits, []
    edits = dict(edits)
    changes: list[Change] = []
    orderers, writers = _reviewers(state, arrangement.ORDER), _reviewers(state, arrangement.CAPTION)
    pinner = "".join(each.reviewer for each in state.decisions.of(arrangement.PINNED)[-1:]) or "a reviewer"
    for item in collection.items:
        if not chosen[image := state.catalog.images.ids[item.path]] or item.path in collection.unread:
            continue
        edit, count = edits.get(item.path, Edit()), len(changes)
        before = edit.applied_to(item.tags)
        edit = replace(edit, pinned=tuple(tag for tag in pinned if tag in before))
        ordered = replace(edit, order=tuple(names[tag] for tag in orders.get(image, ()) if tag >= 0))
        after = ordered.applied_to(item.tags)
        if after != before or (edit.pinned and item.path in collection.text_first):
            who = orderers.get(image) or (f"tags pinned by {pinner}" if edit.pinned else TAKEN_BACK)
            changes.append(Change(item.path, ", ".join(before), "order", ", ".join(after), np.nan, who))
            edit = ordered
        if (text := captions.get(image, item.text)) != item.text:
            who = writers.get(image, TAKEN_BACK)
            changes.append(Change(item.path, item.text, "caption", text, np.nan, who))
            edit = replace(edit, text=text)
        if item.path in edits or len(changes) > count:
            edits[item.path] = edit
    return edits, changes


def as_the_files_were(state: State, collection: Collection, changes: list[Change]) -> list[Decision]:
    """What to log before these changes are written, so that an undo can bring the old state back."""
    items, ids = {item.path: item for item in collection.items}, state.catalog.images.ids
    orders = {
        ids[change.image]: [state.tags.ids[tag] for tag in items[change.image].tags]
        for change in changes
        if change.action == "order"
    }
    captions = {ids[change.image]: change.tag for change in changes if change.action == "caption"}
    former = (
        arrangement.order_decision(orders, "", arrangement.FORMER_ORDER),
        arrangement.caption_decision(captions, "", arrangement.FORMER_CAPTION),
    )
    return [decision for decision in former if len(decision.images)]


def _reviewers(state: State, kind: str) -> dict[int, str]:
    return {
        image: f"edit by {decision.reviewer or 'a reviewer'}"
        for decision in state.decisions.of(kind)
        for image in decision.images.tolist()
    }
