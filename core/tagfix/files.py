"""Replaces files so that each is, at every moment, either wholly old or wholly new."""

import ctypes
import os
import secrets
import shutil
import sys
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from tagfix.errors import TagfixError

FLUSHED_TOGETHER = 16
"""A file system serves the flushes that wait at one time with one trip to the disk."""
WINDOWS_PAUSES = (0.01, 0.1, 0.5, 1.0)
MACOS_ACL_AND_ATTRIBUTES = 0b101


def replace_file(path: Path, content: bytes) -> None:
    """Create or replace a file, or the file that a link points to. It keeps its permissions and owner."""
    path = real_path(path)
    with staged([(path, content)]) as (temporary,):
        move_over(temporary, path)
    flush_folders([path])


def real_path(path: Path) -> Path:
    # `Path.resolve` raises on a loop of links, which is better met as a file that cannot be read.
    return Path(os.path.realpath(path))


@contextmanager
def staged(files: Sequence[tuple[Path, bytes]]) -> Iterator[list[Path]]:
    """Put each content on the disk in a temporary file beside its path, and remove those not moved."""
    temporaries = [path.with_name(f"{_mark(path)}-{secrets.token_hex(4)}.tmp") for path, _ in files]
    try:
        with ThreadPoolExecutor(FLUSHED_TOGETHER, "tagfix-writer") as pool:
            list(pool.map(_write, temporaries, files))
        yield temporaries
    finally:
        for temporary in temporaries:
            with suppress(OSError):
                temporary.unlink()


def move_over(temporary: Path, path: Path) -> None:
    with writing(path):
        # Windows refuses to rename a file while a virus scanner or the search index is reading it.
        for pause in WINDOWS_PAUSES if sys.platform == "win32" else ():
            with suppress(PermissionError):
                temporary.replace(path)
                return
            time.sleep(pause)
        temporary.replace(path)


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
            for stray in folder.glob(".tagfix-*.tmp"):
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


def _write(temporary: Path, file: tuple[Path, bytes]) -> None:
    path, content = file
    with writing(path), temporary.open("xb") as stream:
        # Before the content, so that nobody else can read it meanwhile and the file's time is new.
        _copy_access(path, temporary)
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())


def _copy_access(original: Path, temporary: Path) -> None:
    try:
        status = original.stat()
    except FileNotFoundError:
        return
    if sys.platform != "win32":
        # Anybody may keep a group of their own, but only root another's ownership.
        with suppress(OSError):
            os.chown(temporary, -1, status.st_gid)
            os.chown(temporary, status.st_uid, -1)
    if sys.platform == "darwin":  # There `copystat` leaves out the attributes that hold Finder's tags.
        ctypes.CDLL(None).copyfile(bytes(original), bytes(temporary), None, MACOS_ACL_AND_ATTRIBUTES)
    with suppress(OSError):  # Memory cards and some network drives have no permissions.
        shutil.copystat(original, temporary)
        os.utime(temporary)


def size_of(path: Path) -> int:
    """0 for a file that is not there."""
    with suppress(OSError):
        return path.lstat().st_size
    return 0
