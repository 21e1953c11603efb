"""Keywords as paths, the tags that they stand for, and what an edit does to each field."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from tagfix.collection import Collection, Keyword
from tagfix.formats.common.edits import Edit
from tagfix.formats.common.spelling import plain_tag
from tagfix.formats.syntax.tag_lists import COMMAS, SEMICOLONS, separator_named, split_tags
from tagfix.limits import MAX_NESTING

Pieces = Callable[[str], list[str]]
"""Gives the keywords that an entry holds."""
_INTERNAL_ROOTS = ("darktable", "_Digikam_Internal_Tags_")
_MARKS = frozenset(COMMAS + SEMICOLONS)


def split_keyword(entry: str, separator: str = "|") -> Keyword:
    """A keyword's path from the top down. An entry that is no valid path is one keyword."""
    parts = tuple(map(plain_tag, entry.split(separator)))
    return parts if len(parts) <= MAX_NESTING and all(parts) else (plain_tag(entry),)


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


def spelled_parts(entries: Iterable[str]) -> list[str]:
    """The parts of these entries that could be spelled in another way."""
    return [
        part
        for entry in entries
        if not entry.isascii()
        for part in {*re.split("[|/]", entry), *entry.split("|")}
    ]


@dataclass
class Metadata:
    """What one file says about an image."""

    flat: list[str] = field(default_factory=list)
    tree: list[Keyword] = field(default_factory=list)
    text: str = ""
    alone: list[str] = field(default_factory=list)
    """The entries that are the only one of their field."""
    spelled: list[str] = field(default_factory=list)
    """See `spelled_parts`."""
    faces: list[str] = field(default_factory=list)
    """The names of its face regions."""
    has_keyword_field: bool = True
    """A sidecar without one, as for a rating alone, leaves the image's own keywords in force."""

    @property
    def entries(self) -> list[str]:
        return [*self.flat, *map("|".join, self.tree)]

    def separated(self, joined: Container[str], separator: str | None) -> "Metadata":
        def parted(entries: Iterable[str]) -> list[str]:
            lists = (pieces_of(entry, separator) if entry in joined else [entry] for entry in entries)
            return [piece for pieces in lists for piece in pieces]

        if not any(entry in joined for entry in self.entries):
            return self
        return replace(
            self, flat=parted(self.flat), tree=list(map(split_keyword, parted(map("|".join, self.tree))))
        )

    @cached_property
    def keywords(self) -> list[Keyword]:
        """Each once. A flat entry that repeats a part of a path is no keyword of its own."""
        flat = list(dict.fromkeys(map(split_keyword, self.flat)))
        paths = [*self.tree, *(keyword for keyword in flat if len(keyword) > 1)]
        parts = parts_of(paths)
        own = [keyword for keyword in flat if keyword[0] not in parts]
        order = {keyword: index for index, keyword in enumerate(flat)}
        return sorted(dict.fromkeys(paths + own), key=lambda k: order.get(k, order.get(k[-1:], len(order))))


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


class KeywordNames:
    """Tags and keywords, as a collection that was read names them."""

    def __init__(self, collection: Collection) -> None:
        self._parents = collection.parents
        self._known = {tag for item in collection.items for tag in item.tags}.union(
            self._parents, *self._parents.values()
        )
        self._parts = parts_of(map(split_keyword, self._known))
        self._separator = collection.source.options.separator
        self._spellings = collection.spellings

    def pieces(self, entry: str) -> list[str]:
        """An entry that the collection does not have whole was read as several keywords."""
        return [entry] if self._parts.issuperset(split_keyword(entry)) else pieces_of(entry, self._separator)

    def tag(self, keyword: Keyword) -> str:
        whole = "|".join(keyword)
        return whole if whole in self._known else keyword[-1]

    def keyword(self, tag: str) -> Keyword:
        return (
            tuple(split_keyword(name)[-1] for name in (*self._parents[tag], tag))
            if tag in self._parents
            else split_keyword(tag)
        )

    def revision(self, metadata: Metadata, edit: Edit) -> "Revision":
        tags = {keyword: self.tag(keyword) for keyword in metadata.keywords}
        places: dict[str, Keyword] = {}
        changes: dict[Keyword, Keyword | None] = {}
        for old, tag in tags.items():
            new = edit.rename.get(tag, tag)
            place = None if tag in edit.remove else edit.paths.get(new) or self._place(old, tag, new)
            if place != old:
                changes[old] = place
            if place:
                places.setdefault(new, place)
        for tag in edit.add:
            places.setdefault(tag, edit.paths.get(tag) or self.keyword(tag))
        final = [places[tag] for tag in edit.applied_to(tuple(tags.values()))]
        final += [kept for keyword in tags if (kept := changes.get(keyword, keyword))]
        return Revision(metadata, changes, list(dict.fromkeys(final)), edit, self._spellings)

    def _place(self, old: Keyword, tag: str, new: str) -> Keyword:
        """A new name keeps the old one's parents, unless it has a place already."""
        if new == tag:
            return old
        return (
            (*old[:-1], new) if new not in self._known and len(split_keyword(new)) == 1 else self.keyword(new)
        )


Replacements = dict[int, Keyword | None]
"""What takes the place of some entries of a field, by their index."""


