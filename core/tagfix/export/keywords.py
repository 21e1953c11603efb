"""What an export changes around a photo's keywords: their paths, and the names of its faces."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from tagfix.collection import Collection, Item, Keyword
from tagfix.export.changes import TAKEN_BACK, Change, Difference, by
from tagfix.formats import Edit, Format, split_keyword
from tagfix.store.keyword_tree import MOVE, keyword_tree
from tagfix.store.state import State
from tagfix.store.tag_edits import edited_tags
from tagfix.wording import counted, some_of


class Keywords:
    def __init__(self, state: State, collection: Collection, target: Format) -> None:
        self._state, self._collection, self._target = state, collection, target
        own_format, nested = target.name == collection.source.format, "hierarchy" in target.holds
        self._has_paths = nested or (own_format and len(state.catalog.hierarchy) > 0)
        self._keeps_faces = own_format or target.name == "embedded"
        self._tree = keyword_tree(state.catalog, state.decisions, nested)
        self._decided_path = cache(lambda tag: self._tree.path(state.tags.ids[tag], state.tags.names))

    def extend(self, difference: Difference) -> None:
        """Add the paths and the faces to its edits and its changes."""
        for item in difference.items if self._has_paths else ():
            edit = difference.edits.get(item.path, Edit())
            paths = {tag: self._decided_path(tag) for tag in edit.add}
            for tag, old, new in self._moves(item, edit):
                paths[tag] = new
                if old[:-1] != new[:-1]:
                    who = self._cause(difference, old, tag)
                    difference.changes.append(
                        Change(item.path, "|".join(old), "move", "|".join(new), math.nan, who)
                    )
            faces = dict(self._faces(item, edit)) if self._keeps_faces else {}
            for name, new_name in faces.items():
                who = "its keyword"
                difference.changes.append(Change(item.path, name, "face", new_name, math.nan, who))
            if paths or faces:
                difference.edits[item.path] = replace(edit, paths=paths, faces=faces)

    def losses(self) -> list[str]:
        state = self._state
        moved = keyword_tree(state.catalog, state.decisions, nested=True).moved
        lost = moved.intersection(state.vocabulary) - (self._tree.moved if self._has_paths else set())
        return [
            f"{self._target.name} cannot hold the new parent of {counted(len(lost), 'tag')}: "
            f"{some_of(sorted(state.tags.names[tag] for tag in lost))}. `rules --mend` adds parents as tags."
        ] * bool(lost)

    def _moves(self, item: Item, edit: Edit) -> Iterator[tuple[str, Keyword, Keyword]]:
        """Each tag that stays but is to be written anew, with its old and its new path."""
        parents, others = self._collection.parents, self._collection.other_paths.get(item.path, {})
        for tag in item.tags:
            if tag not in edit.remove:
                name = edit.rename.get(tag, tag)
                in_tree = (
                    tuple(split_keyword(each)[-1] for each in (*parents[tag], tag))
                    if tag in parents
                    else None
                )
                old, new = others.get(tag) or in_tree or split_keyword(tag), self._decided_path(name)
                if name != tag or (old != new and (len(old) > 1 or self._needs_path(tag))):
                    yield name, old, new

    def _needs_path(self, name: str) -> bool:
        """A file may name a keyword without its path. That stays so, unless a decision is about the path."""
        tag = self._state.tags.ids[name]
        taken_back = not self._undone.isdisjoint([tag, *self._tree.ancestors.get(tag, ())])
        return tag in self._tree.moved or (taken_back and name not in self._collection.parents)

    @cached_property
    def _undone(self) -> set[int]:
        """The tags whose edit or move has been undone."""
        log = self._state.log
        moves = (each for each in log.decisions if each.kind == MOVE and each.batch in log.inactive)
        edits = (edit for edit in log.edits if edit.moves and edit.batch in log.inactive)
        return {tag for move in moves for tag in move.tags[1:].tolist()} | {edit.tag for edit in edits}

    def _cause(self, difference: Difference, old: Keyword, name: str) -> str:
        ids = self._state.tags.ids
        causes = [difference.editor(ids.get(part, -2)) for part in old]
        causes += [
            self._movers.get(tag, TAKEN_BACK) for tag in (ids[name], *self._tree.ancestors.get(ids[name], ()))
        ]
        return next((cause for cause in causes if cause != TAKEN_BACK), TAKEN_BACK)

    @cached_property
    def _movers(self) -> dict[int, str]:
        moves = self._state.decisions.of(MOVE)
        return {tag: by("vocabulary edit", move.reviewer) for move in moves for tag in move.tags[1:].tolist()}

    def _faces(self, item: Item, edit: Edit) -> Iterator[tuple[str, str]]:
        """A face follows the image's keyword of its name, or else what became of that keyword elsewhere."""
        for name in self._collection.faces.get(item.path, ()):
            own = [tag for tag in item.tags if split_keyword(tag)[-1] == name]
            kept = [edit.rename.get(tag, tag) for tag in own if tag not in edit.remove]
            new = split_keyword(kept[0] if kept else "" if own else self._gone.get(name, name))[-1]
            if new != name:
                yield name, new

    @cached_property
    def _gone(self) -> dict[str, str]:
        """What has become of each name that an edit, or an undo, has taken out of the vocabulary."""
        state, names = self._state, self._state.tags.names
        edits = [edit for edit in state.log.edits if edit.moves and edit.images is None]
        undone = [edit for edit in edits if edit.batch in state.log.inactive and edit.action == "rename"]
        origins = {edit.tag: edit.tag for edit in edits if edit.batch not in state.log.inactive}
        for edit in undone:
            origins.setdefault(edit.new_tag, origins.get(edit.tag, edit.tag))
        today = edited_tags(np.array([*origins.values()], np.int64), 0, state.given.edits).tolist()
        in_use = set(state.vocabulary)
        return {
            names[old]: names[new] if new >= 0 else ""
            for old, new in zip(origins, today, strict=True)
            if old not in in_use
        }
