"""A line for each image, with its path and its class numbers, as Caffe and PaddleClas read them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import NamedTuple

from tagfix.collection import Item, Source
from tagfix.errors import TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.disk import is_file, read_bytes
from tagfix.formats.common.document import Document
from tagfix.formats.common.edits import Edit
from tagfix.formats.common.split_names import SPLIT_NAMES, split_of
from tagfix.formats.common.suffixes import IMAGE_SUFFIXES
from tagfix.formats.common.tag_file import tag_file_format
from tagfix.formats.syntax.cells import is_number
from tagfix.formats.syntax.text import Text, decode
from tagfix.limits import MAX_SIDECAR_BYTES
from tagfix.wording import some_of

USUAL_NAME = re.compile(rf"(?:{'|'.join(SPLIT_NAMES)})(?:[-_]?(?:list|labels?))?\.txt", re.IGNORECASE)
"""Of a list that rivals a folder's other sources of tags."""
_SUFFIX = "|".join(map(re.escape, sorted(IMAGE_SUFFIXES)))
_LINE = re.compile(
    rf'\s*+"?(?P<name>.*?(?:{_SUFFIX}))"?(?P<numbers>(?:[ \t,;]++-?[0-9]{{1,9}}+)*+)[\s,;]*+', re.IGNORECASE
)
_NUMBER = re.compile(r"-?[0-9]+")
_NAME_LISTS = ("labels.txt", "label_list.txt", "classes.txt")
_ALL = "all"
_LINES_TO_TELL = 3


class _Line(NamedTuple):
    place: int
    found: re.Match[str]
    numbers: list[str]


def recognises(head: str) -> bool:
    """`a.jpg,4` throughout is a table without a header."""
    found = [_LINE.fullmatch(line) for line in head[:20_000].splitlines()[:50] if _is_filled(line)]
    return 2 * sum(line is not None and line["numbers"][:1].isspace() for line in found) > len(found)


def _is_filled(line: str) -> bool:
    return bool(line.strip()) and not line.startswith("# ")


def parse(source: Source, data: bytes) -> Document:
    path = source.path
    text = decode(path, data, source.options.encoding)
    texts = text.content.splitlines(keepends=True)
    lines = [_parsed(path, index, line) for index, line in enumerate(texts) if _is_filled(line)]
    lengths = {len(line.numbers) for line in lines}
    values = {number for line in lines for number in line.numbers}
    width = max(lengths, default=0) if len(lengths) == 1 else 0
    chosen = source.options.tags_column
    are_marks = width > 1 and not chosen and values <= {"0", "1", "-1"}
    place = None if are_marks else _chosen_place(path, lines, width, chosen)

    def classes(line: _Line) -> list[str]:
        if are_marks:
            return [str(column) for column, mark in enumerate(line.numbers) if mark == "1"]
        own = line.numbers if place is None else [line.numbers[place]]
        return [number for number in own if not number.startswith("-")]

    held = [classes(line) for line in lines]
    names_file, names, notes = _class_names(source, set().union(*held))
    numbers = {name: number for number, name in names.items()}
    # A list for a challenge's test images has one dummy for all, or a negative number.
    is_dummy = split_of(path.stem).startswith("test") and values == {"0"} and len(lines) >= _LINES_TO_TELL
    unknown = {
        line.found["name"]
        for line, own in zip(lines, held, strict=True)
        if is_dummy or (line.numbers and not own and not are_marks)
    }
    entries = [
        Item(name := line.found["name"], () if name in unknown else tuple(names.get(n, n) for n in own))
        for line, own in zip(lines, held, strict=True)
    ]
    usual = max(lines, key=lambda line: len(line.numbers)).found["numbers"] if lines else ""
    lead, *gaps = [*filter(None, _NUMBER.split(usual))] or [" "]

    def number_of(tag: str) -> str:
        if tag in numbers:
            return numbers[tag]
        if names or not is_number(tag) or tag.startswith("-"):
            remedy = f"add it to {names_file.name}" if names_file and not are_marks else "export to a table"
            raise TagfixError(f"{path}: has no class number for {tag!r}; {remedy}")
        return tag

    def written(line: _Line, new: list[str]) -> list[str]:
        if are_marks:
            if any(int(number) >= width for number in new):
                raise TagfixError(f"{path}: has only {width} classes; export to a table")
            absent = "-1" if "-1" in values else "0"
            return ["1" if str(column) in new else absent for column in range(width)]
        if len(new) != 1 and (width == 1 or place is not None):
            cause = f"holds one class for each image, and {line.found['name']} would have {len(new)}"
            raise TagfixError(f"{path}: {cause}; export to a table")
        return new if place is None else [*line.numbers[:place], *new, *line.numbers[place + 1 :]]

    def edited(edits: Mapping[int, Edit]) -> bytes:
        changed = list(texts)
        for index, edit in edits.items():
            line = lines[index]
            new = written(line, list(map(number_of, edit.applied_to(entries[index].tags))))
            (start, end), old = line.found.span("numbers"), texts[line.place]
            cells = lead + (gaps or [" "])[0].join(new) if new else ""
            changed[line.place] = old[:start] + cells + old[end:]
        return text.encode("".join(changed))

    def only(kept: Set[int]) -> bytes:
        return text.encode("".join(texts[lines[index].place] for index in sorted(kept)))

    return Document(
        entries,
        edited,
        notes,
        only=only,
        unknown=unknown,
        companions=[names_file] if names_file else [],
        reading=f"The classes are named by {names_file.name}." if names_file else "",
    )


