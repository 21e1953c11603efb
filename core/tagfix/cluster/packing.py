"""Packs data for a worker. Files travel as their paths, unless the worker is not expected to see them."""

import io
import mmap
import pickle
import socket
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tagfix.errors import TagfixError


class Parcel:
    """Stays packed while Dask moves it, and is unpacked once in each process that uses it."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed
        self._lock = threading.Lock()
        self._unpacked: list[Any] = []

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Parcel, (self._packed,)

    def open(self, files: Mapping[str, np.ndarray]) -> Any:
        """`files` has the bytes of the `Packed.private_files`, by their names."""
        with self._lock:
            if not self._unpacked:
                self._unpacked.append(_Unpacker(self._packed, files).load())
        return self._unpacked[0]


class Packed(NamedTuple):
    content: bytes
    private_files: set[Path]
    """The content holds arrays that are mapped from these. They travel apart, so that once is enough."""


def pack(content: object, private: Path | None = None) -> Packed:
    """Workers cannot see the `private` folder."""
    stream = io.BytesIO()
    packer = _Packer(stream, private)
    packer.dump(content)
    return Packed(stream.getvalue(), packer.private_files)


class _Packer(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, private: Path | None) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._private = private
        self.private_files: set[Path] = set()

    def persistent_id(self, item: Any) -> Any:
        """An array that is mapped from a file travels as its place in that file."""
        if not (isinstance(item, np.ndarray) and item.size and (whole := _memory_map_of(item)) is not None):
            return None
        file = Path(str(whole.filename))
        if self._private and file.is_relative_to(self._private):
            self.private_files.add(file)
        offset = whole.offset + item.ctypes.data - whole.ctypes.data
        return str(file), file.stat().st_size, item.shape, item.dtype, offset, item.strides

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, Path) and item.exists():
            return _shared_path, (str(item.absolute()),)
        if isinstance(item, Path) and (shard := next(filter(Path.is_file, item.parents), None)):
            return _shared_path, (str(shard.absolute()), *item.relative_to(shard).parts)
        return NotImplemented


class _Unpacker(pickle.Unpickler):
    def __init__(self, packed: bytes, files: Mapping[str, np.ndarray]) -> None:
        super().__init__(io.BytesIO(packed))
        self._files = files

    def persistent_load(self, place: Any) -> np.ndarray:
        name, size, shape, dtype, offset, strides = place
        content = self._files[name] if name in self._files else np.memmap(_shared_path(name), mode="r")
        if name not in self._files and len(content) != size:
            raise _not_shared(name, "sees another file there")
        return np.ndarray(shape, dtype, content, offset, strides)


def _memory_map_of(array: np.ndarray) -> np.memmap | None:
    """The read-only memory map that an array is a view of. A view's own `offset` is its parent's."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    if isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap) and array.mode == "r":
        return array if array.filename and Path(array.filename).exists() else None
    return None


def _shared_path(name: str, *inside: str) -> Path:
    """`inside` leads to an image within that file."""
    if not Path(name).exists():
        raise _not_shared(name, "cannot see it")
    return Path(name, *inside)


def _not_shared(name: str, cause: str) -> TagfixError:
    return TagfixError(
        f"{name}: the worker on {socket.gethostname()} {cause}; "
        "mount the same storage at the same path on every machine"
    )
