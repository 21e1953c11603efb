"""Which columns of the shards hold tags, what their values mean, and the values for new tags."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from tagfix.collection import ReadOptions
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.edits import Edit
from tagfix.formats.syntax.cells import CellStyle, cell_style, edit_column, is_number
from tagfix.wording import some_of

Tags = tuple[str, ...]
NO_CLASS = -1
"""What `datasets` writes where the label is withheld."""


@dataclass
class TagColumn(ABC):
    path: Path
    name: str
    values: list[Any]
    """Of all the shards' rows in turn."""
    ordered: ClassVar[bool] = True

    @abstractmethod
    def tags(self, value: Any) -> Tags | None:
        """`None` where they are unknown."""

    @abstractmethod
    def value(self, tags: Tags) -> Any: ...

    def known(self) -> set[str]:
        return {tag for value in self.values for tag in self.tags(value) or ()}

    def edited(self, edits: Mapping[int, Edit]) -> dict[int, Any]:
        """The values that change, by row."""
        old = {row: self.tags(self.values[row]) or () for row in edits}
        new = {row: edit.applied_to(old[row]) for row, edit in edits.items()}
        return {row: self.value(tags) for row, tags in new.items() if tags != old[row]}

    def cannot_hold(self, tags: Sequence[str], cause: str) -> TagfixError:
        return TagfixError(
            f"{self.path}: the column {self.name!r} {cause}, so it cannot hold "
            f"{some_of([*map(repr, tags)])}; change those tags, or export to a table with --out tags.csv"
        )


class NameLists(TagColumn):
    def tags(self, value: Any) -> Tags:
        return tuple(str(member) for member in _members(value) if str(member).strip())

    def value(self, tags: Tags) -> list[str]:
        return list(tags)


@dataclass
class Cells(TagColumn):
    """Text, which may hold several tags."""

    style: CellStyle
    separator: str | None

    def tags(self, value: Any) -> Tags:
        return self.style.tags(_cell(value))

    def value(self, tags: Tags) -> str:
        return self.style.edited("", Edit(add=tags))

    def edited(self, edits: Mapping[int, Edit]) -> dict[int, Any]:
        cells, are_lists = list(map(_cell, self.values)), columns.promises_lists(self.name)
        new = edit_column(self.path, self.style, cells, edits, self.separator, are_lists)
        for row, edit in edits.items():
            if wrong := set(edit.applied_to(self.tags(cells[row]))) - set(self.tags(new[row])):
                raise self.cannot_hold(sorted(wrong), f"parts its tags with {self.style.separator!r}")
        return {row: cell for row, cell in new.items() if cell != cells[row]}


@dataclass
class Numbers(TagColumn):
    """A class number, or a list of them. Without `classes`, the numbers are the tags.

    Once a class is renamed or added, `classes` spell out what told two of one name apart.
    """

    classes: list[str] | None
    are_lists: bool

    def __post_init__(self) -> None:
        self._names = _distinct(self.classes or [])
        self._numbers = {name: number for number, name in enumerate(self._names)}

    def known(self) -> set[str]:
        return set(self._names) or super().known()

    def tags(self, value: Any) -> Tags | None:
        numbers = [number for number in _members(value) if number >= 0]
        if not numbers and (_members(value) or not self.are_lists):
            return None
        if self.classes is None:
            return tuple(map(str, numbers))
        if max(numbers, default=-1) >= len(self._names):
            cause = f"{self.name!r} holds the number {max(numbers)}, but has only {len(self._names)} classes"
            raise TagfixError(f"{self.path}: {cause}; correct the list of classes")
        return tuple(self._names[number] for number in numbers)

    def value(self, tags: Tags) -> Any:
        numbers = list(map(self._number, tags))
        if self.are_lists:
            return numbers
        if tags[1:]:
            raise self.cannot_hold(tags, "has one class for each image")
        return numbers[0] if numbers else NO_CLASS

    def edited(self, edits: Mapping[int, Edit]) -> dict[int, Any]:
        """A class that is renamed on all its images keeps its number. A new one comes last."""
        old = [self.tags(value) or () for value in self.values]
        new = {row: edit.applied_to(old[row]) for row, edit in edits.items()}
        used = {tag for row, tags in enumerate(old) for tag in new.get(row, tags)}
        for name, renamed in sorted({pair for edit in edits.values() for pair in edit.rename.items()}):
            if name in self._numbers and name not in used and renamed not in self._numbers:
                self._rename_class(name, renamed)
        values = {row: self.value(tags) for row, tags in sorted(new.items()) if tags != old[row]}
        return {row: value for row, value in values.items() if value != self.values[row]}

    def _rename_class(self, name: str, renamed: str) -> None:
        number = self._numbers[renamed] = self._numbers.pop(name)
        self._names[number] = renamed
        self.classes = self._names

    def _number(self, tag: str) -> int:
        if self.classes is None:
            if not is_number(tag) or tag.startswith("-"):
                raise self.cannot_hold([tag], "holds numbers, and no list of classes names them")
            return int(tag)
        if tag not in self._numbers:
            self._numbers[tag] = len(self._names)
            self._names.append(tag)
            self.classes = self._names
        return self._numbers[tag]


@dataclass
class Marks(TagColumn):
    """Yes or no for the column's name, or a list of them for each class number."""

    names: Sequence[str]
    yes: int
    no: int
    ordered = False

    def known(self) -> set[str]:
        return set(self.names)

    def tags(self, value: Any) -> Tags:
        return tuple(name for name, mark in zip(self.names, _members(value), strict=False) if mark == 1)

    def value(self, tags: Tags) -> Any:
        if unknown := sorted(set(tags) - set(self.names)):
            raise self.cannot_hold(unknown, "has only marks of yes and no")
        marks = [self.yes if name in tags else self.no for name in self.names]
        return marks if marks[1:] else marks[0]


