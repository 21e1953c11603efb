"""Arranges and writes Hugging Face folders so that `datasets` loads them as they are meant."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from tagfix.collection import Collection, Item
from tagfix.formats.common.edits import FileWrite, WritePlan
from tagfix.formats.common.format import file_write, tag_files
from tagfix.formats.common.split_names import split_folder, split_of
from tagfix.formats.huggingface import parquet
from tagfix.formats.huggingface.image_folder import records_in, render_with_tags
from tagfix.formats.huggingface.loading import (
    FIRST_ROWS,
    METADATA_NAMES,
    SPLIT_OF_WORD,
    SPLIT_WORD,
    faults,
    splits_named_in,
)
from tagfix.formats.syntax.cells import new_cells
from tagfix.formats.syntax.json_text import Node
from tagfix.formats.syntax.text import decode, spliced

Folders = dict[str, dict[str, str]]
"""For each folder that gets a metadata file, its images' paths with their names within it."""


def folders_of_splits(splits: Mapping[str, Sequence[str]], moves_images: bool) -> Folders:
    """Each split in a folder of its name. One that `datasets` has no word for joins the training split."""
    by_word: dict[str, list[str]] = defaultdict(list)
    for split, paths in splits.items():
        by_word[split_of(split) if split_of(split) in SPLIT_OF_WORD else "train"] += paths
    folders = {}
    for word, paths in by_word.items():
        split = SPLIT_OF_WORD[word]
        tops = {split_folder(path.rpartition("/")[0]) for path in paths}
        own = tops.pop() if len(tops) == 1 else ""
        prefix = f"{own}/" if split_of(own) == word else ""
        stays = prefix and (splits_named_in(own) == {split} or not moves_images)
        names = {path: path.removeprefix(prefix) for path in paths}
        folders[own if stays else word] = (
            {path: _without_other_splits(name, split) for path, name in names.items()}
            if moves_images
            else names
        )
    return folders


def _without_other_splits(name: str, split: str) -> str:
    """A folder `test shots` would make a test split. With a capital letter it does not."""
    folder, slash, file = name.rpartition("/")
    folder = SPLIT_WORD.sub(
        lambda word: word[0] if SPLIT_OF_WORD[word[0]] == split else word[0].title(), folder
    )
    return folder + slash + file


def new_metadata(folders: Mapping[Path, list[Item]], name: str | None) -> WritePlan:
    """A file for each folder, of the first kind that loads. `name` is the one that the user chose."""
    folders = {folder: _with_typed_rows_first(items) for folder, items in folders.items()}
    has_parquet = ["metadata.parquet"] * bool(find_spec("pyarrow"))
    names = [name] if name else ["metadata.jsonl", *has_parquet, "metadata.csv"]
    spellings = (files for each in names for files in _spellings(folders, each))
    usual = next(spellings)
    if names[0] in METADATA_NAMES and faults(usual):
        files = next((files for files in spellings if not faults(files)), usual)
    else:
        files = usual
    chosen = next(iter(files)).name
    warnings = [f"The tags go to {chosen}, since `datasets` would misread {names[0]}."] * (chosen != names[0])
    return WritePlan([file_write(*file) for file in files.items()], warnings=warnings)


def _with_typed_rows_first(items: list[Item]) -> list[Item]:
    """A field that the first rows leave empty would get no type, so its first value moves to the top."""
    firsts = {
        next((row for row, item in enumerate(items) if getattr(item, field)), 0)
        for field in ("tags", "text", "album")
    }
    late = sorted(row for row in firsts if row >= FIRST_ROWS)
    return [items[row] for row in late] + [item for row, item in enumerate(items) if row not in late]


def _spellings(folders: Mapping[Path, list[Item]], name: str) -> Iterator[dict[Path, bytes]]:
    """The files with the tags as lists, as text, and as lists within text.

    An empty list has no type, unlike an empty text. The text `None` is no value in CSV, unlike `["None"]`.
    """
    files = {folder / name: items for folder, items in folders.items()}
    lists = [item.tags for items in files.values() for item in items]
    if not name.lower().endswith((".csv", ".tsv")):
        yield render_with_tags(files, lists)
    if not name.lower().endswith(parquet.SUFFIX):
        yield render_with_tags(files, new_cells(next(iter(files)), lists))
        yield render_with_tags(files, [json.dumps(tags, ensure_ascii=False) for tags in lists])


def with_new_fields_everywhere(collection: Collection, plan: WritePlan) -> WritePlan:
    """In place, a field that only some splits gain is added to the others, empty."""
    sources = {path: read for path, read in tag_files(collection).items() if path.name in METADATA_NAMES}
    written = {file.path: file for file in plan.files}
    if len(sources) < 2 or not written or not written.keys() <= sources.keys():
        return plan
    before = {path: read() for path, read in sources.items()}
    after = before | {path: file.render() for path, file in written.items()}
    found = faults(after)
    for key in ("tags", "text"):
        if (key, "splits") in found and not any(_has(path, data, key) for path, data in before.items()):
            after = _with_field(after, key)
    files: list[FileWrite] = [
        file_write(path, data, collection.digests[path])
        for path, data in after.items()
        if data != before[path]
    ]
    return replace(plan, files=files)


def _has(path: Path, data: bytes, key: str) -> bool:
    if path.suffix == parquet.SUFFIX:
        return key in parquet.load(path, data).column_names
    # An empty column of CSV has another type than one with text, so adding it would not help.
    return path.suffix == ".csv" or any(key in record for record in records_in(decode(path, data, None))[1])


def _with_field(files: Mapping[Path, bytes], key: str) -> dict[Path, bytes]:
    if next(iter(files)).suffix == parquet.SUFFIX:
        return {path: parquet.with_empty_column(path, data, key) for path, data in files.items()}
    return {path: _with_text_field(path, data, key) for path, data in files.items()}


def _with_text_field(path: Path, data: bytes, key: str) -> bytes:
    """Lists become text, since empty ones would have no type."""
    text = decode(path, data, None)
    starts, records = records_in(text)
    values = [record.get(key) or "" for record in records]
    if any(isinstance(value, list) for value in values):
        values = new_cells(path, [value or () for value in values])
    splices = (
        Node.at(text.content, start).with_member(key, value)
        for start, value in zip(starts, values, strict=True)
    )
    return text.encode(spliced(text.content, splices))
