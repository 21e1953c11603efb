"""CSV files that are meant to be opened in a spreadsheet, where users' text must not become a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# Where the decimal mark is a comma, Excel starts a new cell after each semicolon.
_CELL_START = r"(?:^|(?<=[;\t\n]))"
_FORMULA_AHEAD = rf"(?='*[{re.escape(''.join(FORMULA_STARTS))}])"


def spreadsheet_csv(rows: Iterable[Sequence[str]]) -> str:
    """CSV in which a cell that would be taken for a formula starts with an apostrophe."""
    lines: list[str] = []
    # The writer quotes only the line breaks that its own line ends have, so it must be given both kinds.
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n")
    writer.writerows([guarded(cell) for cell in row] for row in rows)
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)


def is_formula(cell: str) -> bool:
    """A sign alone, or a number with a sign, is none."""
    return cell.startswith(FORMULA_STARTS) and not re.fullmatch(r"[-+]?[\d.]*|.", cell)


def unguarded(cell: str) -> str:
    return re.sub(f"{_CELL_START}'{_FORMULA_AHEAD}", "", cell)


def guarded(cell: str) -> str:
    return re.sub(_CELL_START + _FORMULA_AHEAD, "'", cell)
