"""A Hugging Face image folder: `metadata.jsonl`, `.csv` or `.parquet`, with a relative `file_name`."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, compress, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

from tagfix.collection import Item, Source
from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common import columns
from tagfix.formats.common.annotators import TAGFIX
from tagfix.formats.common.document import Document
from tagfix.formats.common.edits import Edit
from tagfix.formats.common.split_names import splits_in_column
from tagfix.formats.common.tag_file import tag_file_format
from tagfix.formats.huggingface import parquet
from tagfix.formats.syntax.cells import CellStyle, cell_style, is_number
from tagfix.formats.syntax.json_text import Node, dumps, tag_from
from tagfix.formats.syntax.text import Splice, Text, decode, spliced
from tagfix.formats.tables import delimited, table

JSON_LINES = (".jsonl", ".ndjson")
_LINES_AT_ONCE = 2_000
"""The JSON decoder lets no other thread run, so more would stall the window."""


class _Fields(NamedTuple):
    """The keys that hold what tagfix reads. Empty for one that the file lacks."""

    image: str
    tags: str
    text: str
    album: str
    split: str
    annotator: str


def parse(source: Source, data: bytes) -> Document:
    suffix = source.path.suffix.lower()
    if suffix in table.DELIMITED:
        return table.parse(source, data, row_per_image=True)
    return _parse_parquet(source, data) if suffix == parquet.SUFFIX else _parse_lines(source, data)


def _parse_lines(source: Source, data: bytes) -> Document:
    text = decode(source.path, data, source.options.encoding)
    starts, records = records_in(text)
    if not records:
        return Document([])
    keys = list(dict.fromkeys(key for shape in dict.fromkeys(map(tuple, records)) for key in shape))

    def values_of(key: str) -> list[Any]:
        return [record.get(key) for record in records]

    fields = _fields(source, keys, [key for key in keys if isinstance(records[0].get(key), list)], values_of)
    document, style = _document(
        source, keys, fields, values_of, lambda row, cause: text.error(starts[row], cause)
    )

    def edited(edits: Mapping[int, Edit]) -> bytes:
        # `datasets` wants one type throughout a column, so an empty value takes the type of the others.
        values = values_of(fields.tags)
        example: object = next((value for value in values if value or value == 0), "" if "" in values else [])
        splices = (
            _edit(text, Node.at(text.content, starts[row]), fields.tags, edit, style, example)
            for row, edit in edits.items()
        )
        return text.encode(spliced(text.content, splices))

    def captioned(texts: Mapping[int, str]) -> bytes:
        key, values = fields.text or "text", values_of(fields.text)
        as_lists = any(isinstance(value, list) for value in values)
        splices = (
            Node.at(text.content, starts[row]).with_member(key, new.splitlines() if as_lists else new)
            for row, new in texts.items()
        )
        return text.encode(spliced(text.content, splices))

    def only(kept: Set[int]) -> bytes:
        ends = [*starts[1:], len(text.content)]
        return text.encode("".join(text.content[starts[row] : ends[row]] for row in sorted(kept)))

    def with_results(after: Sequence[int]) -> bytes:
        ends = (Node.at(text.content, starts[row]).end for row in after)
        lines = (text.newline + dumps(_own_record(records[row], fields)) for row in after)
        return text.encode(
            spliced(text.content, ((end, end, line) for end, line in zip(ends, lines, strict=True)))
        )

    document = replace(document, edited=edited, only=only, with_results=with_results)
    return replace(document, captioned=captioned if fields.tags != "text" else None)


def _own_record(model: Mapping[str, Any], fields: _Fields) -> dict[str, Any]:
    """An empty answer of tagfix's for the image of another record."""
    shared = {key: value for key, value in model.items() if key in (fields.image, fields.album, fields.split)}
    return shared | {
        fields.annotator: TAGFIX,
        fields.tags: [] if isinstance(model.get(fields.tags), list) else None,
    }


