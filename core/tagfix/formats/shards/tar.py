"""A WebDataset shard: a tar file in which each sample's files follow each other and share a name.

`dog.jpg`, `dog.cls` and `dog.txt` make one row, with the columns `cls` and `txt`. Each field of a
`dog.json` is a column too.
"""

import copy
import posixpath
import re
import tarfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from itertools import groupby, islice
from typing import Any, BinaryIO, NamedTuple

from tagfix.errors import ChoiceNeeded, TagfixError
from tagfix.formats.common.suffixes import is_image
from tagfix.formats.shards.shard import Revision, Rows, Shard
from tagfix.formats.syntax import json_text
from tagfix.formats.syntax.text import Text, decode, spliced
from tagfix.limits import MAX_IMAGE_BYTES, MAX_SIDECAR_BYTES

NUMBER_FIELDS = ("cls", "cls2", "index", "inx", "id")
"""Those that WebDataset decodes as whole numbers."""
TEXT_FIELDS = ("txt", "text", "caption", "tags", "labels", "label", "class")
JSON = "json"
COPIED_AT_ONCE = 1 << 20
_KEY_AND_FIELD = re.compile(r"((?:.*/)?[^./]+)\.([^/]*)", re.DOTALL)


class _Member(NamedTuple):
    name: str
    key: str
    field: str
    """All after the first dot of the file's name. Empty for what belongs to no sample, such as a folder."""
    info: tarfile.TarInfo
    end: int


