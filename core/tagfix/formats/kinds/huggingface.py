"""A Hugging Face image folder: `metadata.jsonl` or `metadata.csv`, with a relative `file_name`."""

import json
import sys
from collections.abc import Mapping
from contextlib import suppress
from itertools import accumulate, compress, repeat
from pathlib import Path
from typing import Any

from tagfix.collection import Item, Source
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats import columns
from tagfix.formats.edits import Edit
from tagfix.formats.kinds import table
from tagfix.formats.splice.cells import CellStyle, cell_style, is_number
from tagfix.formats.splice.json_text import Node, dumps, tag_from
from tagfix.formats.tagfile import Document, tag_file_format
from tagfix.formats.text import Splice, Text, decode, spliced

JSON_LINES = (".jsonl", ".ndjson")
_LINES_AT_ONCE = 2_000
"""The JSON decoder lets no other thread run, so more would stall the window."""


def parse(source: Source, data: bytes) -> Document:
    if source.path.suffix.lower() in table.DELIMITED:
        return table.parse(source, data)
    text = decode(source.path, data, source.options.encoding)
    starts, records = _records(text)
    if not records:
        return Document([])
    image_key, tags_key, text_key, album_key, others = _keys(source, records)
    values = [record.get(tags_key) for record in records]
    cells = [value.strip() for value in values if isinstance(value, str)]
    style = cell_style(source.path, cells, source.options.separator, columns.promises_lists(tags_key))

    entries = []
    for start, record, value in zip(starts, records, values, strict=True):
        name = record.get(image_key)
        if not (name := tag_from(name)):
            raise text.error(start, f"has no {image_key!r}; give each line the name of its image")
        tags = _tags(value, style)
        if tags is None:
            raise text.error(start, f"{tags_key!r} is not a list of names; correct it, or use --tags-column")
        album = _prose(record.get(album_key)) if album_key else ""
        entries.append(Item(name, tags, _prose(record.get(text_key)), album))
    # `datasets` wants one type throughout a column, so an empty value takes the type of the others.
    example: object = next((value for value in values if value or value == 0), [])

    def edited(edits: Mapping[int, Edit]) -> bytes:
        splices = (
            _edit(text, Node.at(text.content, starts[row]), tags_key, edit, style, example)
            for row, edit in edits.items()
        )
        return text.encode(spliced(text.content, splices))

    notes = (
        [] if any(tags_key in record for record in records) else ["has no field 'tags'; see --tags-column"]
    )
    other_data = [f"the field {key!r}" for key in others]
    return Document(
        entries, edited, notes, other_data, {"separator": style.separator, "tags_column": tags_key}
    )


def _records(text: Text) -> tuple[list[int], list[dict[str, Any]]]:
    """Where each record starts, and the records."""
    # Not `splitlines`, which also breaks at characters that a JSON string may hold.
    every_line = text.content.split(text.newline[-1])
    lines = list(map(str.strip, every_line, repeat(" \t\r\n")))
    starts = list(compress(accumulate((len(line) + 1 for line in every_line), initial=0), lines))
    lines = list(filter(None, lines))
    records: list[dict[str, Any]] = []
    for first in range(0, len(lines), _LINES_AT_ONCE):
        part = slice(first, first + _LINES_AT_ONCE)
        records += _all_at_once(lines[part]) or map(_record, repeat(text), starts[part], lines[part])
    return starts, records


def _all_at_once(lines: list[str]) -> list[dict[str, Any]]:
    """Twice as fast as a call for each line, and the records share their keys. Empty if a line is faulty."""
    with suppress(ValueError, RecursionError):
        if all(line[0] + line[-1] == "{}" for line in lines):
            records = json.loads(f"[{','.join(lines)}]")
            if len(records) == len(lines) and all(isinstance(record, dict) for record in records):
                return records
    return []


