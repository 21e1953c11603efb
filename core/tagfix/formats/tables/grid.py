"""A table's cells, whichever kind of file they came from."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tagfix.errors import TagfixError


@dataclass
class Changes:
    """Rows and columns count from 0, as in `Grid.rows`."""

    cells: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    deleted: set[int] = field(default_factory=set)
    inserted: dict[int, list[dict[int, str]]] = field(default_factory=lambda: defaultdict(list))
    """New rows, by the row that they follow and are styled like."""
    marks: set[int] = field(default_factory=set)
    """The columns of 0 and 1, which a workbook stores as numbers."""


@dataclass
class Grid:
    path: Path
    rows: list[list[str]]
    """Without the spaces around each cell."""
    lines: Sequence[int]
    """The line on which each row starts."""
    rewritten: Callable[[Changes], bytes]
    other_data: list[str] = field(default_factory=list)

    def error(self, row: int, cause: str) -> TagfixError:
        return TagfixError(f"{self.path}, line {self.lines[row]}: {cause}")


def cell_at(row: Sequence[str], column: int | None) -> str:
    return row[column] if column is not None and column < len(row) else ""
