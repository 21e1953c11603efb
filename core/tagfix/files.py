"""Replaces files so that each is, at every moment, either wholly old or wholly new."""

import os
import secrets
import sys
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, BinaryIO

from tagfix.errors import TagfixError
from tagfix.file_attributes import new_file_like

FLUSHED_TOGETHER = 16
"""A file system serves the flushes that wait at one time with one trip to the disk."""
WINDOWS_PAUSES = (0.01, 0.1, 0.5, 1.0)
TEMPORARY_NAMES = ".tagfix-*.tmp"


def replace_file(path: Path, content: bytes) -> None:
    """Create or replace a file, or the file that a link points to. It keeps its permissions and owner."""
    path = real_path(path)
    with writing(path), replacing(path) as stream:
        stream.write(content)
    flush_folders([path])


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """What is written to this stream takes the file's place once the block ends. Raises `OSError`."""
    with _temporaries([path]) as (temporary,):
        with _successor(path, temporary) as stream:
            yield stream
        _flush_drive(temporary)
        move_over(temporary, path)


def real_path(path: Path) -> Path:
    # `Path.resolve` raises on a loop of links, which is better met as a file that cannot be read.
    return Path(os.path.realpath(path))


@contextmanager
def staged(files: Sequence[tuple[Path, bytes]]) -> Iterator[list[Path]]:
    """Put each content on the disk in a temporary file beside its path, and remove those not moved."""
    with _temporaries(path for path, _ in files) as temporaries:
        with ThreadPoolExecutor(FLUSHED_TOGETHER, "tagfix-writer") as pool:
            list(pool.map(_write, temporaries, files))
        _flush_drive(temporaries[-1])
        yield temporaries


def move_over(temporary: Path, path: Path) -> None:
    # Windows refuses to rename a file while a virus scanner or the search index is reading it.
    for pause in WINDOWS_PAUSES if sys.platform == "win32" else ():
        with suppress(PermissionError):
            temporary.replace(path)
            return
        time.sleep(pause)
    temporary.replace(path)


def flush(stream: IO) -> None:
    """Make what was written to an open file outlast a power cut."""
    stream.flush()
    os.fsync(stream.fileno())
    _flush_drive(Path(stream.name))


def flush_folders(paths: Iterable[Path]) -> None:
    """Make these files' names outlast a power cut. Windows and some network drives offer no way to."""
    for folder in {path.parent for path in paths}:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def remove_strays(paths: Iterable[Path]) -> None:
    """Remove the temporary files that a killed process left beside these paths."""
    marks = defaultdict(set)
    for path in paths:
        marks[path.parent].add(_mark(path))
    for folder, wanted in marks.items():
        with suppress(OSError):
            for stray in folder.glob(TEMPORARY_NAMES):
                if stray.name.rpartition("-")[0] in wanted:
                    stray.unlink()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal into a message that names the file."""
    try:
        yield
    except OSError as error:
        raise TagfixError(
            f"{path}: cannot be written ({error.strerror or error}); check the free space and the "
            "permissions, and that no other program has it open"
        ) from error


def _mark(path: Path) -> str:
    # The name itself may already be as long as the file system allows.
    return f".tagfix-{zlib.crc32(os.fsencode(path.name)):08x}"


@contextmanager
def _temporaries(paths: Iterable[Path]) -> Iterator[list[Path]]:
    """A free name beside each path. What is still there at the end is removed."""
    temporaries = [path.with_name(f"{_mark(path)}-{secrets.token_hex(4)}.tmp") for path in paths]
    try:
        yield temporaries
    finally:
        for temporary in temporaries:
            with suppress(OSError):
                temporary.unlink()


@contextmanager
def _successor(path: Path, temporary: Path) -> Iterator[BinaryIO]:
    with new_file_like(path, temporary) as stream:
        yield stream
        stream.flush()
        os.fsync(stream.fileno())


def _write(temporary: Path, file: tuple[Path, bytes]) -> None:
    path, content = file
    with writing(path), _successor(path, temporary) as stream:
        stream.write(content)


def _flush_drive(file: Path) -> None:
    """On macOS `fsync` stops at the drive's own cache. This empties that, for all files on the drive."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError), file.open("rb") as stream:
            fcntl.fcntl(stream, fcntl.F_FULLFSYNC)


def size_of(path: Path) -> int:
    """0 for a file that is not there."""
    with suppress(OSError):
        return path.lstat().st_size
    return 0
