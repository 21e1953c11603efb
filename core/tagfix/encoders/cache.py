"""The feature cache: rows that are only ever appended, and copies of them in a collection's order."""

import hashlib
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from filelock import FileLock

from tagfix.errors import TagfixError
from tagfix.files import TEMPORARY_NAMES, flush, replacing
from tagfix.model.contract import View
from tagfix.model.features.regions import Regions, pack, packed_type
from tagfix.progress import Progress

KEY_BYTES = 16
BLOCK_BYTES = 2**25
WINDOWS_LONGEST_PATH = 248
"""For a folder. A file may have 12 characters more."""
KEPT_ARRANGEMENTS = 2
"""One for the collection, and one for the new images of `predict`."""


def fingerprint(*parts: str | bytes) -> str:
    """A short digest, for a file's name or to tell whether something has changed."""
    digest = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        digest.update(len(data).to_bytes(8, "little") + data)
    return digest.hexdigest()[:16]


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """A cache file that appears complete or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        yield file


@contextmanager
def cache_errors(cache: Path) -> Iterator[None]:
    """Turn the system's refusal into a message that names the file."""
    try:
        yield
    except OSError as error:
        path, remedy = str(error.filename or cache), "free some space or check the permissions"
        if sys.platform == "win32" and len(path) >= WINDOWS_LONGEST_PATH:
            remedy = "the path is too long for Windows, so enable long paths"
        raise TagfixError(
            f"{path}: {error.strerror or error}: {remedy}, or choose another folder with --project"
        ) from error


def remove_older(path: Path, kept: int) -> None:
    """Keep so many of the folder's other files of this kind, counting any that a kill left half written."""
    others = {*path.parent.glob(f"*{path.suffix}"), *path.parent.glob(TEMPORARY_NAMES)} - {path}
    _keep_newest(others, kept)


def _keep_newest(paths: Iterable[Path], count: int) -> None:
    # Windows refuses to delete a file that is still mapped: it goes the next time.
    with suppress(OSError):
        for path in sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True)[count:]:
            path.unlink()


@dataclass(frozen=True)
class RowFile:
    """A matrix with no header, one row after another."""

    path: Path
    width: int
    dtype: str | np.dtype = "<f2"

    @property
    def row_bytes(self) -> int:
        return self.width * np.dtype(self.dtype).itemsize

    def __len__(self) -> int:
        return self.path.stat().st_size // self.row_bytes if self.path.exists() else 0

    def mapped(self, count: int) -> np.ndarray:
        """(count, width), read-only."""
        if not count:  # An empty file cannot be mapped.
            return np.zeros((0, self.width), self.dtype)
        return np.memmap(self.path, self.dtype, "r", shape=(count, self.width))

    def write(self, start: int, rows: np.ndarray) -> None:
        """Put rows on the disk from this number on, over whatever is there."""
        self.path.touch()
        with self.path.open("r+b") as file:
            file.seek(start * self.row_bytes)
            file.write(rows.astype(self.dtype).tobytes())
            flush(file)

    def view(self, rows: np.ndarray, progress: Progress) -> View:
        """These rows as one memory map. Row -1 is an image that lacks the view."""
        present = rows >= 0
        if not present.any():
            return View(np.zeros((len(rows), self.width), self.dtype), present)
        if np.array_equal(rows, np.arange(len(rows))):
            return View(self.mapped(len(rows)), present)
        name = f"{self.path.stem}-{fingerprint(rows.tobytes())}.arranged"
        arranged = RowFile(self.path.with_name(name), self.width, self.dtype)
        if len(arranged) == len(rows):
            with suppress(OSError):
                arranged.path.touch()
        else:
            step = max(1, BLOCK_BYTES // self.row_bytes)
            with written_whole(arranged.path) as file:
                for start in range(0, len(rows), step):
                    progress.step("Arranging features", start, len(rows))
                    # Mapped anew for each block, so that the pages read do not add up in memory.
                    block = self.mapped(len(self))[rows[start : start + step]]
                    block[~present[start : start + step]] = 0
                    file.write(block.tobytes())
            remove_older(arranged.path, KEPT_ARRANGEMENTS - 1)
        return View(arranged.mapped(len(rows)), present)


class FeatureCache:
    """One encoder's features, found by a key for what was encoded: an image's digest, or a text.

    A row counts once its key follows it to disk, so a kill at any moment loses only the last batch.
    """

    def __init__(self, folder: Path, width: int) -> None:
        self._folder = folder
        self._keys = folder / "keys"
        self._rows = RowFile(folder / "rows", width)

    def __len__(self) -> int:
        keys = self._keys.stat().st_size // KEY_BYTES if self._keys.exists() else 0
        return min(keys, len(self._rows))

    def rows(self) -> np.ndarray:
        """(rows, width), memory-mapped, in the order in which they were added."""
        return self._rows.mapped(len(self))

    def find(self, keys: Sequence[str]) -> np.ndarray:
        """(keys,): the row of each, or -1."""
        count = len(self)
        stored = self._keys.read_bytes() if count else b""
        row_of = {stored[row * KEY_BYTES : (row + 1) * KEY_BYTES]: row for row in range(count)}
        return np.array([row_of.get(_hashed(key), -1) for key in keys], np.int64)

    def add(self, keys: Sequence[str], features: np.ndarray) -> range:
        """Store the rows, and return their numbers."""
        if not keys:
            return range(0)
        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / "lock"):
            count = len(self)
            with self._keys.open("ab") as key_file:
                if key_file.tell() != count * KEY_BYTES or not count:
                    # The rows were cut short or deleted, so their numbers will be given out again.
                    key_file.truncate(count * KEY_BYTES)
                    _keep_newest(self._folder.glob("*.arranged"), 0)
                self._write(count, features)
                key_file.write(b"".join(map(_hashed, keys)))
        return range(count, count + len(keys))

    def view(self, rows: np.ndarray, progress: Progress) -> View:
        return self._rows.view(rows, progress)

    def regions(self, rows: np.ndarray) -> Regions:
        """Of the images in these rows. Here, the whole picture is the only region."""
        return Regions(self.rows(), rows)

    def _write(self, start: int, features: np.ndarray) -> None:
        self._rows.write(start, features)


class RegionCache(FeatureCache):
    """Is given (images, (1 + regions) × width) features: the whole picture's, and then each region's."""

    def __init__(self, folder: Path, width: int, regions: int) -> None:
        super().__init__(folder, width)
        self._regions = RowFile(folder / "regions", 1, packed_type(regions, width))

    def __len__(self) -> int:
        return min(super().__len__(), len(self._regions))

    def regions(self, rows: np.ndarray) -> Regions:
        """They are too large to be copied into the collection's order, as a view's features are."""
        return Regions(self._regions.mapped(len(self))[:, 0], rows)

    def _write(self, start: int, features: np.ndarray) -> None:
        vectors = features.reshape(len(features), -1, self._rows.width)
        super()._write(start, vectors[:, 0])
        self._regions.write(start, pack(vectors[:, 1:]))


def _hashed(key: str) -> bytes:
    return hashlib.blake2b(key.encode(errors="surrogatepass"), digest_size=KEY_BYTES).digest()
