"""The difference between what the files hold and what was decided, as edits and as a list to read."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

import numpy as np

from tagfix.collection import Collection, Item, Lines
from tagfix.formats import Edit, without_garbage_collection
from tagfix.keys import images_of, union, without
from tagfix.store import arrangement
from tagfix.store.arrangement import decided_captions, decided_orders
from tagfix.store.log import Answer
from tagfix.store.slots import Arrangement, flattened, given_slots, reads_as, tag_order
from tagfix.store.state import State

DECIDED_BY = ("bulk acceptance", "verdict", "rule, after a verdict", "verdict on a twin", "audit answer")
"""In the order of `Origin`."""
TAKEN_BACK = "an exported decision that was taken back"


@dataclass(frozen=True)
class Change:
    """One row of an export's list of changes."""

    image: str
    tag: str
    action: str
    """add, remove, rename, order, caption, move (in the keyword hierarchy) or face (a region's name)."""
    new_tag: str
    """Empty for add and remove. For the last four, `tag` has the old list, text, path or name."""
    probability: float
    """The chance that the change is right, as suggested when it was decided; NaN if it never was."""
    decided_by: str

    def __str__(self) -> str:
        match self.action:
            case "add" | "remove":
                return ("+" if self.action == "add" else "-") + self.tag
            case "order":
                return f"order [{self.new_tag}]"
            case "caption":
                return f"caption {self.new_tag!r}"
            case "face":
                return f"face {self.tag} -> {self.new_tag or '(no name)'}"
        return f"{self.tag} -> {self.new_tag}"


