"""The difference between what the files hold and what was decided."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tagfix.formats.edits import Edit
from tagfix.project.edits import edited
from tagfix.project.keys import find, holds, images_of, tags_of, union, without
from tagfix.project.log import Answer
from tagfix.project.state import State

DECIDED_BY = ("bulk acceptance", "verdict", "rule, after a verdict", "verdict on a twin", "audit answer")
"""In the order of `Origin`."""
TAKEN_BACK = "an exported decision that was taken back"


@dataclass(frozen=True)
class Change:
    image: str
    tag: str
    action: str
    """add, remove, rename, order or caption."""
    new_tag: str
    """Empty for add and remove. For order and caption, `tag` has the old list or text, and this the new."""
    probability: float
    """The chance that the change is right, as suggested when it was decided; NaN if it never was."""
    decided_by: str

    def __str__(self) -> str:
        return {
            "add": f"+{self.tag}",
            "remove": f"-{self.tag}",
            "rename": f"{self.tag} -> {self.new_tag}",
            "order": f"order [{self.new_tag}]",
            "caption": f"caption {self.new_tag!r}",
        }[self.action]


@dataclass(frozen=True, eq=False)
class Difference:
    state: State
    added: np.ndarray
    removed: np.ndarray
    renamed: dict[int, int]
    """Each removed pair that an added one takes the place of."""

    def changes(self) -> list[Change]:
        """The additions come in the order in which they were decided, which is how they are written."""
        state = self.state
        added = state.oldest_first(without(self.added, np.sort([*self.renamed.values()])))
        keys = np.concatenate([self.removed, added])
        today = edited(keys, 0, state.given.edits)
        places = find(state.standing_keys, np.where(holds(self.removed, keys), today, keys))
        changes = []
        for index, (key, place) in enumerate(zip(keys.tolist(), places.tolist(), strict=True)):
            action = "rename" if key in self.renamed else "remove" if index < len(self.removed) else "add"
            new_tag = state.tags.names[self.renamed[key] >> 32] if key in self.renamed else ""
            verdict = state.standing[place] if place >= 0 and action != "rename" else None
            if verdict is not None and verdict["answer"] == (Answer.YES if action == "add" else Answer.NO):
                probability = float(verdict["probability"])
                kind = DECIDED_BY[verdict["origin"]]
                who = f"{kind} by {verdict['reviewer'] or 'a reviewer'}"
            else:
                probability, who = math.nan, self._editor(key >> 32)
            image = state.catalog.images.paths[key & 0xFFFFFFFF]
            changes.append(Change(image, state.tags.names[key >> 32], action, new_tag, probability, who))
        return changes

    def _editor(self, tag: int) -> str:
        for edit in reversed(self.state.given.edits):
            if edit.action in ("rename", "delete") and tag in (edit.tag, edit.new_tag):
                return f"vocabulary edit by {edit.reviewer or 'a reviewer'}"
        return TAKEN_BACK


def difference(state: State, chosen: np.ndarray | bool = True) -> Difference:
    """`chosen` is a mask over the image ids."""
    catalog = state.catalog
    exportable = catalog.images.listed & chosen
    exportable[catalog.unread] = False
    in_files = union(catalog.in_files)
    added, removed = without(state.wanted, in_files), without(in_files, state.wanted)
    added, removed = added[exportable[images_of(added)]], removed[exportable[images_of(removed)]]
    successors = edited(removed, 0, state.given.edits)
    takes_over = holds(added, successors) & (tags_of(successors) != tags_of(removed))
    # Of several tags merged into a new one, only one can hand over its place.
    by_successor = dict(zip(successors[takes_over].tolist(), removed[takes_over].tolist(), strict=True))
    return Difference(state, added, removed, {old: new for new, old in by_successor.items()})


def edits_by_image(changes: Sequence[Change]) -> dict[str, Edit]:
    grouped: dict[str, list[Change]] = {}
    for change in changes:
        grouped.setdefault(change.image, []).append(change)
    return {
        image: Edit(
            tuple(change.tag for change in own if change.action == "add"),
            tuple(change.tag for change in own if change.action == "remove"),
            {change.tag: change.new_tag for change in own if change.action == "rename"},
        )
        for image, own in grouped.items()
    }
