"""Tables with a list of tags in a cell, or with a row for each image and tag."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import zip_longest

from tagfix.collection import Item
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.document import Document
from tagfix.formats.common.edits import Edit
from tagfix.formats.common.questions import Questions
from tagfix.formats.common.tag_file import merged
from tagfix.formats.syntax.cells import cell_style, edit_column, is_number
from tagfix.formats.syntax.tag_lists import outcome, sorted_places
from tagfix.formats.tables.grid import Changes, cell_at
from tagfix.formats.tables.roles import TagTable
from tagfix.formats.tables.wide import MarkColumns


class ListColumn:
    """A column with a list of tags in each cell. `typed`: its reader takes numbers for numbers."""

    def __init__(self, found: TagTable, column: int, typed: bool = False) -> None:
        self._found, self._column, self._typed = found, column, typed
        self._cells, self._expects_lists = found.cells(column), found.expects_lists(column)
        self.style = cell_style(
            found.table.grid.path, self._cells, found.options.separator, self._expects_lists
        )
        known = {cell: self.style.tags(cell) for cell in set(self._cells)}
        self.tags = [known[cell] for cell in self._cells]

    def change(self, edits: Mapping[int, Edit], changes: Changes) -> None:
        table, chosen = self._found.table, self._found.options.separator
        new = edit_column(table.grid.path, self.style, self._cells, edits, chosen, self._expects_lists)
        filled = set(self._cells) - {""}
        only_numbers = self._typed and not self._expects_lists and filled and all(map(is_number, filled))
        for index, cell in new.items():
            if only_numbers and cell and not is_number(cell):
                cause = f"its tags are single numbers, unlike {cell!r}; export to another --format"
                raise table.grid.error(table.body[index], cause)
            changes.cells[table.body[index]][self._column] = cell


def read_lists(found: TagTable, typed: bool = False) -> Document:
    if len(found.tags) > 1:
        return _read_several(found)
    grid, column = found.table.grid, _tags_column(found)
    lists = ListColumn(found, column, typed)
    settled = found.options.input_format or found.options.separator
    singular = columns.key_of(cell_at(found.table.header, column)) == "tag"
    several = [place for place, tags in enumerate(lists.tags) if len(tags) > 1]
    if singular and not settled and 0 < 2 * len(several) <= len(lists.tags):
        example = found.rows[several[0]][column][:60]
        cause = f"{grid.path}: {example!r} could be several tags (csv) or one (csv-long)"
        raise ChoiceNeeded(cause, "input_format", ["csv", "csv-long"])
    document = found.document([found.item(place, tags) for place, tags in enumerate(lists.tags)], [column])

    def edited(edits: Mapping[int, Edit]) -> bytes:
        lists.change(edits, changes := Changes())
        return grid.rewritten(changes)

    document.edited = edited
    document.settled = {"separator": lists.style.separator, "input_format": "csv"}
    return document


def _tags_column(found: TagTable) -> int:
    if not found.tags:
        choices = [
            name for column, name in enumerate(found.table.header) if name and column not in found.image
        ]
        cause = f"{found.table.grid.path}: no column is called tags or labels"
        raise ChoiceNeeded(cause, "tags_column", choices)
    return found.tags[0]


def _read_several(found: TagTable) -> Document:
    """Each chosen column answers a question of its own. One of yes and no is a tag."""
    header = found.table.header
    flags = [column for column in found.tags if any(found.cells(column)) and found.holds_only_marks(column)]
    parts: dict[str, ListColumn | MarkColumns] = {
        header[column]: ListColumn(found, column) for column in found.tags if column not in flags
    }
    marks = MarkColumns(found, flags)
    parts |= {columns.MARKS: marks} if flags else {}
    questions = Questions((name, value) for name, part in parts.items() for own in part.tags for value in own)
    entries = [
        found.item(
            place,
            tuple(questions.tag(name, value) for name, part in parts.items() for value in part.tags[place]),
        )
        for place in range(len(found.rows))
    ]
    document = found.document(entries, found.tags, no_tags=marks.no_tags)

    def edited(edits: Mapping[int, Edit]) -> bytes:
        changes, first = Changes(), next(iter(parts))
        for name, part in parts.items():
            shares = {i: questions.share_of(name, edit, entries[i].tags, first) for i, edit in edits.items()}
            part.change({i: questions.in_values(name, share) for i, share in shares.items()}, changes)
        if changes.cells.get(found.table.header_row or 0) and columns.MARKS not in str(
            found.options.tags_column
        ):
            raise TagfixError(
                f"{found.table.grid.path}: a new or renamed column would not be among --tags-column; "
                "export to another --format"
            )
        return found.table.grid.rewritten(changes)

    document.edited, document.questions = edited, questions.of_tags
    return document


def read_long(found: TagTable) -> Document:
    if len(found.tags) > 1:
        return _read_several(found)
    grid, body, column = found.table.grid, found.table.body, _tags_column(found)
    by_key: dict[tuple[str, str], dict[int, Item]] = defaultdict(dict)
    for place, (key, tag) in enumerate(zip(found.keys, found.cells(column), strict=True)):
        by_key[key][place] = found.item(place, (tag,) if tag else ())
    groups = list(by_key.values())
    entries = [merged(name, [*rows.values()]) for (name, _), rows in by_key.items()]
    document = found.document(entries, [column], [list(rows) for rows in groups])

    def edited(edits: Mapping[int, Edit]) -> bytes:
        changes = Changes()
        for index, edit in edits.items():
            _edit_rows(found, groups[index], edit, changes)
        return grid.rewritten(changes)

    def reordered(edits: Mapping[int, Edit]) -> bytes:
        """Whole rows change places, since their other cells may be about the tag."""
        changes = Changes()
        for index, edit in edits.items():
            rows = [body[place] for place in groups[index]]
            places = sorted_places([cell_at(grid.rows[row], column) or None for row in rows], edit)
            for row, place in zip(rows, places, strict=True):
                pairs = enumerate(zip_longest(grid.rows[row], grid.rows[rows[place]], fillvalue=""))
                if cells := {i: new for i, (old, new) in pairs if new != old}:
                    changes.cells[row] = cells
        return grid.rewritten(changes)

    document.edited, document.reordered = edited, reordered
    document.settled = {"input_format": "csv-long"}
    return document


def _edit_rows(found: TagTable, by_place: dict[int, Item], edit: Edit, changes: Changes) -> None:
    rows = {found.table.body[place]: item for place, item in by_place.items()}
    column, last = found.tags[0], max(rows)
    tagged = [row for row, item in rows.items() if item.tags]
    replacements, added = outcome([rows[row].tags[0] for row in tagged], edit)
    gone = [tagged[index] for index, new in replacements.items() if not new]
    for index, new in replacements.items():
        if new:
            changes.cells[tagged[index]][column] = new
    for row in [row for row in rows if row not in tagged][: len(added)]:
        changes.cells[row][column] = added.pop(0)
    shared = found.about_image(max(by_place))
    shared |= {
        i: cell_at(found.table.grid.rows[last], i) for i in (found.text, found.annotator) if i is not None
    }
    for tag in added:
        changes.inserted[last].append(shared | {column: tag})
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
