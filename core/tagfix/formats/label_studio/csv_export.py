"""Label Studio's CSV export: a row for each annotation, and a column for each control.

One choice is its bare name, several are `{"choices": [...]}`, and a taxonomy is `[{"taxonomy": [[...]]}]`.
"""

import json
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from tagfix.collection import Item, Source
from tagfix.errors import ChoiceNeeded
from tagfix.formats.common import columns
from tagfix.formats.common.document import Document
from tagfix.formats.common.edits import Edit
from tagfix.formats.common.suffixes import is_image
from tagfix.formats.common.tag_file import tag_file_format
from tagfix.formats.label_studio.choices import Choices, as_uploaded, kind_of, name_in, names_in
from tagfix.formats.syntax.json_text import Node, dumps
from tagfix.formats.syntax.text import spliced
from tagfix.formats.tables import table
from tagfix.formats.tables.grid import Changes, cell_at
from tagfix.formats.tables.header import find_table, fit_of_names
from tagfix.formats.tables.roles import text_changes

_BOOKKEEPING = frozenset(
    {"annotationid", "annotator", "createdat", "updatedat", "id", "leadtime", "agreement"}
)
_FIT = fit_of_names([frozenset({"annotationid"}), frozenset({"annotator"})])
_USUAL_NAMES = (frozenset({"choice", "choices", "taxonomy"}).union(*columns.TAGS),)


def recognises(header: Sequence[str]) -> bool:
    return _FIT(header) == 2


class _Cell(NamedTuple):
    kind: str | None
    """`None` for regions and the like."""
    members: list[Any]
    wrapped: bool = False
    """Whether the members stand in an object, under their kind."""


def _parsed(cell: str) -> _Cell:
    value: object = cell
    if cell.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(cell)
    if isinstance(value, str) or (isinstance(value, list) and all(isinstance(part, str) for part in value)):
        return _Cell("choices", [value] if value else [])
    holder = value[0] if isinstance(value, list) and len(value) == 1 else value
    kind = kind_of(holder)
    return _Cell(kind, holder[kind], True) if kind and isinstance(holder, dict) else _Cell(None, [])


def parse(source: Source, data: bytes) -> Document:
    path, options = source.path, source.options
    found = find_table(table.read_grid(path, data, options, _FIT), _FIT)
    grid, header = found.grid, found.header
    rows = [grid.rows[index] for index in found.body]
    if not rows:
        return Document([])
    pictured = [i for i, cell in enumerate(rows[0]) if is_image(name_in(cell).partition("?")[0])]
    image = columns.find_column(path, header, options.image_column, columns.IMAGE[:-1], "image_column")
    if not options.image_column and pictured and image not in pictured:
        image = pictured[0]
    if image is None:
        raise ChoiceNeeded(f"{path}: no column names an image", "image_column", header)
    text = columns.find_column(path, header, options.text_column, columns.TEXT, "text_column")
    album = columns.find_column(path, header, options.album_column, (), "album_column")
    others = [i for i, name in enumerate(header) if columns.key_of(name) not in _BOOKKEEPING and name]
    cells = {i: [_parsed(cell_at(row, i)) for row in rows] for i in others if i not in (image, text, album)}
    controls = _tag_columns(source, header, cells)
    choices = Choices((i, member) for i in controls for cell in cells[i] for member in cell.members)
    entries = []
    for place, name in enumerate(names_in([cell_at(row, image) for row in rows])):
        if not name:
            raise grid.error(found.body[place], "names no image; fill in its name, or delete the line")
        tags = (choices.tag_of(member) for i in controls for member in cells[i][place].members)
        row = rows[place]
        entries.append(Item(name, tuple(filter(None, tags)), cell_at(row, text), cell_at(row, album)))
    kinds = {i: next((cell.kind for cell in cells[i] if cell.wrapped), None) or "choices" for i in controls}

    def edited(edits: Mapping[int, Edit]) -> bytes:
        changes = Changes()
        for place, edit in edits.items():
            for i in controls:
                added = tuple(tag for tag in edit.add if choices.place_of(tag, controls[0]) == i)
                old = cell_at(rows[place], i)
                if (new := _edited(old, replace(edit, add=added), choices, i, kinds[i])) != old:
                    changes.cells[found.body[place]][i] = new
        return grid.rewritten(changes)

    def captioned(texts: Mapping[int, str]) -> bytes:
        return grid.rewritten(text_changes(found, text, {found.body[i]: new for i, new in texts.items()}))

    def only(kept: Set[int]) -> bytes:
        return grid.rewritten(Changes(deleted={row for i, row in enumerate(found.body) if i not in kept}))

    unsure = [header[i] for i in cells if i not in controls and any(cell.members for cell in cells[i])]
    notes = [f"these columns are not read as tags (see --tags-column): {', '.join(unsure)}"] if unsure else []
    return Document(
        entries,
        edited,
        [] if options.tags_column else notes,
        ["the other columns", "who annotated what"],
        fold=as_uploaded,
        only=only,
        captioned=captioned,
        parents=choices.parents,
    )


def _tag_columns(source: Source, header: Sequence[str], cells: Mapping[int, Sequence[_Cell]]) -> list[int]:
    """A bare name could as well be a task's own data, so its column needs a further sign."""
    if chosen := source.options.tags_column:
        names = [name if i in cells else "" for i, name in enumerate(header)]
        column = columns.find_column(source.path, names, chosen, (), "tags_column")
        assert column is not None
        return [column]
    possible = [i for i in cells if all(cell.kind for cell in cells[i])]
    named = columns.matching(header, _USUAL_NAMES)
    sure = [i for i in possible if i in named or any(cell.wrapped for cell in cells[i])]
    if not sure and len(possible) != 1:
        listed = [header[i] for i in possible or cells]
        raise ChoiceNeeded(
            f"{source.path}: it is unclear which column holds the choices", "tags_column", listed
        )
    return sure or possible


def _edited(cell: str, edit: Edit, choices: Choices[int], column: int, kind: str) -> str:
    old = _parsed(cell)
    tags = tuple(filter(None, map(choices.tag_of, old.members)))
    if not old.kind or (edit.applied_to(tags) == tags and edit.paths.keys().isdisjoint(tags)):
        return cell

    def spelled(tag: str) -> Any:
        return choices.spelled(tag, column, kind, old.members, edit)

    members = list(map(spelled, edit.applied_to(tags)))
    if not members:
        return ""
    if kind == "choices" and len(members) == 1:
        bare = members[0] if isinstance(members[0], str) else dumps(members[0])
        if _parsed(bare.strip()) == (kind, members, False):
            return bare
    if not old.wrapped:
        return dumps({kind: members} if kind == "choices" else [{kind: members}])
    holder = Node.at(cell, 0)
    listed = (holder.children[0] if isinstance(holder.value, list) else holder).members[old.kind]
    return spliced(cell, [listed.edited(edit, lambda tag: dumps(spelled(tag)), choices.tag_of)])


FORMAT = tag_file_format(
    "label-studio-csv", parse, file_name="tasks.csv", suffixes=table.DELIMITED, edits=True
)