class TarShard(Shard):
    format = "webdataset"

    def holds_images(self) -> bool:
        """A tar of bare images is somebody's backup."""
        with suppress(TagfixError), self._opened() as file, closing(self._members(file)) as members:
            first = next(_samples(islice(members, 50)), [])
            return {is_image(member.name) for member in first} == {True, False}
        return False

    def rows(self, image_column: str | None, encoding: str | None) -> Rows:
        images: list[str] = []
        records: list[dict[str, Any]] = []
        index: dict[str, tuple[int, int]] = {}
        with self._opened() as file:
            for sample in _samples(self._members(file)):
                self._add_images(index, sample)
                image = self._image_of(sample, image_column)
                images.append(image.name if image else "")
                records.append(self._record(file, sample, encoding))
                self.check_count(len(images))
        self._index = index
        columns = list(dict.fromkeys(key for shape in dict.fromkeys(map(tuple, records)) for key in shape))
        return Rows(images, columns, lambda column: [record.get(column) for record in records], {})

    def image(self, name: str) -> bytes:
        start, size = self._index[name]
        with self._opened() as file:
            file.seek(start)
            return file.read(size)

    def image_size(self, name: str) -> int:
        return self._index[name][1]

    def write(
        self, out: BinaryIO, revision: Revision, image_column: str | None, encoding: str | None
    ) -> None:
        """What does not change is copied byte for byte, with its header."""
        with self.path.open("rb") as file:
            done = 0
            for row, sample in enumerate(_samples(self._members(file))):
                if row in revision.dropped:
                    new: dict[str, bytes | None] = dict.fromkeys(member.field for member in sample)
                else:
                    values = {column: own[row] for column, own in revision.values.items() if row in own}
                    new = {**self._new_files(file, sample, values, encoding)}
                    if revision.clean and (image := self._image_of(sample, image_column)):
                        new[image.field] = revision.clean(row, _content(file, image))
                for member in sample:
                    if member.field in new:
                        _copy(file, out, done, member.info.offset)
                        out.write(_packed(member, member.field, new.pop(member.field)))
                        done = member.end
                for field, content in new.items():
                    _copy(file, out, done, done := sample[-1].end)
                    out.write(_packed(sample[-1], field, content))
            _copy(file, out, done, self.version[0])

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        try:
            with self.path.open("rb") as file:
                yield file
        except OSError as error:
            raise TagfixError(f"{self.path}: cannot be read ({error.strerror}); check the file") from error

    def _members(self, file: BinaryIO) -> Any:
        """Yields each `_Member`. The caller may read from the file in between."""
        end = 0
        try:
            with tarfile.open(fileobj=file, mode="r:") as archive:
                while info := archive.next():
                    archive.members.clear()  # type: ignore[attr-defined]  # It would keep them all.
                    if archive.offset <= end or info.size < 0:
                        raise tarfile.ReadError("a size is negative")
                    if (end := archive.offset) > self.version[0]:
                        raise tarfile.ReadError("it is cut short")
                    yield self._member(info, end)
                    file.seek(end)
        except (tarfile.TarError, ValueError, OverflowError, MemoryError, RecursionError) as error:
            raise self._damaged(str(error)) from error
        # `tarfile` takes a damaged header for the end.
        file.seek(end)
        if not (block := file.read(tarfile.BLOCKSIZE)) or block.strip(b"\0"):
            raise self._damaged("it is cut short, or a header is broken")
        while block := file.read(COPIED_AT_ONCE):
            if block.strip(b"\0"):
                raise self._damaged("more follows its end")

    def _damaged(self, cause: str) -> TagfixError:
        return TagfixError(
            f"{self.path}: is damaged, compressed or no tar file ({cause}); download it again, or gunzip it"
        )

    def _member(self, info: tarfile.TarInfo, end: int) -> _Member:
        name = posixpath.normpath(info.name).lstrip("/")
        found = _KEY_AND_FIELD.fullmatch(name)
        if not found or info.isdir() or name.startswith("__MACOSX/"):
            return _Member(name, "", "", info, end)
        if not info.isreg() or info.issparse() or re.search(r"(?:^|[/\\])\.\.[/\\]", name):
            cause = f"{name!r} is a link, is sparse or leads out of the archive"
            raise TagfixError(
                f"{self.path}: {cause}; pack the plain files, as with `tar -h --hard-dereference`"
            )
        limit = MAX_IMAGE_BYTES if is_image(name) else MAX_SIDECAR_BYTES
        if info.size > limit and (is_image(name) or found[2].lower() in (JSON, *TEXT_FIELDS, *NUMBER_FIELDS)):
            raise TagfixError(
                f"{self.path}: {name!r} is larger than the limit of {limit >> 20:,} MB; remove it"
            )
        return _Member(name, found[1], found[2].lower(), info, end)

    @cached_property
    def _index(self) -> dict[str, tuple[int, int]]:
        """The start and the size of each image."""
        index: dict[str, tuple[int, int]] = {}
        with self._opened() as file:
            for sample in _samples(self._members(file)):
                self._add_images(index, sample)
        return index

    def _add_images(self, index: dict[str, tuple[int, int]], sample: list[_Member]) -> None:
        fields = {member.field for member in sample}
        images = {
            each.name: (each.info.offset_data, each.info.size) for each in sample if is_image(each.name)
        }
        if len(fields) < len(sample) or any(name in index for name in images):
            raise TagfixError(f"{self.path}: holds a file of {sample[0].key!r} twice; pack it again")
        index |= images

    def _image_of(self, sample: list[_Member], chosen: str | None) -> _Member | None:
        """`dog.jpg` is the image, and `dog.mask.png` only goes with it."""
        images = [member for member in sample if is_image(member.name)]
        if chosen:
            return next((member for member in images if member.field == chosen.lower()), None)
        images = [member for member in images if "." not in member.field] or images
        if images[1:]:
            cause = f"{self.path}: {sample[0].key!r} has several images"
            raise ChoiceNeeded(cause, "image_column", [member.field for member in images])
        return images[0] if images else None

    def _text(self, file: BinaryIO, member: _Member, encoding: str | None) -> Text:
        return decode(self.path / ascii(member.name)[1:-1], _content(file, member), encoding)

    def _record(self, file: BinaryIO, sample: list[_Member], encoding: str | None) -> dict[str, Any]:
        record: dict[str, Any] = {}
        for member in sample:
            if member.field == JSON:
                fields = json_text.load(self._text(file, member, None))
                fields = fields if isinstance(fields, dict) else {"": fields}
                record |= {_json_column(key): value for key, value in fields.items() if _is_plain(value)}
            elif member.field in NUMBER_FIELDS + TEXT_FIELDS:
                content = self._text(file, member, encoding).content.strip()
                is_whole = member.field in NUMBER_FIELDS and re.fullmatch("-?[0-9]{1,18}", content)
                record[member.field] = int(content) if is_whole else content or None
        return record

    def _new_files(
        self, file: BinaryIO, sample: list[_Member], values: dict[str, Any], encoding: str | None
    ) -> dict[str, bytes]:
        """By field. Of a JSON file, only the values change."""
        members, texts = {member.field: member for member in sample}, {}
        for column, value in values.items():
            field, _, key = column.partition(".")
            if field not in texts and field in members:
                texts[field] = self._text(file, members[field], None if field == JSON else encoding)
            old = texts.get(field) or Text(self.path, "{}" if key else "")
            if field != JSON:
                new = f"{value}{old.content[len(old.content.rstrip()) :]}"
            elif not key:
                new = json_text.dumps(value)
            elif isinstance((whole := json_text.Node.at(old.content, 0)).value, dict):
                new = spliced(old.content, [whole.with_member(key, value)])
            else:
                raise TagfixError(f"{self.path}: {members[field].name!r} holds no JSON object; correct it")
            texts[field] = Text(old.path, new, old.codec, old.mark)
        return {field: text.encode(text.content) for field, text in texts.items()}


def _samples(members: Iterator[_Member]) -> Iterator[list[_Member]]:
    files = (member for member in members if member.field)
    return (list(sample) for _, sample in groupby(files, lambda member: member.key))


def _json_column(key: str) -> str:
    return f"{JSON}.{key}" if key else JSON


def _is_plain(value: object) -> bool:
    members = value if isinstance(value, list) else [value]
    return all(member is None or isinstance(member, str | int) for member in members)


def _content(file: BinaryIO, member: _Member) -> bytes:
    file.seek(member.info.offset_data)
    return file.read(member.info.size)


def _copy(file: BinaryIO, out: BinaryIO, start: int, end: int) -> None:
    file.seek(start)
    for place in range(start, end, COPIED_AT_ONCE):
        out.write(file.read(min(COPIED_AT_ONCE, end - place)))


def _packed(like: _Member, field: str, content: bytes | None) -> bytes:
    """A file of a member's sample, with the member's owner and date. Nothing for `None`."""
    if content is None:
        return b""
    info = copy.copy(like.info)
    info.size = len(content)
    info.pax_headers = {key: value for key, value in info.pax_headers.items() if key not in ("size", "path")}
    if field != like.field:
        info.name = info.name[: -len(like.field)] + field
    return info.tobuf(tarfile.PAX_FORMAT) + content + bytes(-len(content) % tarfile.BLOCKSIZE)
