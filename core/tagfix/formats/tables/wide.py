"""Tables with a column for each tag."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Set
from itertools import compress

from tagfix.collection import Item
from tagfix.formats.common.disk import some_of
from tagfix.formats.common.document import Document, placeholder
from tagfix.formats.common.edits import Edit
from tagfix.formats.common.spelling import usual_spellings
from tagfix.formats.tables.grid import Changes, cell_at
from tagfix.formats.tables.header import Table
from tagfix.formats.tables.roles import TagTable, mark_of


def read_wide(found: TagTable, absent: str = "0") -> Document:
    """`absent` is the mark to write where the table shows none."""
    table, rows = found.table, found.rows
    marked, spellings, numbers = [], Counter[str](), []
    for column in found.mark_columns(rows[:1000]):
        values = Counter(cell_at(row, column) for row in rows)
        strays = [value for value in values if mark_of(value) is None]
        if strays and all(value.replace(".", "", 1).isdigit() for value in strays):
            numbers.append(table.header[column])
        elif strays:
            row = table.body[[cell_at(row, column) for row in rows].index(strays[0])]
            raise table.grid.error(row, f"{table.header[column]!r} is {strays[0]!r}; write 0 or 1")
        else:
            marked.append(column)
            spellings.update(values)
    # A column whose first mark comes late, or never, is a tag all the same.
    rest = set(filter(found.could_be_tag, range(len(table.header)))).difference(marked)
    marked = sorted(marked + [i for i in rest if all(mark_of(cell_at(row, i)) is not None for row in rows)])
    names = [table.header[column] for column in marked]
    entries = [
        found.item(index, tuple(compress(names, [mark_of(cell_at(row, i)) for i in marked])))
        for index, row in zip(table.body, rows, strict=True)
    ]
    document = found.document(entries, marked)
    if numbers:
        document.notes.append(
            f"columns with numbers other than 0 and 1 are not read as tags: {some_of(numbers)}"
        )
    common = [value for value, _ in spellings.most_common()]
    yes = next((value for value in common if mark_of(value)), "1")
    no = next((value for value in common if not mark_of(value)), absent)
    document.edited = lambda edits: table.grid.rewritten(_edit_marks(table, marked, entries, edits, yes, no))
    document.settled = {"input_format": "csv-wide"}

    def undeclared(gone: Set[str]) -> bytes:
        assert table.header_row is not None
        cells = {column: placeholder(column) for column in marked if table.header[column] in gone}
        return table.grid.rewritten(Changes({table.header_row: cells}))

    document.undeclared = undeclared
    return document


def _edit_marks(
    table: Table, marked: list[int], entries: list[Item], edits: Mapping[int, Edit], yes: str, no: str
) -> Changes:
    assert table.header_row is not None
    changes = Changes(marks=True)
    columns_of: dict[str, list[int]] = defaultdict(list)
    for column in marked:
        columns_of[table.header[column]].append(column)
    holders = Counter(tag for entry in entries for tag in set(entry.tags))
    renames = Counter(
        (old, new)
        for index, edit in edits.items()
        for old, new in edit.rename.items()
        if old in entries[index].tags and old not in edit.remove
    )
    for (old, new), count in renames.items():
        if count == holders[old] and new not in columns_of:
            columns_of[new] = columns_of.pop(old)
            changes.cells[table.header_row] |= dict.fromkeys(columns_of[new], new)
    width, headers = len(table.header), usual_spellings(columns_of)
    for index, edit in edits.items():
        row, decided = (
            table.body[index],
            [headers.get(tag, tag) for tag in edit.applied_to(entries[index].tags)],
        )
        for tag in decided:
            if tag not in columns_of:
                columns_of[tag] = [width]
                changes.cells[table.header_row][width] = tag
                for other in table.body:
                    changes.cells[other][width] = no
                width += 1
        for tag, places in columns_of.items():
            ticked = [column for column in places if mark_of(cell_at(table.grid.rows[row], column))]
            if tag not in decided:
                changes.cells[row] |= dict.fromkeys(ticked, no)
            elif not ticked:
                changes.cells[row][places[0]] = yes
    return changes
