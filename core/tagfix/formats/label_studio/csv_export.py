"""Label Studio's CSV export: a row for each annotation, and a column for each control.

One choice is its bare name, several are `{"choices": [...]}`, and a taxonomy is `[{"taxonomy": [[...]]}]`.
"""

import json
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from typing import Any, NamedTuple

from tagfix.collection import Item, Source
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.annotators import GROUND_TRUTH, TAGFIX
from tagfix.formats.common.document import Document
from tagfix.formats.common.edits import Edit
from tagfix.formats.common.suffixes import is_image
from tagfix.formats.common.tag_file import tag_file_format
from tagfix.formats.label_studio.choices import Choices, as_uploaded, is_region, kind_of, name_in, names_in
from tagfix.formats.syntax.json_text import Node, dumps
from tagfix.formats.syntax.text import spliced
from tagfix.formats.tables import table
from tagfix.formats.tables.grid import Changes, cell_at
from tagfix.formats.tables.header import find_table, fit_of_names
from tagfix.formats.tables.roles import mark_of, text_changes
from tagfix.wording import some_of

_BOOKKEEPING = frozenset(
    {"annotationid", "annotator", "createdat", "updatedat", "id", "leadtime", "agreement", "groundtruth"}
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
    has_regions: bool = False


def _parsed(cell: str) -> _Cell:
    value: object = cell
    if cell.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(cell)
    if isinstance(value, str) or (isinstance(value, list) and all(isinstance(part, str) for part in value)):
        return _Cell("choices", [value] if value else [])
    holder = value[0] if isinstance(value, list) and len(value) == 1 else value
    if (kind := kind_of(holder)) and isinstance(holder, dict):
        return _Cell(kind, holder[kind], wrapped=True)
    return _Cell(None, [], has_regions=any(map(is_region, value if isinstance(value, list) else [value])))


def parse(source: Source, data: bytes) -> Document:
    path, options = source.path, source.options
    found = find_table(table.read_grid(path, data, options, _FIT), _FIT)
    grid, header, body = found.grid, found.header, found.body
    rows = [grid.rows[index] for index in body]
    if not rows:
        return Document([])
    image = _image_column(source, header, rows[0])
    if image >= len(header) or columns.key_of(header[image]) in _BOOKKEEPING - {"id"}:
        raise grid.error(body[0], "its cells do not fit the header; correct that line, or --image-column")
    text = columns.find_column(path, header, options.text_column, columns.TEXT, "text_column")
    album = columns.find_column(path, header, options.album_column, (), "album_column")
    keys = {columns.key_of(name): column for column, name in reversed(list(enumerate(header)))}
    others = [
        i for key, i in keys.items() if key and key not in _BOOKKEEPING and i not in (image, text, album)
    ]
    cells = {header[i]: [_parsed(cell_at(row, i)) for row in rows] for i in sorted(others)}
    controls = _controls(source, cells)
    choices = Choices((name, member) for name in controls for cell in cells[name] for member in cell.members)
    entries = []
    for place, (name, row) in enumerate(
        zip(names_in([cell_at(row, image) for row in rows]), rows, strict=True)
    ):
        if not name:
            raise grid.error(body[place], "names no image; fill in its name, or delete the line")
        tags = tuple(
            tag for control in controls for tag in choices.tags_of(control, cells[control][place].members)
        )
        entries.append(Item(name, tags, cell_at(row, text), cell_at(row, album)))

    def edited(edits: Mapping[int, Edit]) -> bytes:
        changes = Changes()
        for control in controls:
            column = header.index(control)
            kind = next((cell.kind for cell in cells[control] if cell.wrapped), None) or "choices"
            for place, edit in edits.items():
                share = choices.questions.share_of(control, edit, entries[place].tags, controls[0])
                old = cell_at(rows[place], column)
                if (new := _edited(old, share, choices, control, kind)) != old:
                    changes.cells[body[place]][column] = new
        return grid.rewritten(changes)

    def captioned(texts: Mapping[int, str]) -> bytes:
        return grid.rewritten(text_changes(found, text, {body[i]: new for i, new in texts.items()}))

    def with_results(after: Sequence[int]) -> bytes:
        changes, shared = Changes(), [i for i in (image, album, keys.get("id")) if i is not None]
        for place in after:
            own = {i: cell_at(rows[place], i) for i in shared} | {keys["annotator"]: TAGFIX}
            changes.inserted[body[place]].append(own)
        return grid.rewritten(changes)

    def only(kept: Set[int]) -> bytes:
        return grid.rewritten(Changes(deleted={row for i, row in enumerate(body) if i not in kept}))

    def annotator(row: Sequence[str]) -> str:
        name, is_checked = cell_at(row, keys["annotator"]), mark_of(cell_at(row, keys.get("groundtruth")))
        return GROUND_TRUTH if is_checked and name != TAGFIX else name

    unsure = [name for name in cells if name not in controls and any(cell.members for cell in cells[name])]
    notes = [f"these columns are not read as tags (see --tags-column): {some_of(unsure)}"] if unsure else []
    return Document(
        entries,
        edited,
        [] if options.tags_column else notes,
        ["the other columns", "who annotated what"],
        fold=as_uploaded,
        only=only,
        captioned=captioned,
        parents=choices.parents,
        questions=choices.questions.of_tags,
        annotators=list(map(annotator, rows)) if "annotator" in keys else (),
        with_results=with_results,
        reading=f"The tags are read from {some_of(controls)}." if options.tags_column else "",
    )


def _image_column(source: Source, header: Sequence[str], row: Sequence[str]) -> int:
    chosen = source.options.image_column
    pictured = [i for i, cell in enumerate(row) if is_image(name_in(cell).partition("?")[0])]
    image = columns.find_column(source.path, header, chosen, columns.IMAGE[:-1], "image_column")
    if not chosen and pictured and image not in pictured:
        return pictured[0]
    if image is None:
        raise ChoiceNeeded(f"{source.path}: no column names an image", "image_column", header)
    return image


def _controls(source: Source, cells: Mapping[str, Sequence[_Cell]]) -> list[str]:
    """A bare name could be a task's own data, or be about a box, so its column needs a further sign."""
    names, path = list(cells), source.path
    boxed = [
        place
        for place, row in enumerate(zip(*cells.values(), strict=True))
        if any(c.has_regions for c in row)
    ]
    if chosen := source.options.tags_column:
        controls = [names[column] for column in columns.chosen_columns(path, names, chosen, "tags_column")]
        for name in controls:
            answers = (cells[name][place] for place in boxed)
            if any(
                not cell.wrapped and any(isinstance(member, list) for member in cell.members)
                for cell in answers
            ):
                raise TagfixError(
                    f"{path}: {name!r} holds a choice for each box, which is no tag of the image; "
                    "give --tags-column another column, or export from Label Studio as JSON"
                )
        return controls
    possible = [name for name in names if all(cell.kind for cell in cells[name])]
    named = [names[column] for column in columns.matching(names, _USUAL_NAMES)]
    sure = [name for name in possible if name in named or any(cell.wrapped for cell in cells[name])]
    if boxed or (not sure and len(possible) != 1):
        cause = (
            "has regions, so a column's choices could be about a box"
            if boxed
            else "several columns could hold the choices"
        )
        samples = {
            name: (", ".join(map(str, cell.members)) for cell in cells[name]) for name in possible or names
        }
        raise columns.which_tags(f"{path}: {cause}", samples)
    return sure or possible


def _edited(cell: str, edit: Edit, choices: Choices, control: str, kind: str) -> str:
    old = _parsed(cell)
    tags = choices.tags_of(control, old.members)
    if not old.kind or (edit.applied_to(tags) == tags and edit.paths.keys().isdisjoint(tags)):
        return cell
    members = [choices.spelled(tag, control, kind, old.members, edit) for tag in edit.applied_to(tags)]
    if not members:
        return ""
    if kind == "choices" and len(members) == 1:
        bare = members[0] if isinstance(members[0], str) else dumps(members[0])
        if _parsed(bare.strip()) == _Cell(kind, members):
            return bare
    if not old.wrapped:
        return dumps({kind: members} if kind == "choices" else [{kind: members}])
    holder = Node.at(cell, 0)
    listed = (holder.children[0] if isinstance(holder.value, list) else holder).members[old.kind]
    return spliced(cell, [choices.edited(listed, control, kind, edit)])


FORMAT = tag_file_format(
    "label-studio-csv", parse, file_name="tasks.csv", suffixes=table.DELIMITED, edits=True
)
