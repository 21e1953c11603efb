"""Tables with a list of tags in a cell, or with a row for each image and tag."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import zip_longest

from tagfix.collection import Item
from tagfix.errors import ChoiceNeeded
from tagfix.formats.common import columns
from tagfix.formats.common.document import Document
from tagfix.formats.common.edits import Edit
from tagfix.formats.common.tag_file import merged
from tagfix.formats.syntax.cells import cell_style, edit_column, is_number
from tagfix.formats.syntax.tag_lists import outcome, sorted_places
from tagfix.formats.tables.grid import Changes, cell_at
from tagfix.formats.tables.roles import TagTable


def read_lists(found: TagTable, typed: bool = False) -> Document:
    """`typed` says that the table's reader takes a column of numbers for numbers."""
    grid, body, column = found.table.grid, found.table.body, found.tags_column()
    cells = [cell_at(row, column) for row in found.rows]
    style = cell_style(grid.path, cells, found.options.separator, found.expects_lists)
    tags = {cell: style.tags(cell) for cell in set(cells)}
    settled = found.options.input_format or found.options.separator
    singular = columns.key_of(cell_at(found.table.header, column)) == "tag"
    if singular and not settled and 0 < 2 * sum(len(tags[cell]) > 1 for cell in cells) <= len(cells):
        example = next(cell for cell in cells if len(tags[cell]) > 1)[:60]
        cause = f"{grid.path}: {example!r} could be several tags (csv) or one (csv-long)"
        raise ChoiceNeeded(cause, "input_format", ["csv", "csv-long"])
    document = found.document(
        [found.item(row, tags[cell]) for row, cell in zip(body, cells, strict=True)], [column]
    )

    def edited(edits: Mapping[int, Edit]) -> bytes:
        new = edit_column(grid.path, style, cells, edits, found.options.separator, found.expects_lists)
        if typed and not found.expects_lists and all(map(is_number, filter(None, tags))) and any(tags):
            for index, cell in new.items():
                if cell and not is_number(cell):
                    cause = f"its tags are single numbers, unlike {cell!r}; export to another --format"
                    raise grid.error(body[index], cause)
        return grid.rewritten(Changes({body[index]: {column: cell} for index, cell in new.items()}))

    document.edited, document.settled = edited, {"separator": style.separator, "input_format": "csv"}
    return document


def read_long(found: TagTable) -> Document:
    grid, column = found.table.grid, found.tags_column()
    rows_of: dict[str, dict[int, Item]] = defaultdict(dict)
    for row in found.table.body:
        tag = cell_at(grid.rows[row], column)
        item = found.item(row, (tag,) if tag else ())
        rows_of[item.path][row] = item
    document = found.document([merged(name, [*rows.values()]) for name, rows in rows_of.items()], [column])

    def edited(edits: Mapping[int, Edit]) -> bytes:
        changes = Changes()
        for index, edit in edits.items():
            _edit_rows(found, rows_of[document.entries[index].path], edit, changes)
        return grid.rewritten(changes)

    def reordered(edits: Mapping[int, Edit]) -> bytes:
        """Whole rows change places, since their other cells may be about the tag."""
        changes = Changes()
        for index, edit in edits.items():
            rows = list(rows_of[document.entries[index].path])
            places = sorted_places([cell_at(grid.rows[row], column) or None for row in rows], edit)
            for row, place in zip(rows, places, strict=True):
                pairs = enumerate(zip_longest(grid.rows[row], grid.rows[rows[place]], fillvalue=""))
                if cells := {i: new for i, (old, new) in pairs if new != old}:
                    changes.cells[row] = cells
        return grid.rewritten(changes)

    document.edited, document.reordered, document.settled = edited, reordered, {"input_format": "csv-long"}
    return document


def _edit_rows(found: TagTable, rows: dict[int, Item], edit: Edit, changes: Changes) -> None:
    column, last = found.tags_column(), max(rows)
    tagged = [row for row, item in rows.items() if item.tags]
    replacements, added = outcome([rows[row].tags[0] for row in tagged], edit)
    gone = [tagged[index] for index, new in replacements.items() if not new]
    for index, new in replacements.items():
        if new:
            changes.cells[tagged[index]][column] = new
    for row in [row for row in rows if row not in tagged][: len(added)]:
        changes.cells[row][column] = added.pop(0)
    shared = [i for i in (found.image, found.text, found.album) if i is not None]
    for tag in added:
        changes.inserted[last].append(
            {i: cell_at(found.table.grid.rows[last], i) for i in shared} | {column: tag}
        )
    said = {item[2:] for row, item in rows.items() if row not in gone} | (
        {rows[last][2:]} if added else set()
    )
    for row in gone:
        # A row stays, without its tag, if it is the last one to name the image or to hold its text.
        if rows[row][2:] in said or (said and not any(rows[row][2:])):
            changes.deleted.add(row)
        else:
            changes.cells[row][column] = ""
            said.add(rows[row][2:])
