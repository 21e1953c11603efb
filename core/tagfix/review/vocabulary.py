"""Edits of the tags themselves. Each is one step to undo, and reaches the export."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tagfix.errors import TagfixError
from tagfix.learn.vocabulary.spelling import spelling_variants
from tagfix.project.keys import holds, images_of, pair_keys, tag_span, tags_of
from tagfix.project.log import Answer, TagEdit, new_verdicts
from tagfix.project.store import Store
from tagfix.review import lookup
from tagfix.review.verdicts import check_tag_name, login_name, with_context


class Vocabulary:
    """`images` limits an edit to those paths. Tags that the files gain later are not touched."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def rename(self, tag: str, new_name: str, images: Iterable[str] | None = None) -> None:
        """A new name that is already a tag merges the two."""
        self._move(f"Rename {tag} to {new_name}", [(tag, new_name, self._ids(images))])

    def merge(self, tags: Iterable[str], into: str, images: Iterable[str] | None = None) -> None:
        """Where the merged tags have opposite verdicts on an image, yes stands."""
        merged, scope = [tag for tag in dict.fromkeys(tags) if tag != into], self._ids(images)
        self._move(f"Merge {', '.join(merged)} into {into}", [(tag, into, scope) for tag in merged])

    def delete(self, tag: str, images: Iterable[str] | None = None) -> None:
        edit = TagEdit("delete", self._id(tag), images=self._ids(images), reviewer=login_name())
        self._store.append(f"Delete {tag}", edits=[edit])

    def leave_out(self, tag: str, left_out: bool = True) -> None:
        """Keep the tag in the files, but neither learn it nor learn from it; or take it back in."""
        edit = TagEdit("leave_out" if left_out else "learn", self._id(tag), reviewer=login_name())
        self._store.append(f"Leave out {tag}" if left_out else f"Learn {tag} again", edits=[edit])

    def divide(self, tag: str | None, groups: Mapping[str, Iterable[str]]) -> None:
        """Give each group of images its name: in place of `tag` or, with `None`, as a new tag."""
        scopes = {name: self._paths_to_ids(images) for name, images in groups.items()}
        label = f"Split {tag or 'the untagged images'} into {' and '.join(groups)}"
        if tag is not None:
            self._move(label, [(tag, name, scope) for name, scope in scopes.items() if name != tag])
            return
        keys = np.concatenate([pair_keys(scope, self._new_id(name)) for name, scope in scopes.items()])
        entries = new_verdicts(keys, Answer.YES, login_name())
        entries["seen"] = False
        self._store.fingerprint(keys)
        self._store.append(label, with_context(self._store, entries))

    def spelling_variants(self) -> list[tuple[str, ...]]:
        """Groups of tags to offer for merging, each with its commonest spelling first."""
        state = self._store.state
        counts = state.counts()
        return spelling_variants({state.tags.names[t]: int(counts[t]) for t in state.vocabulary if counts[t]})

    def _move(self, label: str, moves: Sequence[tuple[str, str, np.ndarray | None]]) -> None:
        if not moves or any(old == new for old, new, _ in moves):
            raise TagfixError("nothing would change: the old and the new name are the same")
        reviewer = login_name()
        edits = [
            TagEdit("rename", self._id(old), self._new_id(new), ids, reviewer) for old, new, ids in moves
        ]
        with self._store.lock:
            retractions = new_verdicts(self._harmful_refusals(edits), Answer.RETRACTED, reviewer)
            self._store.append(label, retractions, edits)

    def _harmful_refusals(self, edits: Sequence[TagEdit]) -> np.ndarray:
        """A no on one of the merged tags must not take the merged tag from an image that holds another."""
        state = self._store.state
        refused = state.decided["key"][state.decided["answer"] == Answer.NO]
        harmful = np.zeros(len(refused), bool)
        for edit in edits:
            merged = [edit.new_tag, *(other.tag for other in edits if other.new_tag == edit.new_tag)]
            holders = np.concatenate([images_of(state.wanted[tag_span(state.wanted, t)]) for t in merged])
            if edit.images is not None:
                holders = np.intersect1d(holders, edit.images)
            harmful |= np.isin(tags_of(refused), merged) & holds(np.sort(holders), images_of(refused))
        return refused[harmful]

    def _id(self, tag: str) -> int:
        return lookup.tag_id(self._store.state, tag)

    def _new_id(self, name: str) -> int:
        check_tag_name(name)
        return int(self._store.state.tags.register([name])[0])

    def _ids(self, images: Iterable[str] | None) -> np.ndarray | None:
        return None if images is None else self._paths_to_ids(images)

    def _paths_to_ids(self, paths: Iterable[str]) -> np.ndarray:
        images = self._store.state.catalog.images
        return np.array([lookup.image_id(images, self._store.root, path) for path in paths], np.int64)
