"""Planning new shards in which only the tags differ."""

import io
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from tagfix.errors import TagfixError
from tagfix.formats.common.disk import changed_since_read, is_file
from tagfix.formats.common.document import placeholder
from tagfix.formats.common.edits import Edit, FileWrite, WritePlan
from tagfix.formats.common.format import Edits, file_write
from tagfix.formats.shards.reading import CLASS_LIST, Part, Shards
from tagfix.formats.shards.shard import Classes, Revision
from tagfix.formats.shards.tag_columns import Numbers, edits_by_group, is_named_for_tags
from tagfix.wording import counted, some_of

Clean = Callable[[str, bytes], bytes]
"""Gives an image, which is named by its path, without its private metadata."""
TYPED_BY_FIRST = 5
"""`datasets` takes the types of a tar's fields from so many samples."""


def plan_shards(
    shards: Shards,
    edits: Edits,
    folder: Path,
    file: Path | None,
    kept: Set[str],
    deleted: Set[str],
    clean: Clean | None,
) -> WritePlan:
    """`kept` are the images to copy, and `deleted` the tags whose names are to leave the list of classes."""
    if file and shards.parts[1:]:
        raise TagfixError(f"{file}: {len(shards.parts)} shards make no single file; give --out a folder")
    by_row = {row: edits[image] for row, image in enumerate(shards.images) if image in edits}
    values, classes = _new_tags(shards, by_row, deleted)
    losses, ignored = _add_texts(shards, by_row, values)
    is_part = len(kept) < len(shards.items)
    files = []
    for part in shards.parts:
        images = shards.images[part.rows.start : part.rows.stop]
        dropped = {row for row, image in enumerate(images) if is_part and image not in kept}
        if len(dropped) < len(images) or not is_part:
            own = {name: _of_part(new, part) for name, new in values.items()}
            cleaner = partial(_clean_row, clean, images) if clean else None
            write = partial(_write, shards, part, Revision(own, classes, dropped, cleaner))
            files.append(FileWrite(file or folder / part.name, partial(_rendered, write), stream=write))
    files += _descriptions(shards, classes, folder, is_part)
    if any(edit.order or edit.pinned for edit in edits.values()) and not _holds_order(shards):
        losses.append("These columns cannot hold the new order of tags.")
        ignored.add("order")
    return WritePlan(files, losses, _warnings(shards, values, bool(clean)), ignored=frozenset(ignored))


def _new_tags(
    shards: Shards, edits: Mapping[int, Edit], deleted: Set[str]
) -> tuple[dict[str, dict[int, Any]], Classes]:
    """The new values by column and row, and the classes of the columns that have any."""
    if not shards.tag_columns and any(edit.add for edit in edits.values()):
        raise TagfixError(f"{shards.source.path}: has no column for tags; export a table with --out tags.csv")
    values: dict[str, dict[int, Any]] = {}
    classes = {}
    for group, own in zip(shards.tag_columns, edits_by_group(shards.tag_columns, edits), strict=True):
        for column in group:
            if isinstance(column, Numbers) and column.classes:
                column = replace(column)  # Editing changes its classes.
            values[column.name] = column.edited(own)
            if isinstance(column, Numbers) and column.classes:
                names = enumerate(column.classes)
                classes[column.name] = [placeholder(n) if name in deleted else name for n, name in names]
    return values, classes


def _add_texts(
    shards: Shards, edits: Mapping[int, Edit], values: dict[str, dict[int, Any]]
) -> tuple[list[str], set[str]]:
    texts = {row: edit.text for row, edit in edits.items() if edit.text is not None}
    if texts and not shards.text_column:
        return [f"The shards have no column for the new text of {counted(len(texts), 'image')}."], {"text"}
    if texts:
        as_lists = any(isinstance(text, list) for text in shards.texts)
        values[shards.text_column] = {
            row: new.splitlines() if as_lists else new for row, new in texts.items()
        }
    return [], set()


def _holds_order(shards: Shards) -> bool:
    return len(shards.tag_columns) == 1 and shards.tag_columns[0][0].ordered


def _of_part(values: Mapping[int, Any], part: Part) -> dict[int, Any]:
    return {row - part.rows.start: values[row] for row in part.rows if row in values}


def _clean_row(clean: Clean, images: Sequence[str], row: int, content: bytes) -> bytes:
    return clean(images[row], content)


def _write(shards: Shards, part: Part, revision: Revision, out: BinaryIO) -> None:
    options = shards.source.options
    part.shard.write(out, revision, options.image_column, options.encoding)
    if part.shard.at(part.shard.path).version != part.shard.version:
        raise changed_since_read(part.shard.path)


def _rendered(write: Callable[[BinaryIO], None]) -> bytes:
    write(out := io.BytesIO())
    return out.getvalue()


def _descriptions(shards: Shards, classes: Classes, folder: Path, is_part: bool) -> list[FileWrite]:
    """The card of a whole data set, and a list of the classes that neither it nor the shards name."""
    files, named, card = [], set(shards.parts[0].classes), shards.card
    if card and card.path.parent == shards.source.path and is_file(card.path):
        files.append(file_write(folder / card.path.name, card.revised(classes, is_part)))
        named.update(card.classes)
    if classes and named.isdisjoint(classes):
        names = next(iter(classes.values()))
        if broken := [name for name in names if len(name.splitlines()) > 1]:
            raise TagfixError(f"{folder / CLASS_LIST}: cannot hold {some_of(broken)} on one line; rename it")
        files.append(file_write(folder / CLASS_LIST, "".join(f"{name}\n" for name in names).encode()))
    return files


def _warnings(shards: Shards, values: Mapping[str, Mapping[int, Any]], are_cleaned: bool) -> list[str]:
    warnings = []
    stale = [name for name in shards.other_columns if is_named_for_tags(name) or name in shards.classes]
    if stale and any(values.values()):
        warnings.append(f"Other columns of tags stay as they are: {some_of(stale)}.")
    if not are_cleaned:
        warnings.append("The images in the shards keep any GPS position; --with-images takes it out.")
    first = range(min(TYPED_BY_FIRST, len(shards.images)))
    for column in (column for group in shards.tag_columns for column in group):
        is_untyped = all(values[column.name].get(row, column.values[row]) == [] for row in first)
        if is_untyped and shards.source.format == "webdataset":
            warnings.append(f"The first samples have no {column.name}, so `datasets` needs `features=`.")
    return warnings
