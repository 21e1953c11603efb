"""A Parquet shard, as `datasets` writes it: a column of images, each with its `bytes` and `path`.

An image is named by its row, as in `000012_cat.jpg`. Parquet is read quickly only in order, and such names
keep that order wherever images are sorted.
"""

import json
import re
import threading
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO, cast

from tagfix.errors import ChoiceNeeded, TagfixError, import_extra
from tagfix.formats.common.suffixes import is_image, suffix_by_content
from tagfix.formats.shards.shard import Revision, Rows, Shard
from tagfix.limits import MAX_TAG_FILE_BYTES

NOMINAL_SIZE = 100_000
"""Only reading an image tells its size. With one size for all, a moved image is looked for by its hash."""
BLOCK_BYTES = 8 << 20
BLOCK_ROWS = 256
CACHED_BYTES = 128 << 20
WRITTEN_GROUP_BYTES = 32 << 20
_FEATURES = b"huggingface"
_NAME_OF_IMAGES = re.compile("image|img|jpe?g|png|webp|photo|picture", re.IGNORECASE)
_PLAIN_TYPE = re.compile(
    r"(?:\w*list\w*<\w+: )?(?:dictionary<values=)?(?:\w*string\w*|u?int\d+|bool|null)\b.*", re.DOTALL
)


