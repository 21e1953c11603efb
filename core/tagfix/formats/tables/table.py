"""Tags in a CSV, TSV or xlsx table, and other tables that users hand in."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tagfix.collection import Item, ReadOptions, Source
from tagfix.errors import TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.disk import read_bytes
from tagfix.formats.common.document import Document
from tagfix.formats.common.format import check_holds
from tagfix.formats.common.tag_file import tag_file_format
from tagfix.formats.syntax.cells import new_cells
from tagfix.formats.syntax.text import decode
from tagfix.formats.tables import delimited, layouts, wide
from tagfix.formats.tables.grid import Grid, cell_at
from tagfix.formats.tables.header import Fit, find_table, fit_of_names, fit_of_tag_table
from tagfix.formats.tables.roles import TagTable
from tagfix.limits import MAX_TAG_FILE_BYTES

DELIMITED = (".csv", ".tsv")
WORKBOOKS = (".xlsx", ".xlsm")
LAYOUTS = {"csv": layouts.read_lists, "csv-long": layouts.read_long, "csv-wide": wide.read_wide}


def read_grid(path: Path, data: bytes, options: ReadOptions, fit: Fit) -> Grid:
    if path.suffix.lower() in WORKBOOKS:
        from tagfix.formats.tables import workbook

        return workbook.read_grid(path, data, fit, options.sheet)
    return delimited.read_grid(decode(path, data, options.encoding), fit)


def read_table(
    path: Path, required: Sequence[str], encoding: str | None = None
) -> list[tuple[int, dict[str, str]]]:
    """The line number of each row, and its cells by their lower-case header."""
    wanted = {columns.key_of(name): name for name in required}
    fit = fit_of_names([frozenset({key}) for key in wanted])
    table = find_table(
        read_grid(path, read_bytes(path, MAX_TAG_FILE_BYTES), ReadOptions(encoding=encoding), fit), fit
    )
    names = [wanted.get(columns.key_of(name), name.lower()) for name in table.header]
    for name in required:
        if names.count(name) != 1:
            cause = "has no column" if name not in names else "has more than one column"
            raise TagfixError(f"{path}: {cause} {name!r}; its header must name {', '.join(required)}")
    grid = table.grid
    return [
        (
            grid.lines[row],
            {name: cell_at(grid.rows[row], column) for column, name in enumerate(names) if name},
        )
        for row in table.body
    ]


def is_report(header: Sequence[str]) -> bool:
    """Whether a table holds verdicts, suggestions, predictions or a change list, in which a row is no tag."""
    keys = set(map(columns.key_of, header))
    return {"image", "tag"} <= keys and not keys.isdisjoint({"present", "action", "probability", "change"})


def parse(source: Source, data: bytes, row_per_image: bool = False) -> Document:
    """`row_per_image` is for a table that must not gain a row when an image gains a tag."""
    options = source.options
    fit = fit_of_tag_table(options)
    table = find_table(read_grid(source.path, data, options, fit), fit)
    if not table.body:
        return Document([])
    if is_report(table.header) and not options.tags_column:
        raise TagfixError(
            f"{source.path}: holds verdicts or suggestions, not a collection's tags; "
            "open the collection itself, or use --tags-column tag to read every row as a tag"
        )
    found = TagTable.of(table, options)
    named = (name for name in (options.input_format, source.format) if name in LAYOUTS)
    layout = next(named, None) or found.layout()
    if layout == "csv-wide" and found.tags:
        layout = "csv" if options.tags_column else found.layout()
    found.require_one_reading()
    if row_per_image and layout != "csv-wide" and not found.repeats_images:
        return layouts.read_lists(replace(found, options=replace(options, input_format="csv")), typed=True)
    return LAYOUTS[layout](found)


def _rows(
    image_header: str, names: Sequence[str], rows: Sequence[tuple[Item, Sequence[object]]]
) -> Iterator[list[object]]:
    extra = [name for name in ("text", "album") if any(getattr(item, name) for item, _ in rows)]
    yield [image_header, *names, *extra]
    for item, cells in rows:
        yield [item.path, *cells, *(getattr(item, name) for name in extra)]


def _list_rows(path: Path, items: list[Item], image_header: str) -> Iterator[list[object]]:
    cells = new_cells(path, [item.tags for item in items])
    return _rows(image_header, ["tags"], [(item, [cell]) for item, cell in zip(items, cells, strict=True)])


def _bare_tags(path: Path, items: list[Item]) -> list[str]:
    """Every tag, for a layout that gives each a cell of its own and so drops the spaces around it."""
    tags = sorted({tag for item in items for tag in item.tags})
    check_holds(path, [tag.strip() for tag in tags], tags)
    return tags


def render_lists(path: Path, items: list[Item], image_header: str = "image") -> bytes:
    return delimited.render(path, _list_rows(path, items, image_header))


def _render_long(path: Path, items: list[Item]) -> bytes:
    _bare_tags(path, items)
    rows = [(item, [tag]) for item in items for tag in item.tags or ("",)]
    return delimited.render(path, _rows("image", ["tag"], rows))


def _render_wide(path: Path, items: list[Item]) -> bytes:
    tags = _bare_tags(path, items)
    rows = [(item, bytes(map(set(item.tags).__contains__, tags))) for item in items]
    return delimited.render(path, _rows("image", tags, rows))


def _render_workbook(path: Path, items: list[Item]) -> bytes:
    from tagfix.formats.tables import workbook

    return workbook.render(path, list(_list_rows(path, items, "image")))


_table_format = partial(tag_file_format, parse=parse, holds=("text", "album"))
FORMATS = [
    _table_format("csv", render=render_lists, file_name="tags.csv", suffixes=DELIMITED),
    _table_format("csv-long", render=_render_long, file_name="tags.csv", suffixes=DELIMITED),
    replace(
        _table_format("csv-wide", render=_render_wide, file_name="tags.csv", suffixes=DELIMITED),
        ordered=False,
    ),
    # A workbook's other parts would still hold the rows that were left out.
    replace(
        _table_format("xlsx", render=_render_workbook, file_name="tags.xlsx", suffixes=WORKBOOKS), cut=None
    ),
]
