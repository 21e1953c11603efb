"""How `datasets` loads a Hugging Face folder, so that no export leaves one that it fails on or misreads.

It takes the splits from words in the paths, and each field's type from the first part of a metadata file.
"""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from tagfix.collection import Collection
from tagfix.errors import TagfixError
from tagfix.formats.common.disk import is_file, is_hidden, read_bytes
from tagfix.formats.common.edits import FileWrite
from tagfix.formats.common.split_names import files_of_splits, pattern_of, split_of
from tagfix.formats.huggingface import parquet
from tagfix.formats.huggingface.image_folder import records_in
from tagfix.formats.syntax.cells import is_number
from tagfix.formats.syntax.text import decode
from tagfix.limits import MAX_TAG_FILE_BYTES

METADATA_NAMES = ("metadata.jsonl", "metadata.csv", "metadata.parquet")
FIRST_BYTES, FIRST_ROWS = 10 << 20, 10_000
"""How much of JSON lines and of a CSV file the types are taken from."""
SPLIT_OF_WORD = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "dev", "val"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
SPLIT_WORD = re.compile(rf"(?<![^-._ 0-9/])(?:{'|'.join(SPLIT_OF_WORD)})(?![^-._ 0-9/])")
"""Only in lower case."""

_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d(?::\d\d){0,2}(?:Z|[-+]\d\d(?::?\d\d)?)?)?")
_DECIMAL = re.compile(r"\s*[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|infinity)\s*", re.IGNORECASE)
_NOTHING_TO_PANDAS = re.compile(
    r"None|NULL|null|N/?A|n/a|<NA>|#N/A(?: N/A)?|#NA|-?(?:NaN|nan|1\.#IND|1\.#QNAN)"
)
_JSON_TYPES = {str: "text", int: "whole numbers", float: "decimals", bool: "true or false", dict: "objects"}
_EMPTY, _ABSENT = "always empty", "missing"


class WouldNotLoad(TagfixError):
    """`datasets` would fail on an export, or misread it."""


class Field(NamedTuple):
    first: str
    """Its type in the part of the file that the types are taken from."""
    whole: str
    misread: frozenset[str] = frozenset()
    """Texts that are loaded as something else."""


def check(collection: Collection, files: Sequence[FileWrite]) -> list[str]:
    """Refuse files with a fault that the collection's own do not have. Returns the warnings."""
    written = {file.path: file for file in files if file.path.name in METADATA_NAMES}
    warnings = []
    for path, file in written.items():
        if not is_file(path) and (other := _enclosing(collection, path)):
            raise WouldNotLoad(
                f"{path}: would lie within the Hugging Face folder {other}, which `datasets` then loads "
                "with further rows or not at all; export to a place outside it"
            )
        if file.digest and path.suffix == ".csv" and (gained := _rows_gained(file)):
            warnings.append(f"{path} has a row for each tag, so `datasets` will load {gained:+,} rows.")
    replaced = [path for path, file in written.items() if file.digest]
    after = _with_other_splits(replaced) | {path: file.render() for path, file in written.items()}
    if found := faults(after):
        own = [path for path in collection.digests if path.name in METADATA_NAMES]
        alike = [path for path in own if path.name == next(iter(written)).name]
        before = faults(_with_other_splits(replaced) if replaced else _contents(alike))
        if new := [cause for fault, cause in found.items() if fault not in before]:
            remedy = (
                "export with --out FOLDER --format huggingface --with-images, which writes one that loads"
            )
            raise WouldNotLoad(f"{next(iter(written))}: {new[0]}; {remedy}")
    return warnings


def check_names(folder: Path, metadata: Sequence[Path], images: Sequence[Path]) -> None:
    """Refuse paths by which an image would be loaded without its metadata, or into another split."""
    metadata = [path for path in metadata if path.name in METADATA_NAMES]
    if not metadata:
        return
    names = [
        path.relative_to(folder).as_posix() for path in (*metadata, *images) if path.is_relative_to(folder)
    ]
    found = [splits_named_in(name.rpartition("/")[0]) for name in names]
    found = found if any(found) else list(map(splits_named_in, names))
    for name, splits in zip(names, found, strict=True):
        # Its own split is the first that its path names, since that is where its metadata lies.
        own = SPLIT_OF_WORD.get(split_of(name)) if len(metadata) > 1 or found[0] else None
        if splits != ({own} if own else set()):
            raise WouldNotLoad(
                f"{folder}: `datasets` takes the splits from words in the paths, and would put {name} into "
                "the wrong one; export with --out FOLDER --with-images, which arranges the images for it"
            )


def fits_beside(folder: Path, metadata: Sequence[FileWrite]) -> Callable[[Path], bool]:
    """Whether a further file is harmless: texts would make it a data set of texts, and a name a split."""
    tops = {file.path.parent for file in metadata}
    splits = set().union(*(splits_named_in(top.relative_to(folder).as_posix()) for top in tops))

    def fits(path: Path) -> bool:
        name = (path.parent if splits else path).relative_to(folder).as_posix()
        return path.suffix.lower() != ".txt" and splits_named_in(name) <= splits

    return fits


def splits_named_in(path: str) -> set[str]:
    return {SPLIT_OF_WORD[word] for word in SPLIT_WORD.findall(path)}


