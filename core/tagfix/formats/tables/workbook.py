"""Reading xlsx workbooks, and making new ones."""

import io
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common.disk import read_bytes
from tagfix.formats.tables.grid import Grid
from tagfix.formats.tables.header import TOP_ROWS, Fit, best_header
from tagfix.formats.tables.workbook_cells import MAX_ROWS, cell_text, patched
from tagfix.limits import MAX_TAG_FILE_BYTES


@contextmanager
def _opened(path: Path, data: bytes) -> Iterator[Any]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_TAG_FILE_BYTES:
                raise TagfixError(
                    f"{path}: unpacks to more than {MAX_TAG_FILE_BYTES >> 20:,} MB; save it as CSV"
                )
            for name in archive.namelist():
                with archive.open(name) as part:
                    if name.endswith((".xml", ".rels")) and b"<!DOCTYPE" in part.read(65536).replace(
                        b"\0", b""
                    ):
                        raise TagfixError(
                            f"{path}: has a DOCTYPE, whose entities tagfix does not expand; save it again"
                        )
        with warnings.catch_warnings(action="ignore"):
            yield openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    except TagfixError:
        raise
    except Exception as error:  # openpyxl meets a damaged part with errors of every type
        raise TagfixError(
            f"{path}: is damaged, locked by a password or no xlsx workbook; save it again"
        ) from error


def _rows(sheet: Any, count: int) -> list[list[str]]:
    sheet.reset_dimensions()  # many programs state a wrong size
    rows = [_filled_part(row) for row in islice(sheet.iter_rows(values_only=True), count)]
    while rows and not rows[-1]:
        rows.pop()
    return rows


def _filled_part(row: Sequence[object]) -> list[str]:
    """One formatted cell in the last column pads its row to 16,384 cells."""
    cells, left = [], len(row) - row.count(None)
    for value in row:
        if not left:
            break
        cells.append(_as_text(value))
        left -= value is not None
    return cells


def _as_text(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value).strip()


def _best_sheets(book: Any, fit: Fit) -> list[str]:
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"] or book.worksheets
    scores = {sheet.title: best_header(_rows(sheet, TOP_ROWS), fit)[0] for sheet in sheets}
    ranks = {title: (names, width > 1) for title, (names, width) in scores.items()}
    return [title for title, rank in ranks.items() if rank == max(ranks.values())]


def top_rows(path: Path, fit: Fit) -> list[list[str]]:
    with _opened(path, read_bytes(path, MAX_TAG_FILE_BYTES)) as book:
        return _rows(book[_best_sheets(book, fit)[0]], 2 * TOP_ROWS)


def read_grid(path: Path, data: bytes, fit: Fit, sheet: str | None) -> Grid:
    with _opened(path, data) as book:
        titles = [sheet.title for sheet in book.worksheets]
        chosen = (
            [title for title in titles if title.lower() == sheet.lower()]
            if sheet
            else _best_sheets(book, fit)
        )
        if len(chosen) != 1:
            cause = f"has no sheet {sheet!r}" if sheet else "more than one sheet could hold the table"
            raise ChoiceNeeded(f"{path}: {cause}", "sheet", chosen or titles)
        rows = _rows(book[chosen[0]], MAX_ROWS)
    others = [f"the sheet {title!r}" for title in titles if title != chosen[0]]
    return Grid(path, rows, range(1, len(rows) + 1), partial(patched, path, data, chosen[0], rows), others)


def render(path: Path, rows: Sequence[Sequence[object]]) -> bytes:
    if len(rows) > MAX_ROWS:
        raise TagfixError(f"{path}: a sheet holds at most {MAX_ROWS:,} rows; export as CSV")
    texts = [[cell_text(path, str(value)) for value in row] for row in rows]
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("tags")
    for row in texts:
        cells = [WriteOnlyCell(sheet, text or None) for text in row]
        for cell in cells:
            cell.data_type = "s"  # or else "=)" would be a formula
        sheet.append(cells)
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()