def changed_pairs(state: State, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that the files of the chosen images lack, and those that they should not have."""
    in_files = union(state.catalog.in_files)
    added, removed = without(state.wanted, in_files), without(in_files, state.wanted)
    return added[chosen[images_of(added)]], removed[chosen[images_of(removed)]]


class Difference:
    """Compares each file with what `slots` shows of its image. `chosen` is a mask over the image ids."""

    @without_garbage_collection()
    def __init__(self, state: State, collection: Collection, chosen: np.ndarray) -> None:
        self._state, self._collection = state, collection
        self._captions, self._pinned = (
            decided_captions(state),
            {state.tags.names[tag] for tag in state.pinned},
        )
        chosen = chosen & state.catalog.images.listed
        chosen[state.catalog.unread] = False
        self.added, self.removed = changed_pairs(state, chosen)
        ids, is_chosen, differs = state.catalog.images.ids, chosen.tolist(), self._may_differ().tolist()
        self.items = [item for item in collection.items if is_chosen[ids[item.path]]]
        self.edits: dict[str, Edit] = {}
        self.changes: list[Change] = []
        for item in self.items:
            if differs[image := ids[item.path]]:
                decided = tag_order(state).of(image)
                edit = self._edit(item, image, decided)
                if changes := list(self._changes(item, image, decided, edit)):
                    self.edits[item.path] = edit
                    self.changes += changes

    def _may_differ(self) -> np.ndarray:
        """Spares the images that no decision has touched."""
        state, slots = self._state, given_slots(self._state.given).rows
        mask = np.zeros(len(state.catalog.images.paths), bool)
        mask[slots["image"][(slots["today"] != slots["written"]) | np.isin(slots["today"], state.pinned)]] = (
            True
        )
        for ids in (images_of(self.added), images_of(self.removed), state.catalog.slots["image"]):
            mask[ids] = True
        mask[[*decided_orders(state), *self._captions]] = True
        return mask

    def _lines_of(self, item: Item) -> Lines:
        return self._collection.lines.get(item.path) or (item.tags,) * bool(item.tags)

    def _edit(self, item: Item, image: int, decided: Arrangement) -> Edit:
        names, text = self._state.tags.names, self._captions.get(image, item.text)
        old, lines = self._lines_of(item), tuple(tuple(names[tag] for tag in line) for line in decided.lines)
        tags = tuple(flattened(lines))
        pinned = tuple(takewhile(self._pinned.__contains__, tags))
        if reads_as(old, lines):
            return Edit(pinned=pinned, text=None if text == item.text else text)
        rename = {
            names[old]: names[new] for old, new in decided.successors.items() if names[old] in item.tags
        }
        # A tag that was merged into another and then given again may as well stay.
        for tag in set(rename).intersection(tags).difference(rename.values()):
            if rename[tag] in item.tags and rename[tag] not in rename:
                del rename[tag]
        kept = {rename.get(tag, tag) for tag in item.tags}
        edit = Edit(
            add=tuple(tag for tag in tags if tag not in kept),
            remove=tuple(tag for tag in item.tags if tag not in rename and tag not in tags),
            rename=rename,
            pinned=pinned,
            text=None if text == item.text else text,
            lines=lines if len(lines) > 1 or len(old) > 1 else (),
        )
        return edit if edit.applied_to(item.tags) == tags else replace(edit, order=tags)

    def _changes(self, item: Item, image: int, decided: Arrangement, edit: Edit) -> Iterator[Change]:
        ids, path = self._state.tags.ids, item.path
        today = {slot.written: slot.today for slot in decided.slots} if edit.remove else {}
        for tag in sorted([*edit.add, *edit.remove]):
            adds = tag in edit.add
            verdict = self._verdicts.get((ids[tag] if adds else today.get(ids[tag], ids[tag])) << 32 | image)
            cause = verdict[1:] if verdict and verdict[0] == adds else (math.nan, self.editor(ids[tag]))
            yield Change(path, tag, "add" if adds else "remove", "", *cause)
        for tag, new in sorted(edit.rename.items()):
            yield Change(path, tag, "rename", new, math.nan, self.editor(ids[tag]))
        passes_caption = edit.pinned and path in self._collection.text_first
        if (
            edit.order
            or edit.lines
            or passes_caption
            or (edit.pinned and edit.applied_to(item.tags) != item.tags)
        ):
            before = Edit(edit.add, edit.remove, edit.rename).applied_to_lines(self._lines_of(item) or ((),))
            after = edit.lines or tuple(filter(None, [edit.applied_to(item.tags)]))
            if before != after or passes_caption:
                who = self._orderers.get(image) or (self._pinner if edit.pinned else TAKEN_BACK)
                yield Change(path, _listed(before), "order", _listed(after), math.nan, who)
        if edit.text is not None:
            yield Change(
                path, item.text, "caption", edit.text, math.nan, self._writers.get(image, TAKEN_BACK)
            )

    def editor(self, tag: int) -> str:
        """Who renamed or deleted the tag."""
        return self._editors.get(tag, TAKEN_BACK)

    @cached_property
    def _editors(self) -> dict[int, str]:
        edits = (edit for edit in self._state.given.edits if edit.moves)
        return {
            tag: by("vocabulary edit", edit.reviewer) for edit in edits for tag in (edit.tag, edit.new_tag)
        }

    @cached_property
    def _verdicts(self) -> dict[int, tuple[bool, float, str]]:
        """By pair: whether it is a yes, its probability, and who gave it."""
        rows = self._state.decided
        rows = rows[np.isin(images_of(rows["key"]), images_of(np.append(self.added, self.removed)))]
        columns = (rows[name].tolist() for name in ("key", "answer", "probability", "origin", "reviewer"))
        return {
            key: (answer == Answer.YES, probability, by(DECIDED_BY[origin], reviewer))
            for key, answer, probability, origin, reviewer in zip(*columns, strict=True)
        }

    @cached_property
    def _orderers(self) -> dict[int, str]:
        return self._reviewers(arrangement.ORDER)

    @cached_property
    def _writers(self) -> dict[int, str]:
        return self._reviewers(arrangement.CAPTION)

    @cached_property
    def _pinner(self) -> str:
        return by("tags pinned", self._state.decisions.of(arrangement.PINNED)[-1].reviewer)

    def _reviewers(self, kind: str) -> dict[int, str]:
        decisions = self._state.decisions.of(kind)
        return {image: by("edit", each.reviewer) for each in decisions for image in each.images.tolist()}


def by(what: str, reviewer: str) -> str:
    return f"{what} by {reviewer or 'a reviewer'}"


def _listed(lines: Lines) -> str:
    return " / ".join(map(", ".join, lines))
