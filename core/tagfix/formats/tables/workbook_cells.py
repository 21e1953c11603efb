"""Changing cells in a workbook's own XML, since saving through openpyxl would drop charts and more."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence, Set
from pathlib import Path

from openpyxl.utils import column_index_from_string, get_column_letter, range_boundaries

from tagfix.errors import TagfixError
from tagfix.formats.syntax.text import Splice, Text, spliced
from tagfix.formats.syntax.xml_text import UNWRITABLE, Element, decode_xml, escaped, parse_xml
from tagfix.formats.tables.grid import Changes

MAX_ROWS = 1_048_576
_MAX_COLUMNS = 16_384
_MAX_CELL_LENGTH = 32_767
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>/]")
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")
"""Excel insists on the order of a workbook's elements."""


def cell_text(path: Path, text: str) -> str:
    if len(text) > _MAX_CELL_LENGTH or UNWRITABLE.search(text):
        raise TagfixError(
            f"{path}: {text[:40]!a} is too long for a cell or has a control character; export as CSV"
        )
    return text


class _Package:
    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        self.archive = zipfile.ZipFile(io.BytesIO(data))
        self.changed: dict[str, bytes] = {}

    def parsed(self, name: str) -> tuple[Text, Element]:
        text = decode_xml(self.path, self.archive.read(name), None)
        return text, parse_xml(text)

    def related(self, name: str, kind: str) -> dict[str, str]:
        """The parts of one kind that a part refers to, by their id."""
        folder, file = posixpath.split(name)
        relations = posixpath.join(folder, "_rels", file + ".rels")
        if relations not in self.archive.namelist():
            return {}
        found = [relation.attributes for relation in self.parsed(relations)[1].children]
        return {
            relation["Id"]: posixpath.normpath(posixpath.join("/", folder, relation["Target"])).lstrip("/")
            for relation in found
            if relation["Type"].endswith("/" + kind)
        }

    def sheet_named(self, title: str) -> str:
        (book,) = self.related("", "officeDocument").values()
        (sheet,) = [
            sheet for sheet in self.parsed(book)[1].descendants("sheet") if sheet.attributes["name"] == title
        ]
        (relation,) = [value for key, value in sheet.attributes.items() if key.endswith(":id")]
        return self.related(book, "worksheet")[relation]

    def recalculate_on_load(self) -> None:
        """A formula keeps the result that it had when the workbook was saved, which may now be stale."""
        (name,) = self.related("", "officeDocument").values()
        sheets = self.related(name, "worksheet").values()
        if not any(_FORMULA.search(self.archive.read(sheet)) for sheet in sheets):
            return
        text, book = self.parsed(name)
        flag = ' fullCalcOnLoad="1"'
        if not (found := book.all("calcPr")):
            end = [child for child in book.children if child.local in _BEFORE_CALCULATION][-1].end
            splice = end, end, f"<{book.prefix}calcPr{flag}/>"
        elif "fullCalcOnLoad" in found[0].attributes:
            splice = found[0].with_attribute("fullCalcOnLoad", "1")
        else:
            end = found[0].start + len("<" + found[0].name)
            splice = end, end, flag
        self.changed[name] = text.encode(spliced(text.content, [splice]))

    def saved(self) -> bytes:
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w") as copy:
            for part in self.archive.infolist():
                copy.writestr(part, self.changed.get(part.filename) or self.archive.read(part))
        return out.getvalue()


def patched(path: Path, data: bytes, title: str, rows: Sequence[Sequence[str]], changes: Changes) -> bytes:
    """No row moves, so references stay right: a deleted row is emptied, and new ones fill gaps or go last."""
    cells = {row: dict(values) for row, values in changes.cells.items() if values}
    cells |= {row: dict.fromkeys(range(len(rows[row])), "") for row in changes.deleted}
    last = max(index for index, row in enumerate(rows) if any(row))
    free, end = sorted(changes.deleted, reverse=True), last
    for values in (values for inserted in changes.inserted.values() for values in inserted):
        row = free.pop() if free else (end := end + 1)
        cells[row] = cells.get(row, {}) | values
    width = max((max(values) + 1 for values in cells.values()), default=0)
    if end >= MAX_ROWS or width > _MAX_COLUMNS:
        raise TagfixError(f"{path}: the sheet has no room for more rows or columns; export as CSV")
    try:
        package = _Package(path, data)
        name = package.sheet_named(title)
        text, sheet = package.parsed(name)
        splices = [
            *_row_splices(path, sheet, cells, changes.marks),
            *_grown(sheet.all("autoFilter"), last, end),
        ]
        for dimension in sheet.all("dimension"):
            columns = max(width, *map(len, rows))
            size = f"A1:{get_column_letter(columns)}{max(end + 1, len(rows))}"
            splices.append(dimension.with_attribute("ref", size))
        package.changed[name] = text.encode(spliced(text.content, splices))
        for part in package.related(name, "table").values():
            text, table = package.parsed(part)
            splices = [*_grown([table, *table.all("autoFilter")], last, end), *_renamed_columns(table, cells)]
            package.changed[part] = text.encode(spliced(text.content, splices))
        package.recalculate_on_load()
        return package.saved()
    except (LookupError, ValueError, zipfile.BadZipFile) as error:
        raise TagfixError(
            f"{path}: is not laid out as Excel saves a workbook; save it again, or export as CSV"
        ) from error


