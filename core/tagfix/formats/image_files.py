"""An image's bytes by its path. All that reads an image comes through here.

A path may lead into a shard, as `data/train.tar/dog.jpg` does. It says all that is needed, so a worker
process opens it like any other. Trouble is raised as `OSError`, whatever holds the image.
"""

import errno
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tagfix.errors import TagfixError
from tagfix.formats.common.disk import is_file, read_bytes
from tagfix.formats.shards import parquet, tar
from tagfix.formats.shards.shard import Shard
from tagfix.limits import MAX_IMAGE_BYTES

SHARD_TYPES: dict[str, type[Shard]] = {".parquet": parquet.ParquetShard, ".tar": tar.TarShard}
_SHARD_IN_PATH = re.compile(r"(\.parquet|\.tar)[/\\]", re.IGNORECASE | re.ASCII)


class FileStatus(NamedTuple):
    size: int
    modified: int
    inode: int


def open_file(path: Path | str) -> io.BufferedReader | io.BytesIO:
    """Open an image's file, also one that is packed in a shard."""
    if not (packed := _packed(path)):
        return Path(path).open("rb")
    with _as_os_errors():
        return io.BytesIO(_shard(packed).image(packed[1]))


def file_status(path: Path | str) -> FileStatus:
    """It changes whenever the image may have. It reads no image, so in Parquet the size is nominal."""
    packed = _packed(path)
    status = os.stat(packed[0] if packed else path)  # noqa: PTH116 (a million `Path`s are too slow)
    if not packed:
        return FileStatus(status.st_size, status.st_mtime_ns, status.st_ino)
    with _as_os_errors():
        return FileStatus(_shard(packed).image_size(packed[1]), status.st_mtime_ns, status.st_ino)


def file_size(path: Path | str) -> int:
    """The true size, or 0 for an image that cannot be read."""
    try:
        with open_file(path) as file:
            return file.seek(0, os.SEEK_END)
    except OSError:
        return 0


def file_exists(path: Path | str) -> bool:
    try:
        return is_file(Path(path)) or bool(_packed(path) and file_status(path))
    except OSError:
        return False


def file_content(path: Path) -> bytes:
    """For a copy. Raises `TagfixError`."""
    if not _packed(path):
        return read_bytes(path, MAX_IMAGE_BYTES)
    try:
        return open_file(path).read()
    except OSError as error:
        raise TagfixError(f"{path}: cannot be read ({error.strerror}); open the collection again") from error


def may_be_in_shard(path: str) -> bool:
    return _SHARD_IN_PATH.search(path) is not None


def _packed(path: Path | str) -> tuple[str, str, str] | None:
    """The shard that a path leads into, the image's name in it, and the shard's suffix."""
    path = os.fspath(path)
    for found in _SHARD_IN_PATH.finditer(path):
        if os.path.isfile(shard := path[: found.end(1)]):  # noqa: PTH113
            return shard, path[found.end() :].replace(os.sep, "/"), found[1].lower()
    return None


def _shard(packed: tuple[str, str, str]) -> Shard:
    return SHARD_TYPES[packed[2]].at(packed[0])


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise FileNotFoundError(errno.ENOENT, "not in its shard") from error
    except TagfixError as error:
        raise OSError(errno.EIO, str(error)) from error