class Revision:
    """The changes to one file's keywords, as they reach each of its fields."""

    def __init__(
        self,
        old: Metadata,
        changes: Mapping[Keyword, Keyword | None],
        final: list[Keyword],
        edit: Edit,
        spellings: Mapping[str, str],
    ) -> None:
        self._old, self._changes, self._spellings = old, changes, spellings
        self.final = final
        """The keywords that the file is to have, in their order."""
        self.reorders = bool(edit.order or edit.pinned)
        self.text = None if edit.text is None or edit.text.strip() == old.text else edit.text
        """The new text, if it changes."""
        self.faces = {name: new for name, new in edit.faces.items() if name in old.faces}
        self.is_empty = final == old.keywords and self.text is None and not self.faces
        self.fresh = [keyword for keyword in self.final if keyword not in old.keywords or keyword in changes]
        self._gone = parts_of(old.keywords) - parts_of(final)
        # Once a path repeats a flat keyword, only an entry in the hierarchy shows that it is a keyword too.
        within_paths = parts_of(keyword for keyword in self.final if len(keyword) > 1)
        self._hidden = [k for k in self.final if len(k) == 1 and k[0] in within_paths and k not in old.tree]
        self.needs_tree = bool(self._hidden) or any(len(keyword) > 1 for keyword in self.fresh)

    @cached_property
    def _successors(self) -> dict[str, str]:
        """The part of a new path that takes the place of each part of an old one."""
        moved = [(old, new) for old, new in self._changes.items() if new]
        successors: dict[str, str] = {}
        for old, new in moved:
            lost = (part for part in old[-2::-1] if part in self._gone)
            successors |= dict(zip(lost, (part for part in new[-2::-1] if part not in old), strict=False))
        return successors | {old[-1]: new[-1] for old, new in moved}

    def spelled(self, keyword: Keyword) -> Keyword:
        """As the collection's other files spell it, so that a photo program shows no second keyword."""
        return tuple(self._spellings.get(part, part) for part in keyword)

    def sorted_places(self, entries: Sequence[Keyword]) -> list[int]:
        """For each place of a revised field, the index of the entry that belongs there. Ancestors stay."""
        ranks = {keyword[-1:]: rank for rank, keyword in reversed(list(enumerate(self.final)))}
        ranks |= {keyword: rank for rank, keyword in enumerate(self.final)}
        ranked = [index for index, entry in enumerate(entries) if entry in ranks]
        moved = iter(sorted(ranked, key=lambda index: ranks[entries[index]]))
        return [next(moved) if entry in ranks else index for index, entry in enumerate(entries)]

    def of_tree(self, entries: Sequence[Keyword]) -> tuple[Replacements, list[Keyword]]:
        """The changes to a hierarchical field, and the entries to append."""
        # darktable and digiKam read the hierarchy alone where there is one, so a new one gets every keyword.
        wanted = self.fresh + self._hidden if entries or not self.fresh + self._hidden else self.final
        return self._revised(entries, [self._changes.get(entry, entry) for entry in entries], wanted)

    def of_flat(self, entries: Sequence[Keyword]) -> tuple[Replacements, list[Keyword]]:
        """The same for a flat field, which loses the ancestors that only a removed keyword had."""
        with_ancestors = any(len(keyword) > 1 and keyword[:1] in entries for keyword in self._old.keywords)
        keywords = self.fresh if entries or not self.fresh else self.final
        wanted = [(part,) for keyword in keywords for part in (keyword if with_ancestors else keyword[-1:])]
        new = [self._changes.get(entry, entry) if entry[1:] else self._flat(entry[0]) for entry in entries]
        return self._revised(
            entries, new, [entry for entry in wanted if entry[0] not in parts_of(filter(None, new))]
        )

    def of_copy(self, entries: Sequence[Keyword]) -> tuple[Replacements, list[Keyword]]:
        """The same for a field that is not read. It gains keywords only if it had all the old ones."""
        new = list(map(self._copied, entries))
        leaves = {entry[-1] for entry in entries}
        in_step = bool(entries) and leaves >= {old[-1] for old in self._old.keywords} > set()
        leaves = {entry[-1] for entry in new if entry}
        return self._revised(
            entries, new, [each for each in self.fresh if in_step and each[-1] not in leaves]
        )

    def _flat(self, part: str) -> Keyword | None:
        is_ancestor = any(part in keyword[:-1] for keyword in self.final)
        if part in self._successors and not is_ancestor:
            return (self._successors[part],)
        return None if part in self._gone else (part,)

    def _copied(self, entry: Keyword) -> Keyword | None:
        if entry in self._changes:
            return self._changes[entry]
        leaf = self._flat(entry[-1])
        if len(entry) > 1 and any(entry == old[: len(entry)] for old in self._changes):  # an ancestor
            return leaf and next(
                (new[: new.index(leaf[0]) + 1] for new in self.final if leaf[0] in new), entry
            )
        if len(entry) == 1 or entry[-1:] in self._changes:
            return leaf and entry[:-1] + leaf
        return entry

    def _revised(
        self, old: Sequence[Keyword], new: Sequence[Keyword | None], wanted: Sequence[Keyword]
    ) -> tuple[Replacements, list[Keyword]]:
        """Entries that have become equal keep the first of their places."""
        merged = {after for before, after in zip(old, new, strict=True) if after != before}
        replacements: Replacements = {}
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            if after is None or (after in merged and after in new[:index]):
                replacements[index] = None
            elif after != before:
                replacements[index] = self.spelled(after)
        return replacements, [
            self.spelled(keyword) for keyword in dict.fromkeys(wanted) if keyword not in new
        ]