def _numbered(elements: Sequence[Element]) -> dict[int, Element]:
    """Rows or cells by their index. One without a reference follows the one before."""
    numbered, number = {}, 0
    for element in elements:
        reference = element.attributes.get("r", str(number + 1))
        number = (
            int(reference) if reference.isdigit() else column_index_from_string(re.sub(r"\d", "", reference))
        )
        numbered[number - 1] = element
    return numbered


def _row_splices(
    path: Path, sheet: Element, cells: Mapping[int, Mapping[int, str]], marks: Set[int]
) -> Iterator[Splice]:
    (data,) = sheet.all("sheetData")
    prefix, rows = data.prefix, _numbered(data.all("row"))
    appended, last = [], max(rows)
    for index, values in sorted(cells.items()):
        old = _numbered(rows[index].all("c")) if index in rows else {}
        written = {column: cell.content[cell.start : cell.end] for column, cell in old.items()}
        for column, value in values.items():
            reference = f"{get_column_letter(column + 1)}{index + 1}"
            if column in old and old[column].all("f"):
                raise TagfixError(
                    f"{path}: cell {reference} is a formula; paste its value instead, or export as CSV"
                )
            style = (
                f' s="{escaped(old[column].attributes["s"])}"'
                if column in old and "s" in old[column].attributes
                else ""
            )
            written[column] = _cell(
                prefix, f'r="{reference}"{style}', cell_text(path, value), column in marks
            )
        inner = "".join(written[column] for column in sorted(written))
        markup = f'<{prefix}row r="{index + 1}">{inner}</{prefix}row>'
        if index in rows:
            yield rows[index].holding(inner)
        elif index < last:
            following = rows[next(other for other in range(index, last + 1) if other in rows)]
            yield following.start, following.start, markup
        else:
            appended.append(markup)
    yield data.extended(appended)


def _cell(prefix: str, attributes: str, value: str, marks: bool) -> str:
    if not value:
        return f"<{prefix}c {attributes}/>"
    if marks and value in ("0", "1", "-1", "True", "False"):
        kind, number = ("b", int(value == "True")) if value.isalpha() else ("n", int(value))
        return f'<{prefix}c {attributes} t="{kind}"><{prefix}v>{number}</{prefix}v></{prefix}c>'
    text = f'<{prefix}t xml:space="preserve">{escaped(value)}</{prefix}t>'
    return f'<{prefix}c {attributes} t="inlineStr"><{prefix}is>{text}</{prefix}is></{prefix}c>'


def _grown(ranges: Sequence[Element], last: int, end: int) -> Iterator[Splice]:
    """A table or a filter that reached the last row takes in the new rows."""
    for element in ranges:
        reference = element.attributes.get("ref", "")
        if end > last and element.attributes.get("totalsRowCount", "0") == "0":
            yield element.with_attribute("ref", re.sub(rf"(?<=[A-Z]){last + 1}$", str(end + 1), reference))


def _renamed_columns(table: Element, cells: Mapping[int, Mapping[int, str]]) -> Iterator[Splice]:
    """Excel calls a workbook damaged if a table's column is not named as its header cell is."""
    left, top, _, _ = range_boundaries(table.attributes["ref"])
    if left and top and table.attributes.get("headerRowCount") != "0":
        for index, column in enumerate(table.descendants("tableColumn"), left - 1):
            if name := cells.get(top - 1, {}).get(index):
                yield column.with_attribute("name", name)
