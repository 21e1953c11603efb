"""Replaces many files, each only if it still holds what is expected."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple, TypeVar

from tagfix.errors import TagfixError
from tagfix.files import move_over, staged, writing
from tagfix.formats import digest_of

T = TypeVar("T")
BATCH_FILES = 256
BATCH_BYTES = 64 << 20


class Swap(NamedTuple):
    path: Path
    expected: str | None
    """The SHA-256 of the file, or `None` if there must be no file."""
    content: bytes
    modified: int | None = None
    """The date that the file is to have, in nanoseconds, if not the present."""


def in_batches(swaps: Iterable[Swap]) -> Iterator[list[Swap]]:
    """Enough files to share the wait for the disk, and few enough to hold in memory."""
    batch, size = [], 0
    for swap in swaps:
        batch.append(swap)
        size += len(swap.content)
        if len(batch) == BATCH_FILES or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def apply(batch: Sequence[Swap], done: list[Path]) -> None:
    """`done` gains each path as it is written, for a caller that must clean up after an error."""
    with staged([(swap.path, swap.content) for swap in batch]) as temporaries:
        for swap, temporary in zip(batch, temporaries, strict=True):
            checked_content(swap.path, swap.expected)
            with writing(swap.path):
                if swap.modified is not None:
                    with suppress(OSError):  # Some network drives let only a file's owner set it.
                        os.utime(temporary, ns=(swap.modified, swap.modified))
                move_over(temporary, swap.path)
            done.append(swap.path)


def checked_content(path: Path, expected: str | None) -> bytes:
    """Read a file that is about to be replaced, and refuse one that must not be."""
    if expected is None:
        if os.path.lexists(path):
            raise TagfixError(f"{path}: exists already; move it away, or export to another place")
        return b""
    content = _read(path, lambda file: file.read())
    if content is None or digest_of(content) != expected:
        raise TagfixError(f"{path}: another program has changed it; open the collection again, then retry")
    # A rename would replace a read-only file, and for root `access` allows everything.
    if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise TagfixError(f"{path}: is read-only; make it writable, or export to another place")
    return content


def current_digest(path: Path) -> str | None:
    return _read(path, lambda file: hashlib.file_digest(file, "sha256").hexdigest())


def _read(path: Path, read: Callable[[BufferedReader], T]) -> T | None:
    try:
        with path.open("rb") as file:
            return read(file)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return None
    except OSError as error:
        raise TagfixError(f"{path}: cannot be read ({error.strerror}); check its permissions") from error
