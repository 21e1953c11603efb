"""Tables with a column for each tag."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from itertools import compress

from tagfix.formats.common.document import Document, placeholder
from tagfix.formats.common.edits import Edit
from tagfix.formats.common.spelling import usual_spellings
from tagfix.formats.tables.grid import Changes, cell_at
from tagfix.formats.tables.roles import TagTable, mark_of
from tagfix.wording import some_of


class MarkColumns:
    """Columns that each say whether one tag is present. `absent` is the mark to write if they show none."""

    def __init__(self, found: TagTable, marked: Sequence[int], absent: str = "0") -> None:
        self._table = table = found.table
        spellings = Counter(cell_at(row, column) for row in found.rows[:1000] for column in marked)
        common = [value for value, _ in spellings.most_common()]
        self._yes = next((value for value in common if mark_of(value)), "1")
        self._no = next((value for value in common if not mark_of(value)), absent)
        self._unlabeled = _unlabeled_column(found, marked)
        self._marked = [column for column in marked if column != self._unlabeled]
        names = [table.header[column] for column in self._marked]
        self.tags = [
            tuple(compress(names, [mark_of(cell_at(row, i)) for i in self._marked])) for row in found.rows
        ]
        self.no_tags = {column: self._yes if column == self._unlabeled else self._no for column in marked}
        """The cells of a row without tags."""

    def change(self, edits: Mapping[int, Edit], changes: Changes) -> None:
        table = self._table
        assert table.header_row is not None
        columns_of = self._renamed_columns(edits, changes.cells[table.header_row])
        width, headers = len(table.header), usual_spellings(columns_of)
        for index, edit in edits.items():
            row, decided = table.body[index], [headers.get(t, t) for t in edit.applied_to(self.tags[index])]
            for tag in decided:
                if tag not in columns_of:
                    columns_of[tag] = [width]
                    changes.cells[table.header_row][width] = tag
                    for other in table.body:
                        changes.cells[other][width] = self._no
                    width += 1
            for tag, places in columns_of.items():
                self._mark(row, places, tag in decided, changes)
            if self._unlabeled is not None:
                self._mark(row, [self._unlabeled], not decided, changes)
        changes.marks = {*self.no_tags, *range(len(table.header), width)}

    def _renamed_columns(self, edits: Mapping[int, Edit], header: dict[int, str]) -> dict[str, list[int]]:
        """Each tag's columns. One whose tag is renamed on all images gets the new name in `header`."""
        columns_of: dict[str, list[int]] = defaultdict(list)
        for column in self._marked:
            columns_of[self._table.header[column]].append(column)
        holders = Counter(tag for tags in self.tags for tag in set(tags))
        renames = Counter(
            (old, new)
            for index, edit in edits.items()
            for old, new in edit.rename.items()
            if old in self.tags[index] and old not in edit.remove
        )
        for (old, new), count in renames.items():
            if count == holders[old] and new not in columns_of:
                columns_of[new] = columns_of.pop(old)
                header |= dict.fromkeys(columns_of[new], new)
        return columns_of

    def _mark(self, row: int, places: Sequence[int], present: bool, changes: Changes) -> None:
        ticked = [column for column in places if mark_of(cell_at(self._table.grid.rows[row], column))]
        if not present:
            changes.cells[row] |= dict.fromkeys(ticked, self._no)
        elif not ticked:
            changes.cells[row][places[0]] = self._yes


def _unlabeled_column(found: TagTable, marked: Sequence[int]) -> int | None:
    """Roboflow marks an image without a class as `Unlabeled`, which is no tag."""
    for column in marked:
        if found.table.header[column] == "Unlabeled":
            rows = (row for row in found.rows if mark_of(cell_at(row, column)))
            is_alone = not any(mark_of(cell_at(row, i)) for row in rows for i in marked if i != column)
            return column if is_alone or found.table.grid.path.name == "_classes.csv" else None
    return None


def read_wide(found: TagTable, absent: str = "0") -> Document:
    table, (marked, numbers) = found.table, _marked_columns(found)
    marks = MarkColumns(found, marked, absent)
    entries = [found.item(place, tags) for place, tags in enumerate(marks.tags)]
    document = found.document(entries, marked, no_tags=marks.no_tags)
    if numbers:
        document.notes.append(
            f"columns with numbers other than 0 and 1 are not read as tags: {some_of(numbers)}"
        )

    def edited(edits: Mapping[int, Edit]) -> bytes:
        marks.change(edits, changes := Changes())
        return table.grid.rewritten(changes)

    def undeclared(gone: Set[str]) -> bytes:
        assert table.header_row is not None
        cells = {column: placeholder(column) for column in marked if table.header[column] in gone}
        return table.grid.rewritten(Changes({table.header_row: cells}))

    document.edited, document.undeclared = edited, undeclared
    document.settled = {"input_format": "csv-wide"}
    return document


def _marked_columns(found: TagTable) -> tuple[list[int], list[str]]:
    """The tags' columns, and the names of those that look like one but hold other numbers."""
    table = found.table
    possible = filter(found.could_be_tag, range(len(table.header)))
    # A column whose first mark comes late, or never, is a tag all the same.
    marked, numbers = list(filter(found.holds_only_marks, possible)), []
    for column in sorted(set(found.mark_columns(found.rows[:1000])).difference(marked)):
        strays = {place: cell for place, cell in enumerate(found.cells(column)) if mark_of(cell) is None}
        if not all(cell.replace(".", "", 1).isdigit() for cell in strays.values()):
            place, cell = next(iter(strays.items()))
            raise table.grid.error(table.body[place], f"{table.header[column]!r} is {cell!r}; write 0 or 1")
        numbers.append(table.header[column])
    return marked, numbers
