"""Whether `datasets` will still load a Hugging Face folder after an export, and with the same rows."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tagfix.collection import Collection
from tagfix.errors import TagfixError
from tagfix.formats.detect.splits import files_of_splits, pattern_of, split_of
from tagfix.formats.disk import is_file, is_hidden, read_bytes
from tagfix.formats.edits import FileWrite
from tagfix.formats.tables import parquet
from tagfix.limits import MAX_TAG_FILE_BYTES

METADATA_NAMES = ("metadata.jsonl", "metadata.csv", "metadata.parquet")
_FIRST_BYTES, _FIRST_ROWS = 10 << 20, 10_000
"""How much of JSON lines and of a CSV file `datasets` infers the types from."""

Schema = dict[str, frozenset[str]]
"""The types that each field holds."""


def warnings(collection: Collection, files: Sequence[FileWrite]) -> Iterator[str]:
    written = {file.path: file for file in files if file.path.name in METADATA_NAMES}
    if not written:
        return
    yield from _differing_splits(written)
    for path, file in written.items():
        if file.digest is None and (other := _enclosing(collection, path)):
            yield (
                f"{path} would lie within the Hugging Face folder {other}, which `datasets` then loads "
                "with further rows or not at all. Export to a place outside it."
            )
            break
        if file.digest and path.suffix == ".csv" and (gained := _rows_gained(file)):
            yield f"{path} has a row for each tag, so `datasets` will load {gained:+,} rows."


def _rows_gained(file: FileWrite) -> int:
    return len(_rows(file.render())) - len(_rows(read_bytes(file.path, MAX_TAG_FILE_BYTES)))


def _enclosing(collection: Collection, path: Path) -> Path | None:
    source = collection.source
    home = source.path if source.path.is_dir() else source.path.parent
    is_loaded = source.path.is_dir() or source.path.name in METADATA_NAMES
    within = path.is_relative_to(home) and not any(map(is_hidden, path.relative_to(home).parts))
    if source.format == "huggingface" and is_loaded and within:
        return home
    rivals = (path.with_name(name) for name in METADATA_NAMES if name != path.name)
    return path.parent if any(map(is_file, rivals)) else None


def _differing_splits(written: Mapping[Path, FileWrite]) -> Iterator[str]:
    """`datasets` refuses splits whose fields differ in name or type."""
    first = next(iter(written))
    name = f"{first.parent.name}/{first.name}"
    siblings = files_of_splits(first.parent.parent, pattern_of(name)) if split_of(name) else []
    paths = list(dict.fromkeys([*written, *(first.parent.parent / name for name in siblings)]))
    if len(paths) < 2:
        return
    try:
        schemas = {
            path: _schema(
                path, written[path].render() if path in written else read_bytes(path, MAX_TAG_FILE_BYTES)
            )
            for path in paths
        }
    except (TagfixError, csv.Error):  # another split is damaged, which is no fault of this export
        return
    for other in paths[1:]:
        ours, theirs = schemas[first], schemas[other]
        if fields := [key for key in ours | theirs if ours.get(key) != theirs.get(key)]:
            key = fields[0]
            yield (
                f"`datasets` will not load the splits together: {key!r} is {_told(ours.get(key))} in {name} "
                f"but {_told(theirs.get(key))} in {other.parent.name}/{other.name}. "
                "Give it values of the same kind in every split, or export to a new table."
            )
            return


def _told(types: frozenset[str] | None) -> str:
    if types is None:
        return "missing"
    return "always empty" if types <= {"list"} else " or ".join(sorted(types - {"list"}))


def _schema(path: Path, data: bytes) -> Schema:
    if path.suffix == ".parquet":
        return {field.name: frozenset({str(field.type)}) for field in parquet.load(path, data).schema}
    if path.suffix == ".csv":
        header, *rows = _rows(data)[: _FIRST_ROWS + 1] or [[]]
        columns = ({row[i] if i < len(row) else "" for row in rows} for i in range(len(header)))
        return {name: frozenset({_type_of_cells(cells)}) for name, cells in zip(header, columns, strict=True)}
    types: dict[str, set[str]] = defaultdict(set)
    for line in data[:_FIRST_BYTES].splitlines():
        with suppress(ValueError, AttributeError, RecursionError):
            for key, value in json.loads(line).items():
                types[key].update(_types_of(value))
    return {
        key: frozenset(found - {"a whole number"} if "a decimal" in found else found)
        for key, found in types.items()
    }


def _types_of(value: object) -> list[str]:
    if isinstance(value, list):
        return ["list", *(f"a list with {kind}" for member in value for kind in _types_of(member))]
    names = {
        str: "a text",
        int: "a whole number",
        float: "a decimal",
        bool: "true or false",
        dict: "an object",
    }
    return [] if value is None else [names[type(value)]]


def _type_of_cells(cells: set[str]) -> str:
    """As pandas reads them: one empty cell turns whole numbers into decimals."""
    with suppress(ValueError):
        list(map(int, cells))
        return "a whole number"
    with suppress(ValueError):
        list(map(float, filter(None, cells)))
        return "a decimal or empty"
    return "a text"


def _rows(data: bytes) -> list[list[str]]:
    return list(filter(None, csv.reader(io.StringIO(data.decode("utf-8-sig", "replace"), newline=""))))