def _parsed(path: Path, index: int, line: str) -> _Line:
    if not (found := _LINE.fullmatch(line)):
        raise TagfixError(f"{path}, line {index + 1}: is not an image's path and class numbers; correct it")
    return _Line(index, found, [str(int(number)) for number in _NUMBER.findall(found["numbers"])])


def _chosen_place(path: Path, lines: Sequence[_Line], width: int, chosen: str | None) -> int | None:
    """Where all lines have equally many numbers, these may be columns, such as a class and a box."""
    places = {str(place + 1): place for place in range(width)}
    if chosen in places:
        return places[chosen]
    if chosen == _ALL or (not chosen and (width < 2 or len(lines) < _LINES_TO_TELL)):
        return None
    readings = {name: [line.numbers[place] for line in lines] for name, place in [*places.items()][:10]}
    readings[_ALL] = [" ".join(line.numbers) for line in lines]
    raise columns.which_tags(f"{path}: it is unclear which numbers of a line are its classes", readings)


def _class_names(source: Source, used: Set[str]) -> tuple[Path | None, dict[str, str], list[str]]:
    """The list of names beside the file, each name by its number, and a note if the list does not fit."""
    beside = (source.path.with_name(own) for name in _NAME_LISTS for own in (name, name[:-3] + "TXT"))
    path = next((path for path in beside if path != source.path and is_file(path)), None)
    if path is None:
        return None, {}, []
    listed = decode(path, read_bytes(path, MAX_SIDECAR_BYTES), source.options.encoding)
    names = _numbered(listed)
    if lacking := sorted(used - names.keys()):
        return None, {}, [f"{path.name} has no name for {some_of(lacking)}, so the tags are the numbers"]
    uses = Counter(names.values())
    return path, {n: name if uses[name] == 1 else f"{name} ({n})" for n, name in names.items()}, []


def _numbered(listed: Text) -> dict[str, str]:
    """The lines count from 0, unless each starts with its number."""
    lines = [line.strip() for line in listed.content.strip().splitlines()]
    stated = [re.fullmatch(r"([0-9]{1,9})[\s:,]+(.+)", line) for line in lines if line]
    if all(stated):
        return {str(int(found[1])): found[2] for found in stated if found}
    return {str(number): line for number, line in enumerate(lines) if line}


FORMAT = tag_file_format("image-list", parse, file_name="train_list.txt", suffixes=(".txt",), edits=True)