def tag_column(
    path: Path, name: str, values: list[Any], classes: Sequence[str] | None, separator: str | None
) -> TagColumn:
    """A column by the look of its values. `classes` are the names of its numbers, if anything gives them."""
    members = [member for value in values for member in _members(value)]
    lengths = {len(value) for value in values if isinstance(value, list)}
    kinds = set(map(type, members))
    if bool in kinds and kinds != {bool}:
        raise TagfixError(f"{path}: {name!r} mixes yes and no with other values; choose with --tags-column")
    if str in kinds or not (kinds or classes):
        if lengths:
            return NameLists(path, name, values)
        style = cell_style(path, map(_cell, values), separator, columns.promises_lists(name))
        return Cells(path, name, values, style, separator)
    marks = set(members)
    if not classes and (marks <= {0, 1} or marks == {-1, 1}):
        yes, no = (True, False) if bool in kinds else (1, min(0, *marks))
        if len(lengths) == 1 and max(lengths) > 1:
            return Marks(path, name, values, list(map(str, range(*lengths))), yes, no)
        if not lengths and (bool in kinds or not is_named_for_tags(name)):
            return Marks(path, name, values, [bare(name)], yes, no)
    return Numbers(path, name, values, [*map(str, classes)] if classes else None, bool(lengths))


def bare(name: str) -> str:
    """A field of a sample's JSON file goes by its key."""
    return name.removeprefix("json.")


def is_named_for_tags(name: str) -> bool:
    return name == "cls" or bool(columns.matching([bare(name)], columns.TAGS))


def named_column(path: Path, names: Sequence[str], chosen: str, option: str) -> str:
    return names[
        columns.chosen_columns(path, names if chosen in names else [*map(bare, names)], chosen, option)[0]
    ]


def choose_columns(
    path: Path, names: Sequence[str], has_classes: Sequence[str], options: ReadOptions, read: "ReadColumn"
) -> list[list[TagColumn]]:
    """The columns of tags. Those that say the same of every image, as `cls` and `label`, are one group."""
    chosen = options.tags_column
    if chosen == columns.NONE and chosen not in names:
        return []
    likely = [name for name in names if name in has_classes or is_named_for_tags(name)]
    if not chosen and len(groups := _grouped(list(map(read, likely)))) == 1:
        return groups
    if chosen:
        wanted = columns.chosen_names([*names, *map(bare, names)], chosen)
        own = [named_column(path, names, name, "tags_column") for name in wanted if name != columns.MARKS]
        marks = _marks(names, read) if columns.MARKS in wanted else []
        groups = _grouped([*map(read, dict.fromkeys(own)), *_readable(set(likely) - set(own), read)])
        groups = [group for group in groups if group[0].name in own]
        return groups + [[column] for column in marks if column.name not in own]
    marks = [] if likely else _marks(names, read)
    others = [name for name in likely or names if all(name != column.name for column in marks)]
    if not others:
        return [[column] for column in marks]
    samples = {column.name: _samples([column]) for column in _readable(others, read)}
    readings = {name: samples.get(name, []) for name in others}
    readings |= {columns.MARKS: _samples(marks)} if marks else {} if likely else {columns.NONE: []}
    cause = "several columns could hold the tags" if likely else "has no column 'tags' or 'label'"
    raise columns.which_tags(f"{path}: {cause}", readings)


ReadColumn = Callable[[str], TagColumn]


def edits_by_group(
    groups: Sequence[Sequence[TagColumn]], edits: Mapping[int, Edit]
) -> list[Mapping[int, Edit]]:
    """A new tag goes to the first column that knows it, or else to the first of all."""
    homes = {tag: place for place, group in reversed([*enumerate(groups)]) for tag in group[0].known()}
    return [
        {
            row: replace(edit, add=tuple(tag for tag in edit.add if homes.get(tag, 0) == place))
            for row, edit in edits.items()
        }
        for place in range(len(groups))
    ]


def _grouped(found: Sequence[TagColumn]) -> list[list[TagColumn]]:
    groups: dict[object, list[TagColumn]] = {}
    for column in found:
        tags = tuple(column.tags(value) or () for value in column.values) if found[1:] else ()
        groups.setdefault(tags, []).append(column)
    return list(groups.values())


def _readable(names: Sequence[str] | set[str], read: ReadColumn) -> list[TagColumn]:
    """Without the columns that would need a question, since nobody has asked for these."""
    found = []
    for name in sorted(names):
        try:
            found.append(read(name))
        except ChoiceNeeded:
            continue
    return found


def _marks(names: Sequence[str], read: ReadColumn) -> list[TagColumn]:
    found = {each.name: each for each in _readable(names, read) if isinstance(each, Marks)}
    return [found[name] for name in names if name in found and not found[name].names[1:]]


def _samples(found: Sequence[TagColumn]) -> list[str]:
    rows = zip(*(map(column.tags, column.values[:50]) for column in found), strict=True)
    return [", ".join(tag for tags in row for tag in tags or ()) for row in rows]


def _members(value: Any) -> list[Any]:
    return [member for member in (value if isinstance(value, list) else [value]) if member is not None]


def _cell(value: Any) -> str:
    return "" if value is None else str(value).strip()


def _distinct(classes: Sequence[str]) -> list[str]:
    """ImageNet has two classes called `crane`, which must not become one tag."""
    uses = Counter(classes)
    return [
        name if name.strip() and uses[name] == 1 else f"{name} ({number})".strip()
        for number, name in enumerate(classes)
    ]
