"""What Label Studio's JSON and CSV exports share: the images' addresses, and the values that are tags."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any
from urllib.parse import unquote

from tagfix.collection import Keyword
from tagfix.formats.common.disk import folded
from tagfix.formats.common.edits import Edit
from tagfix.formats.common.questions import Questions
from tagfix.formats.syntax.json_text import Node, dumps, tag_from
from tagfix.formats.syntax.text import Splice

LOCAL_FILES = "/data/local-files/?d="
KINDS = ("choices", "taxonomy")
_UPLOAD = re.compile(r"(?:.*/)?upload/(?:\d+/)?([^/]+)")
_HASH = re.compile(r"(?:^|(?<=/))[0-9a-f]{8}-")
_REGION_KEYS = frozenset({"x", "points", "rle", "vertices", "imageDataURL", "start", "ranges", "sequence"})


def name_in(address: str) -> str:
    if LOCAL_FILES in address:
        return unquote(address.partition(LOCAL_FILES)[2])
    return unquote(found[1]) if (found := _UPLOAD.fullmatch(address)) else address


def names_in(addresses: Sequence[str]) -> list[str]:
    """An upload's name gains a hash, which stays only where it tells two uploads apart."""
    names = {address: name_in(address) for address in addresses}
    bare = {
        address: name if LOCAL_FILES in address or not _UPLOAD.fullmatch(address) else _HASH.sub("", name)
        for address, name in names.items()
    }
    uses = Counter(bare.values())
    return [bare[address] if uses[bare[address]] == 1 else names[address] for address in addresses]


def as_uploaded(name: str) -> str:
    return re.sub(r"[^-\w./]", "", _HASH.sub("", folded(name)).replace(" ", "_"))


def is_region(value: object) -> bool:
    return isinstance(value, dict) and not _REGION_KEYS.isdisjoint(value)


def kind_of(value: object) -> str | None:
    """The key under which a result's value holds tags. A choice about a region is no tag of the image."""
    if not isinstance(value, dict) or is_region(value):
        return None
    return next((kind for kind in KINDS if isinstance(value.get(kind), list)), None)


def _path(member: object) -> Keyword:
    return tuple(filter(None, map(tag_from, member if isinstance(member, list) else [member])))


class Choices:
    """Every choice in a file, under its question: a control in JSON, or a column in CSV.

    A nested choice or a taxonomy's entry is a path. It is named by its leaf, unless two share one.
    """

    def __init__(self, members: Iterable[tuple[str, object]]) -> None:
        found = {(question, path): member for question, member in members if (path := _path(member))}
        self._nested = {question for (question, _), member in found.items() if isinstance(member, list)}
        for question, path in list(found):
            for depth in range(1, len(path)):
                found.setdefault((question, path[:depth]), list(path[:depth]))
        leaves = Counter((question, path[-1]) for question, path in found)
        values = {(q, path): "|".join(path) if leaves[q, path[-1]] > 1 else path[-1] for q, path in found}
        self.questions = Questions((question, value) for (question, _), value in values.items())
        self._tags = {key: self.questions.tag(key[0], value) for key, value in values.items()}
        self._members = {self._tags[key]: member for key, member in found.items()}
        self.parents = {
            tag: tuple(self._tags[question, path[:depth]] for depth in range(1, len(path)))
            for (question, path), tag in self._tags.items()
            if path[1:]
        }

    def tag_of(self, question: str, member: object) -> str | None:
        return self._tags.get((question, _path(member)))

    def tags_of(self, question: str, members: Iterable[object]) -> tuple[str, ...]:
        return tuple(filter(None, (self.tag_of(question, member) for member in members)))

    def spelled(self, tag: str, question: str, kind: str, old: Sequence[object], edit: Edit) -> Any:
        """The member for a tag that joins the members `old`. A new name keeps the old one's parents."""
        path, value = edit.paths.get(tag, ()), self.questions.value(question, tag)
        if len(path) > 1:
            return [self.questions.value(question, part) for part in path]
        if tag in self._members and not path:
            member = self._members[tag]
            return [member] if kind == "taxonomy" and not isinstance(member, list) else member
        for member in old:
            if (
                isinstance(member, list)
                and edit.rename.get(self.tag_of(question, member) or "") == tag
                and not path
            ):
                return [*member[:-1], value]
        return [value] if kind == "taxonomy" or question in self._nested else value

    def edited(self, listed: Node, question: str, kind: str, edit: Edit) -> Splice:
        """Change a JSON list of choices."""

        def spell(tag: str) -> str:
            return dumps(self.spelled(tag, question, kind, listed.value, edit))

        return listed.edited(edit, spell, partial(self.tag_of, question))