def _parse_parquet(source: Source, data: bytes) -> Document:
    path = source.path
    loaded = parquet.load(path, data)

    def values_of(key: str) -> list[Any]:
        return parquet.values_of(path, loaded, key)

    fields = _fields(source, loaded.column_names, parquet.list_columns(loaded), values_of)

    def error(row: int, cause: str) -> TagfixError:
        return TagfixError(f"{path}, row {row + 1}: {cause}")

    document, style = _document(source, loaded.column_names, fields, values_of, error)

    def edited(edits: Mapping[int, Edit]) -> bytes:
        values, example = values_of(fields.tags), parquet.example_of(loaded, fields.tags)
        for row, edit in edits.items():
            values[row] = _new_value(path, values[row], edit, style, example)
        return parquet.with_columns(path, data, loaded, {fields.tags: values})

    def captioned(texts: Mapping[int, str]) -> bytes:
        values, as_lists = values_of(fields.text), fields.text in parquet.list_columns(loaded)
        for row, new in texts.items():
            values[row] = new.splitlines() if as_lists else new
        return parquet.with_columns(path, data, loaded, {fields.text or "text": values})

    def only(kept: Set[int]) -> bytes:
        return parquet.saved(path, data, loaded.take(sorted(kept)))

    def with_results(after: Sequence[int]) -> bytes:
        records = [_own_record(model, fields) for model in loaded.take(after).to_pylist()]
        return parquet.with_rows(path, data, loaded, records)

    document = replace(document, edited=edited, only=only, with_results=with_results)
    return replace(document, captioned=captioned if fields.tags != "text" else None)


def _document(
    source: Source,
    keys: Sequence[str],
    fields: _Fields,
    values_of: Callable[[str], list[Any]],
    error: Callable[[int, str], TagfixError],
) -> tuple[Document, CellStyle]:
    names, values, texts = map(values_of, fields[:3])
    cells = [value.strip() for value in values if isinstance(value, str)]
    style = cell_style(source.path, cells, source.options.separator, columns.promises_lists(fields.tags))
    albums = map(_prose, values_of(fields.album)) if fields.album else repeat("")
    entries: list[Item] = []
    for name, value, text, album in zip(names, values, texts, albums, strict=False):
        if not (name := tag_from(name)):
            raise error(len(entries), f"has no {fields.image!r}; give each line the name of its image")
        tags = _tags(value, style)
        if tags is None:
            raise error(
                len(entries), f"{fields.tags!r} is not a list of names; correct it, or use --tags-column"
            )
        entries.append(Item(name, tags, _prose(text), album))
    document = Document(
        entries,
        notes=[] if fields.tags in keys else ["has no field 'tags'; see --tags-column"],
        other_data=[f"the field {key!r}" for key in keys if key not in fields[:4]],
        settled={"separator": style.separator, "tags_column": fields.tags if fields.tags in keys else None},
    )
    if fields.annotator:
        document.annotators = [_prose(value).strip() for value in values_of(fields.annotator)]
    if fields.split:
        splits = list(map(_prose, values_of(fields.split)))
        document.splits = splits_in_column([entry.path for entry in entries], splits)
    return document, style


def records_in(text: Text) -> tuple[list[int], list[dict[str, Any]]]:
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