class ParquetShard(Shard):
    format = "parquet"

    def __init__(self, path: Path, version: tuple[int, ...]) -> None:
        super().__init__(path, version)
        self._names: dict[str, list[str]] = {}

    def holds_images(self) -> bool:
        with suppress(TagfixError):
            return bool(self._image_columns)
        return False

    def rows(self, image_column: str | None, encoding: str | None) -> Rows:
        column = self._image_column(image_column)
        paths, first = self._stored_paths(column), self._first_image(column)
        are_outside, features = not first and bool(paths) and all(paths), self._features
        return Rows(
            paths if are_outside else self._names_in(column),
            [field.name for field in self._schema if _PLAIN_TYPE.fullmatch(str(field.type))],
            self._values,
            {
                name: found["names"]
                for name in self._schema.names
                if (found := _class_label(features.get(name)))
            },
            are_outside,
        )

    def image(self, name: str) -> bytes:
        if not (content := _BLOCKS.content(self, *self._place_of(name))):
            raise KeyError(name)
        return content

    def image_size(self, name: str) -> int:
        self._place_of(name)
        return NOMINAL_SIZE

    def write(
        self, out: BinaryIO, revision: Revision, image_column: str | None, encoding: str | None
    ) -> None:
        import pyarrow.parquet

        schema, start = self._schema_for(revision), 0
        with self._opened("cannot be copied with the new tags") as file:
            codec = next((chunk.compression for chunk in _chunks(file, 0)), "none")
            codec = codec.replace("UNCOMPRESSED", "none")
            with pyarrow.parquet.ParquetWriter(out, schema, compression=codec) as writer:
                for group in range(file.num_row_groups):
                    size = self._rows_within(group, WRITTEN_GROUP_BYTES)
                    for batch in file.iter_batches(size, [group], use_threads=False):
                        rows = range(start, start := start + len(batch))
                        revised = _revised(batch, rows, schema, revision, self._image_column(image_column))
                        if len(revised):
                            writer.write_batch(revised)

    # The file's footer

    @contextmanager
    def _opened(self, trouble: str = "is damaged or no Parquet file") -> Iterator[Any]:
        parquet = import_extra("pyarrow.parquet", "parquet", f"{self.path}: Parquet")
        from pyarrow import ArrowException

        try:
            # Without a buffer, a whole column of a row group is read at once.
            with parquet.ParquetFile(self.path, buffer_size=1 << 20, pre_buffer=False) as file:
                yield file
        except (ArrowException, OSError, ValueError, OverflowError) as error:
            if getattr(error, "errno", None) and trouble.startswith("cannot be copied"):
                raise  # The disk refuses the copy.
            cause = " ".join(str(error).split())[:100]
            raise TagfixError(f"{self.path}: {trouble} ({cause!r}); download or export it again") from error

    @cached_property
    def _schema(self) -> Any:
        with self._opened() as file:
            if len(set(file.schema_arrow.names)) < len(file.schema_arrow):
                raise TagfixError(f"{self.path}: has two columns of one name; rename one")
            return file.schema_arrow

    @cached_property
    def _groups(self) -> list[tuple[int, int]]:
        """The rows and the unpacked bytes of each row group."""
        with self._opened() as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            sizes = [(max(group.num_rows, 0), group.total_byte_size) for group in groups]
        self.check_count(sum(rows for rows, _ in sizes))
        return sizes

    @cached_property
    def _starts(self) -> list[int]:
        """The first row of each row group, and then the number of rows."""
        return list(accumulate((rows for rows, _ in self._groups), initial=0))

    def _rows_within(self, group: int, size: int) -> int:
        rows, unpacked = self._groups[group]
        return max(1, min(rows, size * rows // max(unpacked, 1)))

    @property
    def _features(self) -> dict[str, Any]:
        """What `datasets` has noted of each column."""
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return dict(json.loads(self._schema.metadata[_FEATURES])["info"]["features"])
        return {}

    def _schema_for(self, revision: Revision) -> Any:
        """With the new classes, and a type for a column that had no value to show one."""
        import pyarrow

        schema, features = self._schema, self._features
        for name in {*revision.classes, *revision.values}.intersection(schema.names):
            if name in revision.classes and (found := _class_label(features.get(name))):
                found["names"] = list(revision.classes[name])
                found.pop("num_classes", None)
            if "null" in str(schema.field(name).type).replace("not null", "") and revision.values.get(name):
                kind = pyarrow.array(revision.values[name].values()).type
                schema = schema.set(schema.names.index(name), schema.field(name).with_type(kind))
        if features == self._features:
            return schema
        noted = json.loads(schema.metadata[_FEATURES])
        noted["info"]["features"] = features
        return schema.with_metadata(schema.metadata | {_FEATURES: json.dumps(noted)})

    # Columns

    @cached_property
    def _image_columns(self) -> list[str]:
        """The likeliest first. Sound is stored as images are, so the noted feature counts."""
        found, features = [], self._features
        for field in self._schema:
            feature, kind = features.get(field.name), str(field.type)
            if kind.startswith("struct<") and re.search(r"(?:^struct<|, )bytes: \w*binary", kind):
                if not isinstance(feature, dict) or feature.get("_type", "Image") == "Image":
                    found.append(field.name)
            elif kind in ("binary", "large_binary") and _NAME_OF_IMAGES.search(field.name):
                found.append(field.name)
        return sorted(found, key=lambda name: (name != "image", not _NAME_OF_IMAGES.match(name)))

    def _image_column(self, chosen: str | None) -> str:
        if not self._image_columns:
            raise TagfixError(f"{self.path}: has no column of images; move it out of the shards' folder")
        if chosen and chosen not in self._image_columns:
            raise ChoiceNeeded(
                f"{self.path}: has no images in {chosen!r}", "image_column", self._image_columns
            )
        return chosen or self._image_columns[0]

    def _values(self, name: str) -> list[Any]:
        if name not in self._schema.names:
            return [None] * self._starts[-1]
        if not _PLAIN_TYPE.fullmatch(str(self._schema.field(name).type)):
            raise TagfixError(
                f"{self.path}: {name!r} has another type in other shards; open each shard alone"
            )
        return self._read(name)

    def _read(self, column: str, field: str = "") -> list[Any]:
        leaf, count = f"{column}.{field}" if field else column, self._starts[-1]
        with self._opened() as file:
            paths = (file.schema.column(index).path for index in range(len(file.schema)))
            own = [index for index, path in enumerate(paths) if f"{path}.".startswith(f"{leaf}.")]
            size = sum(chunk.total_uncompressed_size for index in own for chunk in _chunks(file, index))
            if size > MAX_TAG_FILE_BYTES:
                limit = f"the limit of {MAX_TAG_FILE_BYTES >> 20:,} MB"
                raise TagfixError(f"{self.path}: the column {leaf!r} is larger than {limit}; split the shard")
            table = file.read([leaf], use_threads=False)
            table.validate(full=True)
            values = table.column(0).to_pylist()
            if len(values) != count:
                raise ValueError(f"{leaf} lacks rows")
        return [value and value[field] for value in values] if field else values

    # Images

    def _stored_paths(self, column: str) -> list[str]:
        if not re.search(r"(?:^struct<|, )path: \w*string", str(self._schema.field(column).type)):
            return [""] * self._starts[-1]
        return [path or "" for path in self._read(column, "path")]

    def _first_image(self, column: str) -> bytes | None:
        return _BLOCKS.content(self, column, 0) if self._starts[-1] else None

    def _names_in(self, column: str) -> list[str]:
        """The images of any but the usual column lie in a folder of its name."""
        if column not in self._names:
            folder = "" if column == self._image_columns[0] else f"{_file_name(column)}/"
            own = [_file_name(re.split(r"[/\\]|::", path)[-1]) for path in self._stored_paths(column)]
            suffix = "" if all(map(is_image, own)) else suffix_by_content(self._first_image(column) or b"")
            self._names[column] = [
                f"{folder}{row:06}{name and '_'}{name}{'' if is_image(name) else suffix}"
                for row, name in enumerate(own)
            ]
        return self._names[column]

    def _place_of(self, name: str) -> tuple[str, int]:
        folder, _, own = name.rpartition("/")
        columns = [column for column in self._image_columns if not folder or _file_name(column) == folder]
        if columns and (number := re.match("[0-9]{6,9}", own)):
            row = int(number.group())
            if self._names_in(columns[0])[row : row + 1] == [name]:
                return columns[0], row
        raise KeyError(name)

    def block_of(self, row: int) -> tuple[int, int]:
        """The row group of a row, and the first row of the block that is read with it."""
        group = bisect_right(self._starts, row) - 1
        return group, row - (row - self._starts[group]) % self._block_rows(group)

    def _block_rows(self, group: int) -> int:
        return min(BLOCK_ROWS, self._rows_within(group, BLOCK_BYTES))

    def blocks(self, column: str, group: int) -> Iterator[tuple[int, list[bytes | None]]]:
        """The images of a row group, each block with its first row."""
        start = self._starts[group]
        with self._opened() as file:
            for batch in file.iter_batches(self._block_rows(group), [group], [column], use_threads=False):
                batch.validate(full=True)
                images = batch.column(0).to_pylist()
                yield start, [image["bytes"] if isinstance(image, dict) else image for image in images]
                start += len(batch)


class _Blocks:
    """The images that were read last, of all shards, and the place where that reading can go on."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cached: OrderedDict[tuple[ParquetShard, str, int], list[bytes | None]] = OrderedDict()
        self._size = 0
        self._reader: Iterator[tuple[int, list[bytes | None]]] = iter(())
        self._reading: tuple[ParquetShard, str, int] | None = None
        self._reached = 0

    def content(self, shard: ParquetShard, column: str, row: int) -> bytes | None:
        group, first = shard.block_of(row)
        with self._lock:
            if (key := (shard, column, first)) not in self._cached:
                if self._reading != (shard, column, group) or self._reached > first:
                    self._reader = shard.blocks(column, group)
                self._reading = None  # A reader that has raised an error is at its end.
                for start, block in self._reader:
                    self._keep((shard, column, start), block)
                    if start >= first:
                        self._reading, self._reached = (shard, column, group), start + len(block)
                        break
            if row - first >= len(self._cached.get(key, ())):
                raise TagfixError(f"{shard.path}: lacks rows that it lists; download or export it again")
            self._cached.move_to_end(key)
            return self._cached[key][row - first]

    def _keep(self, key: tuple[ParquetShard, str, int], block: list[bytes | None]) -> None:
        self._size += _size_of(block) - _size_of(self._cached.pop(key, []))
        self._cached[key] = block
        while self._size > CACHED_BYTES and len(self._cached) > 1:
            self._size -= _size_of(self._cached.popitem(last=False)[1])


_BLOCKS = _Blocks()


def _size_of(block: list[bytes | None]) -> int:
    return sum(map(len, filter(None, block)))


def _file_name(name: str) -> str:
    """Without what some file system refuses, so that an export can use it."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name[-100:]).strip(". ")


def _chunks(file: Any, column: int) -> Iterator[Any]:
    """What the footer says of a column, in each row group that has rows.

    PyArrow ends the process when asked about a damaged one, but reading a row of it only raises.
    """
    for group in range(file.num_row_groups):
        rows = file.iter_batches(1, [group], [file.schema.column(column).path], use_threads=False)
        if (first := next(rows, None)) and first.num_columns:
            yield file.metadata.row_group(group).column(column)


def _class_label(feature: object) -> dict[str, Any] | None:
    """The `ClassLabel` that a feature is, or is a list of."""
    inner = feature[0] if isinstance(feature, list) and feature else feature
    match inner.get("feature", inner) if isinstance(inner, dict) else None:
        case {"_type": "ClassLabel", "names": list()} as label:
            return cast(dict[str, Any], label)
    return None


def _revised(batch: Any, rows: range, schema: Any, revision: Revision, image_column: str) -> Any:
    import pyarrow

    arrays = []
    for field, array in zip(schema, batch.columns, strict=True):
        new = revision.values.get(field.name, {})
        if field.type != array.type or any(row in new for row in rows):
            values = [new.get(row, old) for row, old in zip(rows, array.to_pylist(), strict=True)]
            array = pyarrow.array(values, field.type)
        elif field.name == image_column and revision.clean:
            images = zip(rows, array.to_pylist(), strict=True)
            array = pyarrow.array([_cleaned(revision, *each) for each in images], field.type)
        arrays.append(array)
    batch = pyarrow.RecordBatch.from_arrays(arrays, schema=schema)
    return batch.filter([row not in revision.dropped for row in rows]) if revision.dropped else batch


def _cleaned(revision: Revision, row: int, image: Any) -> Any:
    if isinstance(image, dict):
        return image | {"bytes": _cleaned(revision, row, image["bytes"])}
    return revision.clean(row, image) if revision.clean and image and row not in revision.dropped else image
