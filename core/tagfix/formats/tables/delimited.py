"""CSV and TSV files."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from tagfix.errors import TagfixError
from tagfix.formats.syntax.text import Text
from tagfix.formats.tables.grid import Changes, Grid
from tagfix.formats.tables.header import TOP_ROWS, Fit, best_header
from tagfix.limits import MAX_COLUMNS

_DELIMITERS = ",;\t|"
_QUOTED = r'"(?:[^"]|"")*+"'


def read_grid(text: Text, fit: Fit) -> Grid:
    lines = io.StringIO(text.content, newline="").readlines()
    declared = re.match(r'"?sep=([^\w"\r\n ])"?\W*$', lines[0], re.IGNORECASE) if lines else None
    delimiter = declared[1] if declared else _find_delimiter(text.path, lines, fit)
    mark = re.escape(delimiter)
    field = rf'(?: *{_QUOTED} *|(?! *")[^{mark}\r\n]*+)'
    well_formed = re.compile(rf"{field}(?:{mark}{field})*+[\r\n]*")
    rows: list[list[str]] = []
    starts = [1]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            # A stray quotation mark would swallow the lines after it without a word.
            runs_on = reader.line_num > starts[-1] or reader.line_num == len(lines)
            if runs_on and not _is_closed(well_formed, lines[starts[-1] - 1 : reader.line_num], row):
                raise csv.Error("a quotation mark is not closed")
            rows.append([cell.strip() for cell in row])
            starts.append(reader.line_num + 1)
    except csv.Error as error:
        raise TagfixError(f"{text.path}, line {starts[-1]}: {error}; check the quotation marks") from error
    if declared:
        rows[0] = []

    def rewritten(changes: Changes) -> bytes:
        parts = list(lines)
        for cells in changes.cells.values():
            _check_size(text.path, cells.values(), max(cells, default=0) + 1)
        for row in {*changes.cells, *changes.deleted, *changes.inserted}:
            first, after = starts[row] - 1, starts[row + 1] - 1
            old = "".join(lines[first:after])
            parts[first:after] = [_changed_row(old, row, changes, delimiter, text.newline)] + [""] * (
                after - first - 1
            )
        content = "".join(parts)
        return text.encode(content if lines[-1].endswith(("\n", "\r")) else content.rstrip("\r\n"))

    return Grid(text.path, rows, starts, rewritten)


def _is_closed(well_formed: re.Pattern[str], lines: Sequence[str], row: Sequence[str]) -> bool:
    if len(lines) == 1 and lines[0].count('"') % 2 == 0 and not any("\n" in cell for cell in row):
        return True
    return well_formed.fullmatch("".join(lines)) is not None


def _find_delimiter(path: Path, lines: Sequence[str], fit: Fit) -> str:
    def score(delimiter: str) -> tuple[int, bool, int]:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows: list[list[str]] = []
        with suppress(csv.Error):  # reported with its line once the delimiter is known
            rows.extend([cell.strip() for cell in row] for row in islice(reader, TOP_ROWS))
        (names, width), header = best_header(rows, fit)
        return names, header is None and width > 1, width

    return max("\t" + _DELIMITERS if path.suffix.lower() == ".tsv" else _DELIMITERS, key=score)


def _changed_row(old: str, row: int, changes: Changes, delimiter: str, newline: str) -> str:
    content = old.rstrip("\r\n")
    end = old[len(content) :] or newline
    mark = re.escape(delimiter)
    fields = re.findall(rf"((?: *{_QUOTED})?[^{mark}]*){mark}", content + delimiter)
    blank = dict.fromkeys(range(len(fields)), "")
    versions = [] if row in changes.deleted else [changes.cells.get(row, {})]
    versions += [blank | cells for cells in changes.inserted.get(row, ())]
    return "".join(_with_cells(fields, cells, delimiter) + end for cells in versions)


def _with_cells(fields: Sequence[str], cells: Mapping[int, str], delimiter: str) -> str:
    written = [*fields, *[""] * (max(cells, default=0) + 1 - len(fields))]
    all_quoted = all(field.lstrip().startswith('"') for field in fields)
    for column, value in cells.items():
        old = fields[min(column, len(fields) - 1)]
        quoted = all_quoted or (column < len(fields) and old.lstrip().startswith('"'))
        # A JSON list in a TSV file usually has its quotation marks bare.
        bare = '"' in old and not value.startswith('"')
        if quoted or any(special in value for special in delimiter + ("\r\n" if bare else '"\r\n')):
            value = '"' + value.replace('"', '""') + '"'
            if not quoted:  # most readers take a quotation mark after a space for text
                old = ""
        padding = len(old) - len(old.lstrip(" ")) if old.strip() else 0
        written[column] = " " * padding + value + (old[len(old.rstrip(" ")) :] if old.strip() else "")
    return delimiter.join(written)


def _check_size(path: Path, cells: Iterable[str], width: int) -> None:
    """What tagfix could not read again is not written."""
    if width > MAX_COLUMNS or max(map(len, cells), default=0) > csv.field_size_limit():
        raise TagfixError(
            f"{path}: would pass the limit of {MAX_COLUMNS:,} columns or {csv.field_size_limit():,} "
            "characters in a cell; export with --format huggingface"
        )


def render(path: Path, rows: Iterable[Sequence[object]]) -> bytes:
    out = io.StringIO()
    writer = csv.writer(out, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
    for row in rows:
        if writer.writerow(row) > csv.field_size_limit():
            _check_size(path, map(str, row), len(row))
    return Text(path).encode(out.getvalue())