def _record(text: Text, start: int, line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "it nests too deep or holds an endless number")
        raise text.error(start, f"is not valid JSON ({cause}); put one whole record on each line") from error
    if not isinstance(record, dict):
        raise text.error(start, 'is not a record; write {"file_name": ..., "tags": [...]} on each line')
    return record


def _keys(source: Source, records: list[dict[str, Any]]) -> tuple[str, str, str, str, list[str]]:
    """The keys of the image, the tags, the text and the album, and then all the others."""
    path, options = source.path, source.options
    keys = list(dict.fromkeys(key for shape in dict.fromkeys(map(tuple, records)) for key in shape))

    def find(chosen: str | None, names: columns.Names, option: str) -> str:
        return columns.find_key(path, keys, chosen, names, option) or ""

    image = find(
        options.image_column or ("file_name" if "file_name" in keys else None), columns.IMAGE, "image_column"
    )
    if not image:
        raise ChoiceNeeded(f"{path}: has no field 'file_name'", "image_column", keys)
    tags = find(options.tags_column, columns.TAGS, "tags_column")
    if not tags and (lists := [key for key in keys if isinstance(records[0].get(key), list)]):
        raise ChoiceNeeded(f"{path}: has no field 'tags' or 'labels'", "tags_column", lists)
    text = find(options.text_column, columns.TEXT, "text_column")
    album = find(options.album_column, (), "album_column")
    others = [key for key in keys if key not in (image, tags, text, album)]
    return image, tags or "tags", "" if text == tags else text, album, others


def _tags(value: object, style: CellStyle) -> tuple[str, ...] | None:
    if isinstance(value, str):
        return style.tags(value.strip())
    members: list[Any] = value if isinstance(value, list) else [value]
    try:
        return tuple(map(sys.intern, filter(str.strip, members)))
    except TypeError:  # not all are strings
        if any(isinstance(member, dict | list | bool) for member in members):
            return None
        return tuple(filter(None, map(tag_from, members)))


def _prose(value: object) -> str:
    if isinstance(value, str):
        return value
    return "\n".join(filter(None, map(tag_from, value if isinstance(value, list) else [value])))


def _edit(text: Text, record: Node, key: str, edit: Edit, style: CellStyle, example: object) -> Splice:
    numeric = not isinstance(example[0] if isinstance(example, list) and example else example, str | list)

    def typed(tag: str) -> str | int:
        if numeric and not is_number(tag):
            raise TagfixError(
                f"{text.path}: its tags are numbers, unlike {tag!r}; export to another --format"
            )
        return int(tag) if numeric else tag

    value = record.value.get(key)
    if isinstance(value, list):
        return record.members[key].edited(edit, lambda tag: dumps(typed(tag)))
    if isinstance(value, str) and (value.strip() or isinstance(example, str)):
        return record.with_member(key, style.edited(value.strip(), edit))
    tags = edit.applied_to(_tags(value, style) or ())
    if isinstance(example, str):
        return record.with_member(key, style.edited("", Edit(add=tags)))
    if isinstance(example, list):
        return record.with_member(key, [typed(tag) for tag in tags])
    if len(tags) > 1:
        raise text.error(
            record.start, f"{key!r} holds one number, not several tags; export to another --format"
        )
    return record.with_member(key, typed(tags[0]) if tags else None)


def render(path: Path, items: list[Item]) -> bytes:
    if path.suffix.lower() in table.DELIMITED:
        return table.render_lists(path, items, image_header="file_name")
    extra = [name for name in ("text", "album") if any(getattr(item, name) for item in items)]
    records = (
        {"file_name": item.path, "tags": item.tags} | {name: getattr(item, name) for name in extra}
        for item in items
    )
    return Text(path).encode("".join(dumps(record) + "\n" for record in records))


FORMAT = tag_file_format(
    "huggingface",
    parse,
    render,
    file_name="metadata.jsonl",
    suffixes=(*JSON_LINES, ".csv"),
    holds=("text", "album"),
)
