"""Finding the header below any title, and the rows of data below it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tagfix.collection import ReadOptions
from tagfix.errors import TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.suffixes import is_image
from tagfix.formats.tables.grid import Grid
from tagfix.limits import MAX_COLUMNS

TOP_ROWS = 50
"""How far down a header may stand."""
_NO_DATA = re.compile(r"(grand |sub)?totals?:?|sum:?|```\w*", re.IGNORECASE)

Fit = Callable[[Sequence[str]], int]
"""How many of the expected names a row holds."""


def fit_of_names(groups: Sequence[frozenset[str]]) -> Fit:
    def fit(row: Sequence[str]) -> int:
        keys = {columns.key_of(cell) for cell in row if len(cell) < 100}
        return sum(not keys.isdisjoint(group) for group in groups)

    return fit


def fit_of_tag_table(options: ReadOptions) -> Fit:
    wanted = [(options.image_column, columns.IMAGE), (options.tags_column, columns.TAGS)]
    return fit_of_names(
        [
            frozenset(map(columns.key_of, [name, *name.split(",")])) if name else frozenset().union(*usual)
            for name, usual in wanted
        ]
    )


def best_header(rows: Sequence[Sequence[str]], fit: Fit) -> tuple[tuple[int, int], int | None]:
    """The score of the likeliest header, and its row: `None` if the data start without one."""
    best: tuple[tuple[int, int], int | None] = (0, 0), None
    top = rows[:TOP_ROWS]
    # What stands above an unmistakable header is a title, even if it names an image.
    first = next((index for index, row in enumerate(top) if fit(row) > 1 and not any(map(is_image, row))), 0)
    for index, row in enumerate(top[first:], first):
        width = sum(map(bool, row))
        if any(map(is_image, row)) and not (row[0].startswith("#") or row[0].endswith(":")):
            if best[0][1] > 1:
                break
            if width > 1:
                return (0, width), None
            if len(row) > 1 and not best[0][1]:  # The image has no tags.
                best = (0, 1), None
        elif (score := (fit(row) if width > 1 else 0, width)) > best[0]:
            best = score, index
    return best


@dataclass
class Table:
    grid: Grid
    header_row: int | None
    header: list[str]
    body: list[int]
    """The rows that hold data."""


def find_table(grid: Grid, fit: Fit) -> Table:
    (_, width), header_row = best_header(grid.rows, fit)
    if not width:
        raise TagfixError(f"{grid.path}: has no table in its first {TOP_ROWS} lines; start it with a header")
    if width > MAX_COLUMNS:
        raise TagfixError(
            f"{grid.path}: has more than {MAX_COLUMNS:,} columns; put a list of tags in one cell"
        )
    header = [] if header_row is None else grid.rows[header_row]
    first = 0 if header_row is None else header_row + 1
    body = [index for index, row in enumerate(grid.rows[first:], first) if any(row) and row != header]
    body = [index for index in body if not _is_remark(grid.rows[index])]
    while body and any(map(is_image, grid.rows[body[0]])) and _is_footnote(grid.rows[body[-1]]):
        body.pop()
    if header:
        for index in body:
            if any(grid.rows[index][len(header) :]):
                raise grid.error(index, "has more cells than the header; put quotes around a list of tags")
    return Table(grid, header_row, header, body)


def _is_remark(row: Sequence[str]) -> bool:
    """A comment, a row of totals, or the fence around a table that was pasted from a page."""
    comment = row[0].startswith("#") and (row[0][1:2] == " " or not any(row[1:]))
    return (comment or _NO_DATA.fullmatch(row[0]) is not None) and not any(map(is_image, row))


def _is_footnote(row: Sequence[str]) -> bool:
    return " " in row[0] and not is_image(row[0]) and not any(row[1:])
