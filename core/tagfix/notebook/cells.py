"""A frame's column as the cells of a table, and cells that an export has changed as values again."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tagfix.formats.shards.tag_columns import Marks, Numbers, TagColumn, tag_column
from tagfix.formats.syntax.cells import cell_style, is_number
from tagfix.formats.tables.roles import mark_of
from tagfix.notebook.frames import NewColumn

FRAME = Path("the frame")
"""What stands for the file in a message."""


def fits_in_a_cell(value: object) -> bool:
    """Features and boxes do not."""
    if isinstance(value, list):
        return all(member is None or isinstance(member, str | int) for member in value)
    return value is None or isinstance(value, str | int | float | os.PathLike) or hasattr(value, "isoformat")


def as_cell(value: object) -> str:
    if isinstance(value, list):
        return json.dumps([str(member) for member in value if member is not None], ensure_ascii=False)
    # pandas makes fractions of the whole numbers in a column with gaps.
    return (
        "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)
    )


class CellColumn:
    """Class numbers are written as their names, and a list as JSON."""

    def __init__(self, name: str, values: list[Any], classes: Sequence[str] | None = None) -> None:
        self.values = values
        self.are_lists = any(isinstance(value, list) for value in values)
        members = (member for value in values for member in (value if isinstance(value, list) else [value]))
        self._type = type(next((member for member in members if member is not None), ""))
        self._numbers: TagColumn | None = None
        if classes or (self.are_lists and self._type in (int, bool)):
            column = tag_column(FRAME, name, values, classes, None)
            self._numbers = column if isinstance(column, Numbers | Marks) else None
        self.cells = list(map(self._cell, values))

    def is_withheld(self, row: int) -> bool:
        return self._numbers is not None and self._numbers.tags(self.values[row]) is None

    def _cell(self, value: object) -> str:
        if not self._numbers:
            return as_cell([] if value is None and self.are_lists else value)
        tags = self._numbers.tags(value) or ()
        return as_cell(list(tags)) if self.are_lists else "".join(tags)

    def revised(self, rows: Sequence[int], cells: Sequence[str]) -> NewColumn:
        """`cells` are the new ones, each with the old row that it stems from."""
        try:
            values = [
                self.values[row] if cell == self.cells[row].strip() else self._value(cell)
                for row, cell in zip(rows, cells, strict=True)
            ]
        except ValueError:  # such as the annotator `tagfix` among numbers
            values = [cell or None for cell in cells]
        return NewColumn(values, self._numbers.classes if isinstance(self._numbers, Numbers) else None)

    def _value(self, cell: str) -> Any:
        if self._numbers:
            return self._numbers.value(_listed(cell) if self.are_lists else (cell,) * bool(cell))
        if self.are_lists:
            return list(_listed(cell))
        if not cell or self._type not in (bool, int, float):
            return cell or None
        if self._type is bool and mark_of(cell) is not None:
            return mark_of(cell)
        if self._type is int and not is_number(cell):
            raise ValueError(cell)
        return self._type(cell) if self._type is not bool else int(cell)


def _listed(cell: str) -> tuple[str, ...]:
    return cell_style(FRAME, [cell], ",", True).tags(cell)