def faults(files: Mapping[Path, bytes]) -> dict[tuple[str, ...], str]:
    """Each fault of these splits' metadata in words, under a key that stays the same from file to file."""
    found: dict[tuple[str, ...], str] = {}
    splits = {f"{path.parent.name}/{path.name}": _fields(path, data) for path, data in files.items()}
    for key in dict.fromkeys(chain.from_iterable(splits.values())):
        fields = {name: own.get(key, Field(_ABSENT, _ABSENT)) for name, own in splits.items()}
        first_name, first = next(iter(fields.items()))
        for name, field in fields.items():
            if field.first != first.first:
                found[key, "splits"] = (
                    f"`datasets` would not load the splits together, since {key!r} is {first.first} in "
                    f"{first_name} but {field.first} in {name}"
                )
            if field.first != field.whole:
                found[key, "late"] = (
                    f"`datasets` would not load {name}, since {key!r} is {field.first} in the first rows, "
                    f"from which it takes the type, but {field.whole} later"
                )
            for text in sorted(field.misread):
                found[key, "misread", text] = f"`datasets` would not load {text!r} in {key!r} as text"
    return found


def _with_other_splits(paths: Sequence[Path]) -> dict[Path, bytes]:
    """The files as they are, with the metadata of the splits beside them, which may not have been opened."""
    if not paths:
        return {}
    top, name = paths[0].parent.parent, f"{paths[0].parent.name}/{paths[0].name}"
    others = files_of_splits(top, pattern_of(name)) if split_of(name) else []
    return _contents([*paths, *(top / other for other in others)])


def _contents(paths: Sequence[Path]) -> dict[Path, bytes]:
    return {path: read_bytes(path, MAX_TAG_FILE_BYTES) for path in dict.fromkeys(paths)}


def _rows_gained(file: FileWrite) -> int:
    with suppress(UnicodeError):  # `datasets` loads only UTF-8
        return len(_rows(file.render())) - len(_rows(read_bytes(file.path, MAX_TAG_FILE_BYTES)))
    return 0


def _enclosing(collection: Collection, path: Path) -> Path | None:
    source = collection.source
    home = source.path if source.path.is_dir() else source.path.parent
    is_loaded = source.path.is_dir() or source.path.name in METADATA_NAMES
    within = path.is_relative_to(home) and not any(map(is_hidden, path.relative_to(home).parts))
    if source.format == "huggingface" and is_loaded and within:
        return home
    rivals = (path.with_name(name) for name in METADATA_NAMES if name != path.name)
    return path.parent if any(map(is_file, rivals)) else None


def _fields(path: Path, data: bytes) -> dict[str, Field]:
    try:
        if path.suffix == parquet.SUFFIX:
            schema = parquet.load(path, data).schema
            return {field.name: Field(str(field.type), str(field.type)) for field in schema}
        return dict(_csv_fields(data) if path.suffix == ".csv" else _json_fields(path, data))
    except (
        TagfixError,
        csv.Error,
        UnicodeError,
    ):  # A damaged file has the same faults before and after the export.
        return {}


def _json_fields(path: Path, data: bytes) -> Iterator[tuple[str, Field]]:
    records = records_in(decode(path, data, None))[1]
    first = records[: data.count(b"\n", 0, FIRST_BYTES) + 1]
    early_keys = set().union(*first)
    for key in dict.fromkeys(chain.from_iterable(records)):
        values = [record.get(key) for record in records]
        early = _json_type(values[: len(first)]) if key in early_keys else _ABSENT
        yield key, Field(early, _json_type(values), frozenset(["dates"] * early.endswith("dates")))


def _json_type(values: list[Any]) -> str:
    types = set(map(type, values)) - {type(None)}
    if list in types:
        members = _json_type([member for value in values if type(value) is list for member in value])
        return "only empty lists" if members == _EMPTY else f"lists of {members}"
    if types == {str} and all(value is None or _DATE.fullmatch(value) for value in values):
        return "dates"
    return (
        " or ".join(sorted(map(_JSON_TYPES.__getitem__, types - {int} if float in types else types)))
        or _EMPTY
    )


def _csv_fields(data: bytes) -> Iterator[tuple[str, Field]]:
    header, *rows = _rows(data) or [[]]
    for column, name in enumerate(header):
        cells = [row[column] if column < len(row) else "" for row in rows]
        early, distinct = _csv_type(set(cells[:FIRST_ROWS])), set(cells)
        misread = set(filter(_NOTHING_TO_PANDAS.fullmatch, distinct))
        if early != "text":
            misread |= {cell for cell in distinct if cell and not is_number(cell)}
        yield name, Field(early, "text" if _csv_type(distinct) == "text" else early, frozenset(misread))


def _csv_type(cells: set[str]) -> str:
    """As pandas reads them: one empty cell turns whole numbers into decimals."""
    values = {cell for cell in cells if cell and not _NOTHING_TO_PANDAS.fullmatch(cell)}
    if all(map(_DECIMAL.fullmatch, values)):
        is_whole = values == cells and all(value.strip(" +-").isdigit() for value in values)
        return "whole numbers" if is_whole else "decimals or empty"
    return "true or false" if all(value.lower() in ("true", "false") for value in values) else "text"


def _rows(data: bytes) -> list[list[str]]:
    return list(filter(None, csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))))
