"""Keywords as paths, the tags that they stand for, and what an edit does to each field."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tagfix.collection import Collection
from tagfix.formats.edits import Edit
from tagfix.formats.splice.taglists import (
    COMMAS,
    SEMICOLONS,
    outcome,
    separator_named,
    sorted_places,
    split_tags,
)
from tagfix.limits import MAX_NESTING

Keyword = tuple[str, ...]
"""A path from the top of the hierarchy. A flat keyword has one part."""
Pieces = Callable[[str], list[str]]
"""Gives the keywords that an entry holds."""
_INTERNAL_ROOTS = ("darktable", "_Digikam_Internal_Tags_")
_MARKS = frozenset(COMMAS + SEMICOLONS)


def split(entry: str, separator: str = "|") -> Keyword:
    parts = tuple(entry.split(separator))
    return parts if len(parts) <= MAX_NESTING and all(map(str.strip, parts)) else (entry,)


def pieces_of(entry: str, separator: str | None) -> list[str]:
    """The keywords of an entry, if it is several joined. Semicolons part "Smith, Ann; Lee, Bo"."""
    if separator or not _MARKS.isdisjoint(entry):
        for marks in [separator_named(separator)] if separator else [SEMICOLONS, COMMAS]:
            if len(pieces := split_tags(entry, marks)) > 1:
                return list(pieces)
    return [entry]


def is_internal(keyword: Keyword) -> bool:
    return len(keyword) > 1 and keyword[0] in _INTERNAL_ROOTS


def parts_of(keywords: Iterable[Keyword]) -> set[str]:
    return {part for keyword in keywords for part in keyword}


@dataclass
class Metadata:
    """What one file says about an image."""

    flat: list[str] = field(default_factory=list)
    tree: list[Keyword] = field(default_factory=list)
    text: str = ""
    alone: list[str] = field(default_factory=list)
    """The entries that are the only one of their field."""

    @property
    def entries(self) -> list[str]:
        return [*self.flat, *map("|".join, self.tree)]

    def separated(self, joined: Container[str], separator: str | None) -> "Metadata":
        def parted(entries: Iterable[str]) -> list[str]:
            lists = (pieces_of(entry, separator) if entry in joined else [entry] for entry in entries)
            return [piece for pieces in lists for piece in pieces]

        if not any(entry in joined for entry in self.entries):
            return self
        return Metadata(parted(self.flat), list(map(split, parted(map("|".join, self.tree)))), self.text)

    @cached_property
    def keywords(self) -> list[Keyword]:
        """Each once. A flat entry that repeats a part of a path is no keyword of its own."""
        paths = [*self.tree, *(keyword for keyword in map(split, self.flat) if len(keyword) > 1)]
        parts = parts_of(paths)
        own = [(entry,) for entry in self.flat if entry not in parts and len(split(entry)) == 1]
        order = {entry: index for index, entry in enumerate(dict.fromkeys(self.flat))}
        return sorted(dict.fromkeys(paths + own), key=lambda keyword: order.get(keyword[-1], len(order)))


def name_keywords(keywords: Iterable[Keyword]) -> tuple[dict[Keyword, str], dict[str, tuple[str, ...]]]:
    """Each keyword's tag (its leaf, or its path where leaves clash), and each tag's ancestors."""
    distinct = dict.fromkeys(keywords)
    nodes = dict.fromkeys(
        keyword[:end]
        for keyword in distinct
        if not is_internal(keyword)
        for end in range(1, len(keyword) + 1)
    )
    places: dict[str, set[Keyword]] = defaultdict(set)
    for node in nodes:
        if len(node) > 1:
            places[node[-1]].add(node)
            places[node[0]].add(node[:1])
    names = {node: node[-1] if len(places[node[-1]]) <= 1 else "|".join(node) for node in nodes}
    parents = {
        names[node]: tuple(names[node[:end]] for end in range(1, len(node))) for node in nodes if node[1:]
    }
    return names | {keyword: "|".join(keyword) for keyword in distinct if is_internal(keyword)}, parents


class Vocabulary:
    """Tags and keywords, as a collection that was read names them."""

    def __init__(self, collection: Collection) -> None:
        self._parents = collection.parents
        self._known = {tag for item in collection.items for tag in item.tags}.union(
            self._parents, *self._parents.values()
        )
        self._parts = parts_of(map(split, self._known))
        self._separator = collection.source.options.separator

    def pieces(self, entry: str) -> list[str]:
        """An entry that the collection does not have whole was read as several keywords."""
        return [entry] if self._parts.issuperset(split(entry)) else pieces_of(entry, self._separator)

    def tag(self, keyword: Keyword) -> str:
        whole = "|".join(keyword)
        return whole if whole in self._known else keyword[-1]

    def keyword(self, tag: str) -> Keyword:
        return (
            tuple(split(name)[-1] for name in (*self._parents[tag], tag))
            if tag in self._parents
            else split(tag)
        )

    def revision(self, metadata: Metadata, edit: Edit) -> "Revision":
        old = metadata.keywords
        fates, added = outcome([self.tag(keyword) for keyword in old], edit)
        changes: dict[Keyword, Keyword | None] = {}
        for index, new in fates.items():
            stays_put = new and new not in self._known and len(split(new)) == 1
            changes[old[index]] = (
                None if not new else (*old[index][:-1], new) if stays_put else self.keyword(new)
            )
        final = [kept for keyword in old if (kept := changes.get(keyword, keyword))]
        final += map(self.keyword, added)
        leaves = tuple(self.keyword(tag)[-1] for tag in (*edit.pinned, *edit.order))
        final = [final[place] for place in sorted_places([new[-1] for new in final], Edit(order=leaves))]
        return Revision(metadata, changes, final, leaves, edit.text)


class Revision:
    """The changes to one file's keywords, as they reach each of its fields."""

    def __init__(
        self,
        old: Metadata,
        changes: Mapping[Keyword, Keyword | None],
        final: list[Keyword],
        order: tuple[str, ...],
        text: str | None,
    ) -> None:
        self._old, self._changes, self.final = old, changes, final
        self.order = order
        """The leaves that come first."""
        self.text = None if text is None or text.strip() == old.text else text
        """The new text, if it changes."""
        self.is_empty = final == old.keywords and self.text is None
        self.fresh = [keyword for keyword in self.final if keyword not in old.keywords]
        # Once a path repeats a flat keyword, only an entry in the hierarchy shows that it is a keyword too.
        within_paths = parts_of(keyword for keyword in self.final if len(keyword) > 1)
        self._hidden = [k for k in self.final if len(k) == 1 and k[0] in within_paths and k not in old.tree]
        self.needs_tree = bool(self._hidden) or any(len(keyword) > 1 for keyword in self.fresh)

    def sorted_places(self, entries: Sequence[Keyword]) -> list[int]:
        """For each place of a revised field, the index of the entry that belongs there."""
        leaves = {keyword[-1] for keyword in self.final}
        tags = [entry[-1] if entry[-1] in leaves else None for entry in entries]
        return sorted_places(tags, Edit(order=self.order))

    def of_tree(self, entries: Sequence[Keyword]) -> tuple[dict[int, Keyword | None], list[Keyword]]:
        """What takes the place of some entries of a hierarchical field, and the entries to append."""
        fates = {index: self._changes[entry] for index, entry in enumerate(entries) if entry in self._changes}
        present = {*entries, *fates.values()}
        # darktable and digiKam read the hierarchy alone where there is one, so a new one gets every keyword.
        wanted = self.fresh + self._hidden if entries or not self.fresh + self._hidden else self.final
        return fates, [keyword for keyword in dict.fromkeys(wanted) if keyword not in present]

    def of_flat(self, entries: Sequence[str]) -> tuple[dict[int, str | None], list[str]]:
        """The same for a flat field, which loses the ancestors that only a removed keyword had."""
        gone = parts_of(self._old.keywords) - parts_of(self.final)
        renamed = {old[-1]: new[-1] for old, new in self._changes.items() if new and new[-1] not in entries}
        fates: dict[int, str | None] = {}
        for index, entry in enumerate(entries):
            if len(path := split(entry)) > 1 and path in self._changes:
                fates[index] = "|".join(self._changes[path] or ()) or None
            elif entry in gone:
                fates[index] = renamed.get(entry)
        with_ancestors = any(len(keyword) > 1 and keyword[0] in entries for keyword in self._old.keywords)
        keywords = self.fresh if entries or not self.fresh else self.final
        wanted = [part for keyword in keywords for part in (keyword if with_ancestors else keyword[-1:])]
        present = {*entries, *fates.values()}
        return fates, [part for part in dict.fromkeys(wanted) if part not in present]

    def of_copy(self, entries: Sequence[Keyword]) -> tuple[dict[int, Keyword | None], list[Keyword]]:
        """The same for a field that is not read. It gains keywords only if it had all the old ones."""
        gone = parts_of(self._old.keywords) - parts_of(self.final)
        by_leaf = {old[-1]: (old, new) for old, new in self._changes.items()}
        fates: dict[int, Keyword | None] = {}
        for index, entry in enumerate(entries):
            old, new = by_leaf.get(entry[-1], (entry, None))
            if entry in self._changes:
                fates[index] = self._changes[entry]
            elif entry[-1] in gone and (len(entry) == 1 or (len(old) == 1 and old in self._changes)):
                fates[index] = new and (*entry[:-1], new[-1])
        leaves = {entry[-1] for entry in entries}
        in_step = bool(entries) and leaves >= {old[-1] for old in self._old.keywords} > set()
        leaves |= {new[-1] for new in fates.values() if new}
        return fates, [new for new in self.fresh if in_step and new[-1] not in leaves]