def _fields(
    source: Source, keys: Sequence[str], lists: Sequence[str], values_of: Callable[[str], list[Any]]
) -> _Fields:
    """`lists` are the keys whose values are lists."""
    path, options = source.path, source.options

    def find(chosen: str | None, names: columns.Names, option: str) -> str:
        return columns.find_key(path, keys, chosen, names, option) or ""

    # `datasets` takes `file_name`, or any `*_file_name`, for an image.
    declared = ["file_name"] if "file_name" in keys else [key for key in keys if key.endswith("_file_name")]
    if len(declared) > 1 and not options.image_column:
        raise ChoiceNeeded(f"{path}: each record names several images", "image_column", declared)
    image = find(options.image_column or next(iter(declared), None), columns.IMAGE, "image_column")
    if not image:
        raise ChoiceNeeded(f"{path}: has no field 'file_name'", "image_column", keys)
    tags = find(options.tags_column, columns.TAGS, "tags_column")
    if not tags and lists:
        raise ChoiceNeeded(f"{path}: has no field 'tags' or 'labels'", "tags_column", lists)
    text = find(options.text_column, columns.TEXT, "text_column")
    album = find(options.album_column, (), "album_column")
    split = find(None, columns.SPLIT, "split")
    scores = find(None, columns.SCORE[:1], "score")
    others = ["" if key in (image, tags) or key in lists else key for key in keys]

    def cells_of(column: int) -> list[str]:
        return list(map(_prose, values_of(keys[column])))

    column = columns.find_annotator(
        path,
        others,
        options.annotator_column,
        cells_of(keys.index(image)),
        cells_of,
        lambda i: set(cells_of(i)) <= {"", "0", "1"},
    )
    is_single = tags and tags not in lists and not columns.promises_lists(tags)
    if (
        scores
        and is_single
        and column is None
        and not options.tags_column
        and set(cells_of(keys.index(scores))) - {"", "1"}
    ):
        columns.refuse_scores(path, scores, tags)
    text, split = ("" if key == tags else key for key in (text, split))
    return _Fields(image, tags or "tags", text, album, split, "" if column is None else keys[column])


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
    value = record.value.get(key)
    if isinstance(value, list):
        return record.members[key].edited(edit, lambda tag: dumps(_typed(text.path, tag, example)))
    return record.with_member(key, _new_value(text.path, value, edit, style, example))


def _typed(path: Path, tag: str, example: object) -> str | int:
    numeric = not isinstance(example[0] if isinstance(example, list) and example else example, str | list)
    if numeric and not is_number(tag):
        raise TagfixError(f"{path}: its tags are numbers, unlike {tag!r}; export to another --format")
    return int(tag) if numeric else tag


def _new_value(path: Path, value: object, edit: Edit, style: CellStyle, example: object) -> object:
    """`example` shows the type of the column."""
    if isinstance(value, str) and (value.strip() or isinstance(example, str)):
        return style.edited(value.strip(), edit)
    tags = edit.applied_to(_tags(value, style) or ())
    if isinstance(example, str):
        return style.edited("", Edit(add=tags))
    typed = [_typed(path, tag, example) for tag in tags]
    if isinstance(example, list):
        return typed
    if len(tags) > 1:
        raise TagfixError(
            f"{path}: its tags are single numbers, unlike {list(tags)}; export to another --format"
        )
    return typed[0] if tags else None


def render(path: Path, items: list[Item]) -> bytes:
    if path.suffix.lower() in table.DELIMITED:
        return table.render_lists(path, items, image_header="file_name")
    return render_with_tags({path: items}, [item.tags for item in items])[path]


def render_with_tags(files: Mapping[Path, list[Item]], tags: Sequence[object]) -> dict[Path, bytes]:
    """Files that all have the same fields. `tags` has the value for each of their images in turn."""
    items = [item for own in files.values() for item in own]
    keys = [name for name in ("text", "album") if any(getattr(item, name) for item in items)]
    records = (
        {"file_name": item.path, "tags": value} | {key: getattr(item, key) for key in keys}
        for item, value in zip(items, tags, strict=True)
    )
    return {path: _rendered(path, list(islice(records, len(own)))) for path, own in files.items()}


def _rendered(path: Path, records: list[dict[str, Any]]) -> bytes:
    if path.suffix.lower() == parquet.SUFFIX:
        return parquet.render(path, records)
    if path.suffix.lower() in table.DELIMITED:
        header = list(records[0]) if records else ["file_name", "tags"]
        return delimited.render(path, [header, *(list(record.values()) for record in records)])
    return Text(path).encode("".join(dumps(record) + "\n" for record in records))


FORMAT = tag_file_format(
    "huggingface",
    parse,
    render,
    file_name="metadata.jsonl",
    suffixes=(*JSON_LINES, ".csv", parquet.SUFFIX),
    holds=("text", "album"),
)
