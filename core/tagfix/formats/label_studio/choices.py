"""What Label Studio's JSON and CSV exports share: the images' addresses, and the values that are tags."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import unquote

from tagfix.formats.common.disk import folded
from tagfix.formats.common.edits import Edit
from tagfix.formats.syntax.json_text import tag_from

LOCAL_FILES = "/data/local-files/?d="
KINDS = ("choices", "taxonomy")
_UPLOAD = re.compile(r"(?:.*/)?upload/(?:\d+/)?([^/]+)")
_HASH = re.compile(r"(?:^|(?<=/))[0-9a-f]{8}-")
_REGION_KEYS = frozenset({"x", "points", "rle", "vertices", "imageDataURL", "start", "ranges", "sequence"})

Place = TypeVar("Place", bound=Hashable)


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


def kind_of(value: object) -> str | None:
    """The key under which a result's value holds tags. A choice about a region is no tag of the image."""
    if not isinstance(value, dict) or not _REGION_KEYS.isdisjoint(value):
        return None
    return next((kind for kind in KINDS if isinstance(value.get(kind), list)), None)


def _path(member: object) -> tuple[str, ...]:
    return tuple(filter(None, map(tag_from, member if isinstance(member, list) else [member])))


class _Known(NamedTuple, Generic[Place]):
    place: Place
    member: Any


class Choices(Generic[Place]):
    """Every choice in a file, with the control or column that it stands in.

    A nested choice or a taxonomy's entry is a path. It is named by its leaf, unless two share one.
    """

    def __init__(self, members: Iterable[tuple[Place, object]]) -> None:
        found = {_path(member): _Known(place, member) for place, member in members if _path(member)}
        self._nested = {place for place, member in found.values() if isinstance(member, list)}
        for path, (place, _) in list(found.items()):
            for depth in range(1, len(path)):
                found.setdefault(path[:depth], _Known(place, list(path[:depth])))
        by_leaf: dict[str, list[tuple[str, ...]]] = defaultdict(list)
        for path in found:
            by_leaf[path[-1]].append(path)
        self._names = {path: "|".join(path) if by_leaf[path[-1]][1:] else path[-1] for path in found}
        self._known = {self._names[path]: known for path, known in found.items()}
        self.parents = {
            name: tuple(self._names[path[:depth]] for depth in range(1, len(path)))
            for path, name in self._names.items()
            if path[1:]
        }

    def tag_of(self, member: object) -> str | None:
        return self._names.get(_path(member))

    def place_of(self, tag: str, usual: Place) -> Place:
        return self._known[tag].place if tag in self._known else usual

    def spelled(self, tag: str, place: Place, kind: str, old: Sequence[object], edit: Edit) -> Any:
        """The member for a tag that joins the members `old`. A new name keeps the old one's parents."""
        if len(path := edit.paths.get(tag, ())) > 1:
            return list(path)
        if tag in self._known and not path:
            member = self._known[tag].member
            return [member] if kind == "taxonomy" and not isinstance(member, list) else member
        for member in old:
            if isinstance(member, list) and edit.rename.get(self.tag_of(member) or "") == tag and not path:
                return [*member[:-1], tag]
        return [tag] if kind == "taxonomy" or place in self._nested else tag
