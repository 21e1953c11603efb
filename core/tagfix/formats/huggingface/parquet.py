"""Parquet files, through the `parquet` extra."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tagfix.errors import TagfixError, import_extra
from tagfix.limits import MAX_TAG_FILE_BYTES

SUFFIX = ".parquet"


@contextmanager
def _arrow(path: Path, trouble: str) -> Iterator[Any]:
    import_extra("pyarrow.parquet", "parquet", f"{path}: Parquet")
    import pyarrow

    try:
        yield pyarrow
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise TagfixError(f"{path}: {trouble}") from error


def load(path: Path, data: bytes) -> Any:
    """The Arrow table."""
    with _arrow(path, "is damaged or no Parquet file; export it again") as arrow:
        file = arrow.parquet.ParquetFile(io.BytesIO(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        if sum(group.total_byte_size for group in groups) > MAX_TAG_FILE_BYTES:
            raise TagfixError(f"{path}: unpacks to more than {MAX_TAG_FILE_BYTES >> 20:,} MB; split the file")
        table = file.read(use_threads=False)
        table.validate(full=True)
        if len(set(table.column_names)) < table.num_columns:
            raise TagfixError(f"{path}: has two columns of one name; rename one")
        return table


def values_of(path: Path, table: Any, name: str) -> list[Any]:
    if name not in table.column_names:
        return [None] * table.num_rows
    with _arrow(path, f"the column {name!r} cannot be read; choose another"):
        return table.column(name).to_pylist()


def list_columns(table: Any) -> list[str]:
    return [field.name for field in table.schema if "list" in str(field.type).partition("<")[0]]


def example_of(table: Any, name: str) -> object:
    """A value of a column's type. A column that has no type yet takes lists of names."""
    kind = str(table.schema.field(name).type) if name in table.column_names else "null"
    value = "" if "string" in kind or "null" in kind else 0
    return [value] if name in list_columns(table) or kind == "null" else value


def with_columns(path: Path, data: bytes, table: Any, columns: Mapping[str, Sequence[object]]) -> bytes:
    """The file with new values in some columns. Types, metadata and compression stay."""
    with _arrow(path, "its column's type cannot hold the new tags; export to another --format") as arrow:
        for name, values in columns.items():
            if name not in table.column_names:
                table = table.append_column(name, arrow.array(values))
                continue
            index, field = table.column_names.index(name), table.schema.field(name)
            column = arrow.array(values, None if "null" in str(field.type) else field.type)
            table = table.set_column(index, field.with_type(column.type), column)
    return saved(path, data, table)


def with_rows(path: Path, data: bytes, table: Any, records: list[dict[str, Any]]) -> bytes:
    with _arrow(
        path, "its columns' types cannot hold a row of tagfix's; export to another --format"
    ) as arrow:
        return saved(path, data, arrow.concat_tables([table, arrow.Table.from_pylist(records, table.schema)]))


def with_empty_column(path: Path, data: bytes, name: str) -> bytes:
    """The file with a column of the type that a new one gets, unless it has that."""
    table = load(path, data)
    if name in table.column_names:
        return data
    with _arrow(path, "cannot be written again as Parquet; export to another --format") as arrow:
        return saved(path, data, table.append_column(name, arrow.nulls(len(table), _new_type(arrow, name))))


def _new_type(arrow: Any, name: str) -> Any:
    return arrow.list_(arrow.string()) if name == "tags" else arrow.string()


def saved(path: Path, like: bytes, table: Any) -> bytes:
    with _arrow(path, "cannot be written again as Parquet; export to another --format") as arrow:
        old = arrow.parquet.read_metadata(io.BytesIO(like)) if like else None
        codec = old.row_group(0).column(0).compression if old and old.num_row_groups else "snappy"
        out = io.BytesIO()
        arrow.parquet.write_table(table, out, compression=codec.replace("UNCOMPRESSED", "none"))
        return out.getvalue()


def render(path: Path, records: list[dict[str, Any]]) -> bytes:
    with _arrow(path, "cannot be written as Parquet; export to another --format") as arrow:
        names = list(records[0]) if records else ["file_name", "tags"]
        types = [(name, _new_type(arrow, name)) for name in names]
        return saved(path, b"", arrow.Table.from_pylist(records, arrow.schema(types)))
